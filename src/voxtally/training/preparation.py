"""Check labelled clips, divide them by speaker and measure them, all before any training starts."""

import hashlib
import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

import numpy as np

from voxtally import __version__
from voxtally.analysis.measures import measure_acoustic
from voxtally.audio.inputs import Input
from voxtally.audio.reader import Audio
from voxtally.batch.analyses import MeasureJob
from voxtally.batch.runner import run_job
from voxtally.datasets.entries import Layout, Manifest
from voxtally.datasets.examples import SPLITS, Example, read_dataset
from voxtally.datasets.manifests import ManifestSource, open_manifest
from voxtally.datasets.spellings import ADULT_AGE, GenderMap, is_adult
from voxtally.errors import AudioError, FormatError, ModelError
from voxtally.evaluation.predictions import StageProgress, no_progress
from voxtally.features import acoustic
from voxtally.features.mfcc import mfcc_frames
from voxtally.formats.rows import printable
from voxtally.models.file import ModelFile
from voxtally.options import Resources
from voxtally.storage.locations import StrPath
from voxtally.storage.outputs import refuse_overwrite
from voxtally.training.splits import hold_out

MAX_BYTES = 8 << 30  # Of what is trained on: 37 hours of samples, or 150 of MFCC frames.
_MOST_SHOWN = 20
_GENDER = {True: "female", False: "male"}
_HIGHEST_MEANFREQ = 0.28


@dataclass(frozen=True, slots=True)
class Reading:
    """How to read labelled data."""

    label_column: str | None = None  # By default `gender`, `sex`, `label` or `class`.
    speaker_column: str | None = None  # By default `speaker`, `speaker_id` or `client_id`.
    audio_column: str | None = None
    audio_root: StrPath | None = None
    encoding: str | None = None
    skip_bad_rows: bool = False
    include_children: bool = False
    jobs: int | None = None  # Processes that decode audio; by default, one for each core.
    on_note: Callable[[str], None] = lambda note: None  # Hears of what is left out, as soon as that is known.
    gender_map: GenderMap | None = None
    channel_column: str | None = None

    def open(self, source: ManifestSource) -> Manifest:
        columns = (self.audio_column, self.speaker_column, self.label_column)
        layout = Layout(*columns, self.audio_root, self.encoding, self.gender_map, self.channel_column)
        return open_manifest(source, layout)


@dataclass
class Prepared:
    """Clips that are fit to train on, each with its split, and with its values once measured."""

    name: str
    reading: Reading
    examples: list[Example]
    notes: list[str] = field(default_factory=list)  # What the user should know of the data.
    values: list[np.ndarray] = field(default_factory=list)
    files: Sequence[str] = ()  # Of the manifest.

    @property
    def is_female(self) -> np.ndarray:
        return np.array([example.female for example in self.examples], bool)

    @property
    def speakers(self) -> list[str]:
        return [example.speaker for example in self.examples]

    def rows_of(self, *splits: str) -> np.ndarray:
        return np.flatnonzero([example.split in splits for example in self.examples])

    def note(self, text: str) -> None:
        self.notes.append(text)
        self.reading.on_note(text)

    def refuse_or_note(self, problems: Sequence[str]) -> None:
        if problems and not self.reading.skip_bad_rows:
            remedy = ("Mend them, or leave them out", "skip_bad_rows")
            raise FormatError(self.name, f"some rows cannot be used.\n{_listed(problems)}", remedy=remedy)
        if problems:
            self.note(f"Bad rows left out: {len(problems)}\n{_listed(problems)}")

    def leave_out(self, what: str, reasons: Mapping[int, str | None]) -> None:
        """Drop measured rows that no mending of the table would make usable."""
        if reasons:
            lines = [f"{self.examples[row].where}: {reason}" for row, reason in reasons.items()]
            self.note(f"{what} left out: {len(lines)}\n{_listed(lines)}")
            self.examples = [example for row, example in enumerate(self.examples) if row not in reasons]
            self.values = [values for row, values in enumerate(self.values) if row not in reasons]
            self.require_both_classes("train")

    def check_output(self, output: StrPath | None, *other_inputs: object) -> None:
        """Fail now, and not after an hour of training."""
        if output is not None:
            refuse_overwrite(
                output, [*self.files, *other_inputs, *(one.audio.name for one in self.examples if one.audio)]
            )
            folder = Path(output).resolve().parent
            folder.mkdir(parents=True, exist_ok=True)
            if os.path.isdir(output) or not os.access(folder, os.W_OK):
                raise ModelError(os.fspath(output), "a model file cannot be written here")

    def sign(self, file: ModelFile, output: StrPath | None, settings: Mapping[str, object]) -> ModelFile:
        """Name a model, and record what made it. It may be shared, so it names no speaker and no folder."""
        trained = [self.examples[row] for row in self.rows_of("train")]
        size = {"clips": len(trained), "speakers": len({example.speaker for example in trained})}
        made = {"voxtally": __version__, "data": Path(self.name).absolute().name, **size, "settings": settings}
        return replace(file, name=file.name if output is None else Path(output).stem, provenance=made)

    def require_both_classes(self, split: str) -> None:
        examples = [self.examples[row] for row in self.rows_of(split)]
        for female in (True, False):
            if not any(example.female == female for example in examples):
                rows = f", from {examples[0].where} on" if examples else ""
                raise FormatError(
                    self.name,
                    f"no {split} clip is {_GENDER[female]}{rows}. Both classes are needed, "
                    "with enough speakers of each to hold some out.",
                )


