"""A manifest's rows, whatever its format: which part of which file each one names, and what it declares."""

import os
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import chain, islice
from typing import IO, TYPE_CHECKING, Any
from unicodedata import normalize

from voxtally.audio.inputs import Input
from voxtally.datasets import parts
from voxtally.datasets.embedded import Spool, is_as_long_as
from voxtally.datasets.spellings import (
    AGE,
    AUDIO,
    CHILD_ANSWERS,
    DECLARED,
    SPEAKER,
    GenderMap,
    answer_key,
    answers_with,
)
from voxtally.errors import FormatError, without_secrets
from voxtally.formats import parquet
from voxtally.formats.registry import write_rows
from voxtally.formats.tables import MISSING, Column, column_key, names_of
from voxtally.options import WHOLE, Part
from voxtally.results import data_frame
from voxtally.storage import locations

if TYPE_CHECKING:
    import pandas

Labelled = tuple[Any, Mapping[str, Any]]
"""An entry's `content`, and the results to add to it."""
Added = Mapping[str, type]
"""The names of the results, and their types."""

METADATA_NAMES = ("metadata.csv", "metadata.jsonl", "metadata.parquet")  # Of a Hugging Face audio folder.
_CHANNEL_WITHIN_ROWS = 2_000


@dataclass(frozen=True, slots=True)
class Entry:
    """One row of a manifest."""

    line: int
    where: str  # For messages.
    content: Any  # What its manifest needs to write it back.
    cells: Mapping[str, str]  # By `column_key`.
    audio: str = ""
    part: Part = WHOLE
    speaker: str = ""
    declared: str = ""  # As written.
    gender: str | None = ""  # What that means: `female`, `male`, `other`, "" for no answer, or None if it is unknown.
    problem: str | None = None  # Why its audio cannot be read.
    is_broken: bool = False  # None of its cells can be trusted.
    embedded: str | None = None  # A temporary file, if the row holds its audio itself.

    def __getitem__(self, column: Column) -> str:
        return _cell(self.cells, column)

    @property
    def age(self) -> str:
        return self[AGE] or (self.declared if self.declared.casefold() in CHILD_ANSWERS else "")

    @property
    def path(self) -> str:
        """The audio's, as results may show it."""
        return without_secrets(self.audio)

    @property
    def voice(self) -> str:
        """Its speaker. Where none is named, each file counts as one."""
        return self.speaker or (os.path.normpath(self.path) if self.audio and not self.embedded else self.where)

    def to_input(self) -> Input:
        name = self.where if self.embedded else self.path or f"line {self.line}"
        return Input(self.embedded or self.audio or name, name, self.part, problem=self.problem)


@dataclass(frozen=True, slots=True)
class Layout:
    """Where a manifest keeps things. What is None is found by its usual names and places, and "" names no column."""

    audio_column: str | None = None
    speaker_column: str | None = None
    declared_column: str | None = None
    audio_root: locations.StrPath | None = None
    encoding: str | None = None
    gender_map: GenderMap | None = None
    channel_column: str | None = None
    usual: Part = WHOLE  # The track, and the channel of a row that names none.

    @property
    def audio(self) -> Column:
        return self.audio_column or AUDIO

    @property
    def speaker(self) -> Column:
        return SPEAKER if self.speaker_column is None else self.speaker_column or ()

    @property
    def declared(self) -> Column:
        return DECLARED if self.declared_column is None else self.declared_column or ()

    @property
    def channel(self) -> Column:
        return "channel_selector" if self.channel_column is None else self.channel_column or ()


