"""The library's call that makes a subset or a split of a manifest."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from pathlib import PurePath
from typing import TYPE_CHECKING, Any

import numpy as np

from voxtally.datasets import outputs, selection
from voxtally.datasets.entries import Layout, Manifest
from voxtally.datasets.inventory import Inventory
from voxtally.datasets.manifests import ManifestSource, open_manifest
from voxtally.datasets.selection import LEFT_OUT
from voxtally.datasets.spellings import GenderMap
from voxtally.errors import FormatError
from voxtally.formats.spool import RowSpool
from voxtally.results import Tabular
from voxtally.storage import locations
from voxtally.storage.locations import StrPath

if TYPE_CHECKING:
    import pandas

SPLIT_COLUMNS = ("split", "label", "clips", "hours", "speakers")
_NAME = re.compile(r"\w[\w-]*")  # It may become a file's name.


@dataclass(frozen=True, slots=True)
class SplitSummary(Tabular):
    """Its rows give the clips, hours and speakers of each label in each split, and in what was left out."""

    totals: list[dict[str, Any]]
    problems: list[str]  # A message for each row that was left out since it, or its audio, cannot be read.
    names_speakers: bool  # Otherwise each file counted as a speaker.
    chosen: "pandas.DataFrame | None" = field(default=None, repr=False, compare=False)  # If no output was named.

    def rows(self) -> list[dict[str, Any]]:
        return self.totals


def split_manifest(
    manifest: ManifestSource,
    output: outputs.Output | None = None,
    output_format: str | None = None,
    *,
    splits: Mapping[str, float] | str | None = None,
    labels: str | Sequence[str] = (),
    balance: bool = False,
    hours: float | None = None,
    max_speaker_minutes: float | None = None,
    max_speaker_clips: int | None = None,
    seed: int = 0,
    label_column: str | None = None,
    speaker_column: str | None = None,
    audio_column: str | None = None,
    channel_column: str | None = None,
    gender_map: GenderMap | None = None,
    audio_root: StrPath | None = None,
    encoding: str | None = None,
    jobs: int | None = None,
) -> SplitSummary:
    """Write some of a manifest's rows, unchanged and in order. No speaker is in two splits.

    Args:
        output: A file, which gets a column `split` if there are splits; or a folder, for a file for each split.
            Without one, the rows come back as a DataFrame in the result's `chosen`.
        splits: Each one's share of the hours, as {"train": 0.8, "test": 0.2} or "train=80,test=20".
        labels: Keep only these. By default all, or with `balance`, female and male.
        balance: Give each label the same hours, in each split.
        hours: The most to keep in all.
        max_speaker_minutes, max_speaker_clips: The most to keep of one speaker.
        seed: Decides every random choice.
        label_column: By default a row's label is what it declares, or else the verdict that `label_manifest` added.
        jobs: Cores that measure the audio of rows that give no duration.

    The other arguments are as for `label_manifest`.
    """
    shares = shares_of(splits)
    if not all(one is None or one > 0 for one in (hours, max_speaker_minutes, max_speaker_clips)):
        raise ValueError("hours, max_speaker_minutes and max_speaker_clips must be above 0.")
    layout = Layout(audio_column, speaker_column, label_column, audio_root, encoding, gender_map, channel_column)
    source = open_manifest(manifest, layout)
    source.require(source.layout.audio, argument="audio_column")
    wanted = [labels] if isinstance(labels, str) else list(labels) or ["female", "male"] * balance
    targets, output_format = _targets(source, output, output_format, list(shares) if splits else [])
    added = {"split": str} if splits and None in targets else {}
    if added and "split" in source:
        cause = "it has a column 'split' already, which is never overwritten"
        raise FormatError(source.name, cause, remedy=("Name a folder, for a file for each split,", "output"))
    paths = outputs.check_targets(targets.values(), source.files)

    with ExitStack() as stack:
        files = {
            key: None if one is None else stack.enter_context(outputs.open_output(one)) for key, one in targets.items()
        }
        contents = stack.enter_context(RowSpool[Any]())
        found = Inventory(source, contents, list(filter(locations.fingerprint, paths)), jobs)
        rng = np.random.default_rng(seed)
        chosen = rng.permutation(found.rows_with(wanted))
        if max_speaker_minutes or max_speaker_clips:
            caps = 60 * (max_speaker_minutes or math.inf), max_speaker_clips or math.inf
            chosen = selection.cap_speakers(found.clips, chosen, *caps)
        places = selection.divide(found.clips, chosen, list(shares.values()), 3600 * (hours or math.inf), balance, rng)
        names, frame = list(shares), None
        _require_filled(source.name, found, places, names, wanted if balance else [])
        for only, file in files.items():
            rows = (
                (content, {"split": names[place]})
                for content, place in zip(contents, places, strict=True)
                if place != LEFT_OUT and only in (None, names[place])
            )
            if file is None:
                frame = source.to_pandas(rows, added)
            else:
                source.write(rows, added, file, output_format)
    return SplitSummary(list(_totals(found, places, names)), found.problems, found.names_speakers, frame)


def shares_of(splits: Mapping[str, float] | str | None) -> dict[str, float]:
    """By name, as parts of 1. Raises ValueError, with a reason that a user can read."""
    if not splits:
        return {"subset": 1.0}
    pairs = [one.partition("=")[::2] for one in splits.split(",")] if isinstance(splits, str) else [*splits.items()]
    with suppress(ValueError):
        shares = {name.strip(): float(str(share).strip("% ")) for name, share in pairs}
        total = sum(shares.values())
        are_names = len(set(map(str.casefold, shares))) == len(pairs) and all(map(_NAME.fullmatch, shares))
        if are_names and min(shares.values()) > 0 and (abs(total - 1) < 0.02 or abs(total - 100) < 2):
            return {name: share / total for name, share in shares.items()}
    raise ValueError("Splits need different names, and shares that add up to 100 or to 1, as in train=80,test=20.")


def _targets(
    manifest: Manifest, output: outputs.Output | None, asked: str | None, names: list[str]
) -> tuple[Mapping[str | None, outputs.Output | None], str]:
    """The output of each split, or of all of them under None, and the format."""
    path = outputs.path_of(output)
    is_file = path is None or (PurePath(path).suffix and not locations.is_folder(path) and not path.endswith("/"))
    if path is None or is_file or not names or path.startswith("/dev/"):
        return {None: output}, outputs.choose_format(manifest, path, asked)
    chosen = outputs.choose_format(manifest, None, asked or manifest.format)
    ending = outputs.ending_for(manifest, chosen)
    targets: dict[str | None, str] = {name: locations.join(path, name + ending) for name in names}
    if locations.steps(path) == locations.steps(manifest.name)[:-1]:  # Common Voice has its own train.tsv there.
        for target in filter(locations.fingerprint, targets.values()):
            raise FormatError(target, "this may be the data set's own, so it is not replaced. Choose another folder.")
    return targets, chosen


def _require_filled(name: str, found: Inventory, places: np.ndarray, splits: list[str], labels: list[str]) -> None:
    for number, split in enumerate(splits):
        for label in labels or [""]:
            if number not in (places[found.rows_with([label])] if label else places):
                clips = f"{label} clips".strip()
                cause = f"there are too few speakers, or the limits are too low, to give {split!r} any {clips}"
                raise FormatError(name, cause)


def _totals(found: Inventory, places: np.ndarray, names: list[str]) -> Iterator[dict[str, Any]]:
    clips = found.clips
    for number, name in [*enumerate(names), (LEFT_OUT, "left out")]:
        groups = {
            found.labels[clips.labels[rows[0]]]: rows
            for rows in selection.by_label(clips, np.flatnonzero(places == number))
        }
        for label, rows in sorted(groups.items()):
            sizes = len(rows), float(clips.seconds[rows].sum() / 3600), len(np.unique(clips.speakers[rows]))
            yield dict(zip(SPLIT_COLUMNS, (name, label, *sizes), strict=True))
