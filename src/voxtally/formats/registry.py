"""The table of formats: each one's name, endings, readers and writers."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from importlib import import_module
from operator import attrgetter
from pathlib import PurePath
from typing import IO, TYPE_CHECKING, Any

from voxtally.formats import rows
from voxtally.results import Segment, Timeline
from voxtally.storage.locations import StrPath

if TYPE_CHECKING:
    from voxtally.speaker_results import Turn

TurnReader = Callable[[str, str], Iterable["Turn"]]
TimelineReader = Callable[[str, str, str | None], Iterable[tuple[str | None, Segment]]]
"""Given a file's name, its text and a tier, gives each segment after the name of its recording."""


class Deferred:
    """A function of one of this folder's modules, which is imported when it is called. Most runs need one format."""

    def __init__(self, module: str, function: str) -> None:
        self._module, self._function = module, function

    def load(self) -> Any:
        return attrgetter(self._function)(import_module(f"{__package__}.{self._module}"))

    def __call__(self, *arguments: Any) -> Any:
        return self.load()(*arguments)


def _signature(module: str) -> Deferred:
    return Deferred(module, "SIGNATURE.search")


@dataclass(frozen=True)
class Format:
    name: str
    endings: tuple[str, ...] = ()  # The first is written.
    media_type: str = "text/plain"
    signature: Callable[[str], object] | None = None  # Finds it by its content.
    read_timelines: TimelineReader | None = None
    read_turns: TurnReader | None = None
    write_rows: rows.RowWriter | None = None
    write_timeline: Callable[[Timeline, IO[str], str], None] | None = None
    write_timelines: Callable[[Iterable[tuple[str, Timeline | str]], IO[str]], None] | None = None  # Many in one file.


def _of_rows(name: str, endings: tuple[str, ...], media_type: str, write: rows.RowWriter, **others: Any) -> Format:
    usual: dict[str, Any] = {
        "read_timelines": Deferred("segments", "read_table"),
        "read_turns": Deferred("transcripts", "parse_table"),
        "write_timeline": partial(Deferred("segments", "write_as_rows"), write),
        "write_timelines": partial(Deferred("segments", "write_many_as_rows"), write),
    }
    return Format(name, endings, media_type, write_rows=write, **usual | others)


def _of_turns(name: str, media_type: str, module: str, **writers: Any) -> Format:
    read = Deferred(module, "parse")

    def read_timelines(file_name: str, text: str, tier: str | None) -> Iterator[tuple[str | None, Segment]]:
        for turn in read(file_name, text):
            label = turn.speakers[0] if turn.speakers else (turn.text or "").strip()
            yield turn.recording, Segment(turn.start, turn.end, label)

    return Format(name, (f".{name}",), media_type, _signature(module), read_timelines, read, **writers)


PICTURE_FORMATS = ("png", "svg", "pdf")
_JSON = {
    "signature": _signature("json_objects"),
    "read_timelines": Deferred("segments", "read_json"),
    "read_turns": Deferred("transcripts", "parse_json"),
}
# Signatures are tried in this order. It is also the order of trust, since the last timelines leave some labels out.
FORMATS = {
    one.name: one
    for one in (
        _of_rows("table", (), "text/plain", rows.write_table),
        replace(_of_turns("ass", "text/plain", "ass"), endings=(".ass", ".ssa")),
        _of_rows(
            "json",
            (".json",),
            "application/json",
            rows.write_json,
            write_timeline=Deferred("segments", "write_json"),
            write_timelines=Deferred("segments", "write_many_as_json"),
            **_JSON,
        ),
        _of_rows("csv", (".csv",), "text/csv", rows.write_csv),
        _of_rows("tsv", (".tsv", ".tab"), "text/tab-separated-values", rows.write_tsv),
        _of_rows(
            "jsonl",
            (".jsonl", ".ndjson"),
            "application/x-ndjson",
            rows.write_jsonl,
            write_timeline=Deferred("segments", "write_jsonl"),
            **_JSON,
        ),
        Format(
            "textgrid",
            (".TextGrid",),
            "text/plain",
            _signature("textgrid"),
            Deferred("textgrid", "read"),
            Deferred("textgrid", "read_turns"),
            write_timeline=Deferred("textgrid", "write"),
        ),
        Format(
            "audacity",
            (".txt",),
            "text/plain",
            _signature("audacity"),
            Deferred("audacity", "read"),
            Deferred("audacity", "read_turns"),
            write_timeline=Deferred("audacity", "write"),
        ),
        _of_turns("srt", "text/plain", "subtitles", write_timeline=Deferred("subtitles", "write_srt")),
        _of_turns("vtt", "text/vtt", "subtitles", write_timeline=Deferred("subtitles", "write_vtt")),
        _of_turns(
            "rttm",
            "text/plain",
            "rttm",
            write_timeline=Deferred("rttm", "write"),
            write_timelines=Deferred("rttm", "write_many"),
        ),
        Format(
            "ina",
            (".csv",),
            read_timelines=Deferred("segments", "read_table"),
            write_timeline=Deferred("segments", "write_ina"),
        ),
        Format("xlsx", (".xlsx",), write_rows=Deferred("spreadsheets", "write")),
        Format("parquet", (".parquet",), write_rows=Deferred("parquet", "write")),
        Format("text", (".txt",)),
        Format("html", (".html", ".htm")),
        *(Format(name, (f".{name}",)) for name in PICTURE_FORMATS),
    )
}
ROW_FORMATS = tuple(name for name, one in FORMATS.items() if one.write_rows)
TIMELINE_FORMATS = tuple(name for name, one in FORMATS.items() if one.write_timeline and one.endings)
TIMELINE_ENDINGS = tuple(dict.fromkeys(ending for name in TIMELINE_FORMATS for ending in FORMATS[name].endings))


def format_of(path: StrPath, choices: Iterable[str]) -> str | None:
    """The first of the formats that has the path's ending."""
    ending = PurePath(path).suffix.lower()
    return next((name for name in choices if ending in map(str.lower, FORMATS[name].endings)), None)


def recognise(text: str) -> Format:
    """The format of text that is, or begins like, this. What has no signature is taken for a table."""
    return next((one for one in FORMATS.values() if one.signature and one.signature(text)), FORMATS["csv"])


def write_rows(
    every_row: Iterable[Mapping[str, Any]], columns: Sequence[str], file: IO[str], output_format: str = "table"
) -> None:
    """Write the named columns of each row. A value that is None or missing is left empty."""
    if output_format not in FORMATS or (write := FORMATS[output_format].write_rows) is None:
        raise ValueError(f"Rows are written as one of {', '.join(ROW_FORMATS)}, not as {output_format!r}.")
    write(every_row, columns, file)
