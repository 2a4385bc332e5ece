"""The labelled clips of a manifest, to train or to score on."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice

import numpy as np

from voxtally.audio.inputs import Input
from voxtally.datasets.declared import unknown_values
from voxtally.datasets.entries import Entry, Manifest
from voxtally.datasets.spellings import OTHER, is_adult
from voxtally.errors import FormatError
from voxtally.features import acoustic
from voxtally.formats.rows import printable
from voxtally.formats.tables import MISSING, names_of
from voxtally.formats.text import parse_number

MAX_ROWS = 1_000_000
SPLITS = ("train", "validation", "test")
_SPLIT_SPELLINGS = {"training": "train", "dev": "validation", "val": "validation", "valid": "validation"}
_FEATURES = [(name, name.replace(".", "_")) for name in acoustic.NAMES]


@dataclass(frozen=True, slots=True, eq=False)
class Example:
    """One labelled clip."""

    where: str  # Its row or its file, for messages.
    female: bool
    speaker: str  # Without a named speaker, each file counts as its own.
    audio: Input | None
    features: np.ndarray | None = None  # The 20 acoustic features, if the table gives them.
    split: str | None = None
    age: str = ""
    groups: Mapping[str, str] = field(default_factory=dict)  # The columns asked for.
    line: int = 0
    path: str = ""  # The audio's, for people to find it by.

    def blame(self, error: str) -> str:
        """An error of the audio, with the row before it."""
        return error if self.audio and self.audio.name == self.where else f"{self.where}: {error}"


@dataclass(slots=True)
class Dataset:
    name: str
    examples: list[Example] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)  # A message for each bad row.
    unlabelled: int = 0  # Rows that give no gender, or one that is neither class.
    names_speakers: bool = False
    children: list[Example] = field(default_factory=list)  # Those of the unlabelled rows that declare a child.


def read_dataset(
    manifest: Manifest, *, group_columns: Sequence[str] = (), prefer_features: bool = False, read_splits: bool = True
) -> Dataset:
    """A table's feature columns stand in for its audio if `prefer_features`. No audio is decoded."""
    manifest.require(manifest.layout.declared, *group_columns)
    lacking = [names[0] for names in _FEATURES if names not in manifest]
    if manifest.layout.audio not in manifest and (lacking or not prefer_features):
        manifest.require((*names_of(manifest.layout.audio), *_FEATURES[0]), argument="audio_column")
        cause = "a table of features suits only a tree. Other models need a column 'path'."
        raise FormatError(manifest.name, f"the feature table lacks {', '.join(lacking)}" if prefer_features else cause)
    dataset, has_features = Dataset(manifest.name), prefer_features and not lacking
    unknown, knows_one = Counter[str](), False
    for entry in limited(manifest):
        if entry.gender in ("", OTHER) and not entry.is_broken:
            dataset.unlabelled += 1
            if not (is_adult(entry.age) or entry.problem or has_features):
                dataset.children.append(_example(manifest, entry, group_columns, False, False))
            continue
        try:
            dataset.examples.append(_example(manifest, entry, group_columns, has_features, read_splits))
            dataset.names_speakers |= bool(entry.speaker or (has_features and entry.audio))
        except ValueError as error:
            dataset.problems.append(printable(f"{entry.where}: {error}"))
            if entry.gender is None:
                unknown[entry.declared] += 1
        knows_one |= entry.gender in ("female", "male")
    if unknown and not knows_one:
        raise unknown_values(manifest, unknown)
    if not (dataset.examples or dataset.problems):
        raise FormatError(manifest.name, "there are no rows that say female or male")
    return dataset


def is_feature_table(manifest: Manifest) -> bool:
    return _FEATURES[0] in manifest


def limited(manifest: Manifest) -> Iterator[Entry]:
    entries = iter(manifest)
    yield from islice(entries, MAX_ROWS)
    if next(entries, None):
        raise FormatError(manifest.name, f"more than the limit of {MAX_ROWS:,} rows")


def _example(manifest: Manifest, entry: Entry, columns: Sequence[str], has_features: bool, splits: bool) -> Example:
    if entry.is_broken or (entry.problem and not has_features):
        raise ValueError(entry.problem)
    if entry.gender is None:
        raise ValueError(f"the label {entry.declared[:40]!r} is neither female nor male, and no gender map names it")
    split = entry["split"].casefold() if splits and "split" in manifest else None
    if split is not None and (split := _SPLIT_SPELLINGS.get(split, split)) not in SPLITS:
        raise ValueError(f"the split {entry['split'][:40]!r} is not train, validation or test")
    features = None
    if has_features:
        cells, comma = [entry[names] for names in _FEATURES], manifest.has_decimal_comma
        features = np.array(
            [None if c.casefold() in MISSING else parse_number(c, decimal_comma=comma) for c in cells], float
        )
    audio, groups = None if has_features else entry.to_input(), {column: entry[column] for column in columns}
    female = entry.gender == "female"
    return Example(entry.where, female, entry.voice, audio, features, split, entry.age, groups, entry.line, entry.path)