class Manifest(ABC):
    """Can be iterated once, in flat memory."""

    format = "tsv"  # That it is written in, unless another is asked for.
    has_decimal_comma = True
    is_cut_to_duration = False  # Whether a duration without a start names a part, or only describes the clip.
    row_word = "line"

    def __init__(self, name: str, layout: Layout, columns: Sequence[str], roots: Sequence[str]) -> None:
        self.name, self.layout, self.columns, self.files = without_secrets(name), layout, columns, [name]
        self.spool, self._is_audio_folder = Spool(), os.path.basename(name) in METADATA_NAMES
        self._roots = roots if layout.audio_root is None else [os.fspath(layout.audio_root)]
        self._keys = frozenset(map(column_key, columns))
        self._answers = answers_with(layout.gender_map)
        self.locate = lru_cache(maxsize=256)(self._locate)
        self.require(*filter(None, [layout.speaker_column, layout.declared_column, layout.channel_column]))

    def __contains__(self, column: Column) -> bool:
        return not self._keys.isdisjoint(_keys_of(column))

    def require(self, *columns: Column, argument: str | None = None) -> None:
        for column in columns:
            if column not in self:
                wanted = " or ".join(map(repr, names_of(column)[:4])) or "for it"
                cause = f"there is no column {wanted} (found: {', '.join(repr(one[:30]) for one in self.columns[:20])})"
                raise FormatError(self.name, cause, remedy=("Name the column", argument) if argument else None)

    @abstractmethod
    def _entries(self) -> Iterator[Entry]: ...

    def __iter__(self) -> Iterator[Entry]:
        entries = self._entries()
        may_name_channels = self.layout.channel_column is None and self.layout.channel not in self
        return _with_channels(entries) if may_name_channels and "channel" in self else entries

    def record(self, content: Any) -> Mapping[str, Any]:
        """A row's values by column."""
        return dict(zip(distinct(self.columns), content, strict=True))

    def new_names(self, added: Added, keys: Iterable[str] = ()) -> list[str]:
        """What the results are called beside the manifest's columns, and beside a row's own `keys`."""
        return _free_names(self._keys, tuple(keys), tuple(added))

    def joined(self, rows: Iterable[Labelled], added: Added) -> Iterator[dict[str, Any]]:
        for content, results in rows:
            record = self.record(content)
            yield {**record, **dict(zip(self.new_names(added, record), map(results.get, added), strict=True))}

    def write(self, rows: Iterable[Labelled], added: Added, file: IO[str], output_format: str) -> None:
        """Write rows again, with their results after them."""
        types = dict(zip(self.new_names(added), added.values(), strict=True))
        columns, records = [*distinct(self.columns), *types], self.joined(rows, added)
        if output_format == "parquet":
            parquet.write_records(records, columns, file, types)
        else:
            write_rows(records, columns, file, output_format)

    def to_pandas(self, rows: Iterable[Labelled], added: Added) -> "pandas.DataFrame":
        return data_frame(self.joined(rows, added))

    def entry(
        self, line: int, content: Any, cells: Mapping[str, str], problem: str | None = None, embedded: str | None = None
    ) -> Entry:
        """The one place where cells get their meaning."""
        layout, is_broken = self.layout, problem is not None
        audio, part = "" if is_broken else _cell(cells, layout.audio), layout.usual
        if not is_broken:
            audio, problem = (audio, None) if embedded else self.locate(audio)
            try:
                start, end = parts.stretch_of(cells, self.has_decimal_comma, self.is_cut_to_duration)
                # Corpora keep the times at which they cut each clip from a longer recording.
                clip = embedded or (audio if self._is_audio_folder else None)
                if (start or end is not None) and not (clip and end and is_as_long_as(clip, end - start)):
                    part = Part(start, end, part.track, part.channel)
            except ValueError as error:
                problem = str(error)
        speaker, declared = _cell(cells, layout.speaker), _cell(cells, layout.declared)
        speaker = "" if speaker.casefold() in MISSING else speaker
        where, gender = f"{self.name}, {self.row_word} {line}", self._answers.get(answer_key(declared))
        entry = Entry(line, where, content, cells, audio, part, speaker, declared, gender, problem, is_broken, embedded)
        return _in_channel(entry, _cell(cells, layout.channel))

    def _locate(self, path: str) -> tuple[str, str | None]:
        """A path's place below the first root that has it, or else what is wrong."""
        if not path:
            return path, "the row names no audio file"
        places = list(dict.fromkeys(locations.join(root, path) for root in self._roots))
        others = (other for place in places if not place.isascii() or "\\" in place for other in _respelled(place))
        # Only regular files count: a row that named a pipe or a terminal would wait for ever.
        found = next(
            (place for place in chain(places, others) if locations.is_url(place) or os.path.isfile(place)), None
        )
        return (found, None) if found else (path, f"no such file (looked for {' and '.join(places)})")


def _respelled(path: str) -> Iterator[str]:
    """macOS spells accents apart from their letters, Windows has backslashes, and a locale may not be UTF-8."""
    for form in ("NFC", "NFD"):
        yield os.fsdecode(normalize(form, path).replace("\\", "/").encode(errors="surrogatepass"))


def roots_beside(name: str, is_common_voice: bool = False) -> list[str]:
    """The folders that a manifest's relative paths may start from, best first."""
    folder = os.path.dirname(name)
    clips = locations.join(folder, "clips")
    return [*[clips] * (is_common_voice or os.path.isdir(clips)), folder, ""]


def _with_channels(entries: Iterator[Entry]) -> Iterator[Entry]:
    """A column `channel` often names a station, so its values are judged together."""
    for entry in entries:
        if entry["channel"].casefold() in MISSING:
            yield entry
            continue
        head = [entry, *islice(entries, _CHANNEL_WITHIN_ROWS)]
        first = parts.first_channel([(one.to_input(), one["channel"]) for one in head if not one.is_broken])
        for one in chain(head, entries):
            yield one if first is None else _in_channel(one, one["channel"], first)


def _in_channel(entry: Entry, text: str, first: int = 0) -> Entry:
    if not text or entry.problem:
        return entry
    try:
        channels = [number - first for number in parts.channels_of(text)]
        channel = parts.choose_channel(entry.to_input(), channels) if channels else entry.part.channel
        return replace(entry, part=replace(entry.part, channel=channel))
    except ValueError as error:
        return replace(entry, problem=str(error))


def _cell(cells: Mapping[str, str], column: Column) -> str:
    for key in _keys_of(column):
        if key in cells:
            return cells[key]
    return ""


@lru_cache(maxsize=256)
def _keys_of(column: Column) -> list[str]:
    return list(map(column_key, names_of(column)))


@lru_cache(maxsize=64)
def _free_names(columns: frozenset[str], keys: tuple[str, ...], added: tuple[str, ...]) -> list[str]:
    taken = columns.union(keys)
    return distinct([*taken, *added])[len(taken) :]


def distinct(names: Iterable[str]) -> list[str]:
    """The names, with a number after each that is already taken, so that no value is overwritten."""
    taken: dict[str, int] = {}
    for name in names:
        free = name
        while free in taken:
            taken[name] += 1
            free = f"{name}_{taken[name]}"
        taken[free] = 1
    return list(taken)
