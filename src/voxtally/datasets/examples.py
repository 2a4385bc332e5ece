"""Labelled clips, from a table of paths, a table of features, or a folder for each class."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import PurePath

import numpy as np

from voxtally.audio.inputs import Input, find_audio
from voxtally.datasets.genders import is_female
from voxtally.errors import FormatError
from voxtally.features import acoustic
from voxtally.formats.rows import printable
from voxtally.formats.tables import Column, Row, Table, column_key, names_of, read_table
from voxtally.storage.outputs import StrPath

PATH = ("path", "audio_filepath", "audio_path", "file_path", "filepath", "filename", "file_name", "file", "audio")
LABEL = ("gender", "sex", "label", "class")
SPEAKER = ("speaker", "speaker_id", "client_id")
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

    def blame(self, error: str) -> str:
        """An error of the audio, with the row before it."""
        return error if error.startswith(self.where) else f"{self.where}: {error}"


@dataclass(frozen=True, slots=True)
class Dataset:
    name: str
    examples: list[Example]
    problems: list[str]  # A message for each row that is not among the examples.
    names_speakers: bool


def read_dataset(
    source: StrPath,
    *,
    label_column: str | None = None,
    speaker_column: str | None = None,
    group_columns: Sequence[str] = (),
    prefer_features: bool = False,
    read_splits: bool = True,
) -> Dataset:
    """A table's feature columns stand in for its audio if `prefer_features`. No audio is decoded."""
    name = os.fspath(source)
    if os.path.isdir(name):
        if unknown := [column for column in group_columns if column_key(column) not in ("speaker", "gender")]:
            raise FormatError(f"{name}: a folder has no column {unknown[0]!r}, only 'speaker' and 'gender'")
        found = list(_folder_examples(name, group_columns))
    else:
        table = open_table(name, [label_column or LABEL, *filter(None, [speaker_column]), *group_columns])
        has_features = prefer_features and _has_features(table)
        if not has_features and PATH not in table:
            raise FormatError(f"{name}: a table of features suits only a tree. Other models need a column 'path'.")
        columns = _Columns(label_column or LABEL, speaker_column or SPEAKER, group_columns, has_features, read_splits)
        found = [_example_or_problem(row, columns) for row in limited_rows(table)]
    if not found:
        raise FormatError(f"{name}: there are no rows below the header")
    examples = [one for one in found if isinstance(one, Example)]
    named = any(one.speaker != _own_speaker(one.audio, one.where) for one in examples)
    return Dataset(name, examples, [printable(one) for one in found if isinstance(one, str)], named)


def open_table(name: str, columns: Iterable[Column] = ()) -> Table:
    """A table of recordings or of features, which must have `columns` too."""
    table = read_table(name, [(*PATH, acoustic.NAMES[0])])
    for column in columns:
        if column not in table:
            wanted, found = (", ".join(map(repr, names[:30])) for names in (names_of(column), table.columns))
            raise FormatError(f"{name}: there is no column {wanted.replace(', ', ' or ')} (found: {found})")
    return table


def is_feature_table(source: StrPath) -> bool:
    return not os.path.isdir(source) and _FEATURES[0] in open_table(os.fspath(source))


def limited_rows(table: Table) -> Iterator[Row]:
    rows = iter(table)
    yield from islice(rows, MAX_ROWS)
    if next(rows, None):
        raise FormatError(f"{table.name}: more than the limit of {MAX_ROWS:,} rows")


def locate(row: Row, column: Column) -> str:
    """The file that a cell names, beside the table or in its `clips` folder, as Common Voice has it."""
    if not (written := row[column]):
        raise FormatError(f"{row.where}: the column {names_of(column)[0]!r} is empty")
    folder = os.path.dirname(row.table.name)
    for spelling in dict.fromkeys((written, written.replace("\\", "/"))):
        for path in (os.path.join(folder, spelling), os.path.join(folder, "clips", spelling)):
            if os.path.isfile(path):
                return path
    raise FormatError(f"{row.where}: no such file: {os.path.join(folder, written)[:300]}")


@dataclass(frozen=True, slots=True)
class _Columns:
    label: Column
    speaker: Column
    groups: Sequence[str]
    has_features: bool
    read_splits: bool


def _has_features(table: Table) -> bool:
    lacking = [names[0] for names in _FEATURES if names not in table]
    if lacking and PATH not in table:
        raise FormatError(f"{table.name}: the feature table lacks {', '.join(lacking)}")
    return not lacking


def _example_or_problem(row: Row, columns: _Columns) -> Example | str:
    if (female := is_female(row[columns.label])) is None:
        return f"{row.where}: the label {row[columns.label][:40]!r} is neither female nor male"
    split = row["split"].casefold() if columns.read_splits and "split" in row.table else None
    if split is not None and (split := _SPLIT_SPELLINGS.get(split, split)) not in SPLITS:
        return f"{row.where}: the split {row['split'][:40]!r} is not train, validation or test"
    speaker, age, groups = row[columns.speaker], row["age"], {column: row[column] for column in columns.groups}
    try:
        if columns.has_features:
            audio, features = None, np.array([row.number(names) for names in _FEATURES], float)
            speaker = speaker or row[PATH]
        else:
            audio, features = _audio_of(row), None
    except FormatError as error:
        return str(error)
    return Example(row.where, female, speaker or _own_speaker(audio, row.where), audio, features, split, age, groups)


def _audio_of(row: Row) -> Input:
    path, start, end = locate(row, PATH), row.seconds("start") or 0.0, row.seconds("end")
    if end is not None and end <= start:
        raise FormatError(f"{row.where}: the clip ends at {end:g} s, and starts at {start:g} s")
    return Input(path, path, start, end)


def _own_speaker(audio: Input | None, where: str) -> str:
    return os.path.normpath(audio.name) if audio else where


def _folder_examples(folder: str, group_columns: Sequence[str]) -> Iterator[Example | str]:
    """Of CLASS/CLIP or CLASS/SPEAKER/CLIP."""
    for audio in find_audio(folder):
        parts = PurePath(os.path.relpath(audio.name, folder)).parts
        if audio.problem:
            yield f"{audio.name}: {audio.problem}"
        elif len(parts) < 2 or (female := is_female(parts[0])) is None:
            yield f"{audio.name}: it is in neither a folder 'female' nor a folder 'male'"
        else:
            speaker = "/".join(parts[:2]) if len(parts) > 2 else _own_speaker(audio, audio.name)
            groups = {column: speaker if column_key(column) == "speaker" else parts[0] for column in group_columns}
            yield Example(audio.name, female, speaker, audio, groups=groups)