def prepare(
    source: ManifestSource, reading: Reading, shares: dict[str, float] | None, seed: int, *, for_tree: bool
) -> Prepared:
    """`shares` of the speakers go to the splits that it names, unless the table has a column `split`.

    Without `shares`, every clip is for training, whatever that column says.
    """
    if not all(0 <= share < 1 for share in (shares or {}).values()):
        raise ValueError("The share of speakers to hold out must be at least 0, and below 1.")
    manifest = reading.open(source)
    dataset = read_dataset(manifest, prefer_features=for_tree, read_splits=shares is not None)
    wanted = [one for one in dataset.examples if reading.include_children or is_adult(one.age)]
    data = Prepared(dataset.name, reading, wanted, files=manifest.files)
    data.refuse_or_note(dataset.problems)
    if children := len(dataset.examples) - len(data.examples):
        data.note(f"Clips of speakers under {ADULT_AGE} left out: {children}")
    if dataset.unlabelled:
        data.note(f"Rows left out, which say neither female nor male: {dataset.unlabelled}")
    if not dataset.names_speakers:
        data.note("No speakers are named. If a voice is in several files, held-out scores are too good.")
    if torn := _first_conflicts((one.speaker, _GENDER[one.female], one.where) for one in data.examples):
        data.note(f"Speakers with both labels: {len(torn)}\n{_listed(torn)}")
    sides = [(one.speaker, one.split, one.where) for one in data.examples]
    sides += [
        (_name_of_part(one.audio), one.split, one.where)
        for one in data.examples
        if one.audio and dataset.names_speakers
    ]
    if leaks := _first_conflicts(sides):
        raise FormatError(data.name, f"a speaker or a clip must be on one side of the split only.\n{_listed(leaks)}")
    if data.examples and data.examples[0].split is None:
        data.examples = _divide(data, shares or {}, seed)
    data.require_both_classes("train")
    if any((shares or {}).values()) and len(set(data.is_female[data.rows_of("validation", "test")])) < 2:
        data.note("The held-out speakers do not cover both classes, so there will be no clip error to show.")
    return data


def _name_of_part(audio: Input) -> str:
    channel = "" if audio.part.channel is None else f" in channel {audio.part.channel}"
    return f"{audio.name} from {audio.part.start:g} s{channel}"


def _first_conflicts(rows: Iterable[tuple[str, str | None, str]]) -> list[str]:
    """Of rows that each give a name, a value and a place: a message for each name with several values."""
    firsts: dict[str, dict[str | None, str]] = defaultdict(dict)
    for name, value, where in rows:
        firsts[name].setdefault(value, where)
    return [
        f"{name[:200]!r} is " + ", and ".join(f"{value} at {where}" for value, where in seen.items())
        for name, seen in firsts.items()
        if len(seen) > 1
    ]


def _divide(data: Prepared, shares: dict[str, float], seed: int) -> list[Example]:
    splits, left = np.full(len(data.examples), SPLITS[0], object), 1.0
    speakers, is_female = data.speakers, data.is_female
    for split, share in shares.items():
        rest = np.flatnonzero(splits == SPLITS[0])
        splits[rest[hold_out([speakers[row] for row in rest], is_female[rest], share / left, seed)]] = split
        left -= share
    return [replace(example, split=split) for example, split in zip(data.examples, splits, strict=True)]


def _listed(problems: Sequence[str]) -> str:
    more = [f"and {len(problems) - _MOST_SHOWN:,} more"] * (len(problems) > _MOST_SHOWN)
    return "\n".join(f"  {printable(line)}" for line in [*problems[:_MOST_SHOWN], *more])


def add_values(data: Prepared, measure: Callable[[Audio], np.ndarray], progress: StageProgress = no_progress) -> None:
    """Decode and measure every clip. Those that fail are bad rows."""
    kept, problems, size = [], [], 0
    items = (example.audio for example in data.examples if example.audio)
    with closing(run_job(MeasureJob(measure), items, Resources(data.reading.jobs))) as outcomes:
        for done, (example, outcome) in enumerate(zip(data.examples, outcomes, strict=True), 1):
            if outcome.result is None:
                problems.append(example.blame(str(outcome.error)))
            else:
                kept.append(example)
                data.values.append(outcome.result)
                size += outcome.result.nbytes
            if size > MAX_BYTES:
                raise FormatError(example.where, f"the clips pass the limit of {MAX_BYTES >> 30} GB in memory here")
            progress("reading", done, len(data.examples))
    data.refuse_or_note(problems)
    data.examples = kept
    data.require_both_classes("train")


def add_acoustic_features(data: Prepared, variant: str, progress: StageProgress) -> None:
    """Rows that lack a feature are left out, as the paper's own code does."""
    data.values = [example.features for example in data.examples if example.features is not None]
    if not data.values:
        add_values(data, partial(measure_acoustic, variant=variant, resample=True), progress)
    elif any(row[0] > _HIGHEST_MEANFREQ for row in data.values):
        data.note("Some meanfreq is above 0.28. A tree fitted to features that are not in kHz will misjudge audio.")
    lacking = np.flatnonzero(np.isnan(data.values).any(axis=1)).tolist()
    data.leave_out("Rows that lack a feature", {row: acoustic.why_missing(data.values[row]) for row in lacking})


def mfcc_inputs(audio: Audio, layout: str) -> np.ndarray:
    inputs = mfcc_frames(audio, layout).inputs
    if len(inputs) < 2:
        raise AudioError(audio.name, "too short to train on")
    return inputs


def job_key(description: object, arrays: Iterable[np.ndarray]) -> str:
    digest = hashlib.sha256(repr(description).encode())
    for array in arrays:
        digest.update(np.ascontiguousarray(array))
    return digest.hexdigest()[:16]
