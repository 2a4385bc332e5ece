"""Read a result file as rows of labelled time."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from voxtally.datasets.spellings import AUDIO
from voxtally.errors import FormatError
from voxtally.formats import json_objects, segments, timelines
from voxtally.formats.registry import recognise
from voxtally.formats.tables import Table, column_key
from voxtally.formats.text import at_line, iter_lines, join_lines, look_ahead, parse_seconds
from voxtally.results import SEGMENT_LABELS, Segment
from voxtally.stats.discovery import ResultFile
from voxtally.storage.locations import ending_of

FAILED = "failed"
_MAY_BE_EMPTY = (".rttm", ".srt")  # If nothing was heard.
_COUNTS_AS = {label: label for label in SEGMENT_LABELS} | {
    **dict.fromkeys(("mixed", "speech", "overlap"), "unsure"),
    **dict.fromkeys(("no_speech", "unscored", ""), ""),
}
_CLIP_LABEL = ("speaker_voice_label", "voice_label")


class ResultRow(NamedTuple):
    recording: str
    label: str  # A segment label, FAILED, or "" for time that is not counted.
    start: float
    end: float
    cell: Callable[[str], str | None]  # The other values of its row, by column. None where there is no such column.
    clip: int = 0  # The line of a clip's verdict, which says how long someone speaks but not when.


class ResultReader:
    def __init__(self, file: ResultFile) -> None:
        self.path, self.recording, self.problem = file.path, file.recording, file.problem
        self.models = {describe_model(file.model)} if file.model else set()  # Reading may add more.

    def rows(self, encoding: str | None) -> Iterator[ResultRow]:
        if self.problem:
            raise FormatError(self.path, self.problem)
        if self.path.endswith(timelines.FAILED_SUFFIX):
            yield ResultRow(self.recording, FAILED, 0, 0, _no_cell)
            return
        head, lines = look_ahead(iter_lines(self.path, encoding))
        if not head.strip() and ending_of(self.path) not in _MAY_BE_EMPTY:
            raise FormatError(self.path, "the file is empty")
        if (found := recognise(head).name) == "json":
            yield from self._of_objects(json_objects.stream_objects(self.path, lines))
        elif found == "csv":
            yield from self._of_table(Table(self.path, lines, [("label", "labels", "voice_label")]))
        else:
            for recording, spans in timelines.parse_recordings(self.path, join_lines(self.path, lines)).items():
                for span in spans or [Segment(0, 0, "")]:
                    label = _counted(span.label, self.path)
                    yield ResultRow(recording or self.recording, label, span.start, span.end, _no_cell)

    def _of_table(self, table: Table) -> Iterator[ResultRow]:
        is_clips = "speech_seconds" in table
        if not (is_clips or (segments.START in table and segments.END in table)):
            raise FormatError(self.path, "not a result, since it has neither start and end, nor speech_seconds")
        may_fail = "error" in table
        path_column = ("path", *AUDIO) if is_clips else "path"
        for row in table:
            recording = row[path_column] or self.recording
            if is_clips:
                yield self._of_clip(recording, row.get, row.line, row.seconds("speech_seconds"))
            elif may_fail and row["error"]:
                yield ResultRow(recording, FAILED, 0, 0, row.get)
            else:
                span = segments.segment_of_row(row)
                label = _COUNTS_AS.get(span.label) or _counted(span.label, row.where)
                yield ResultRow(recording, label, span.start, span.end, row.get)

    def _of_objects(self, objects: Iterable[tuple[int, dict[str, Any]]]) -> Iterator[ResultRow]:
        for line, one in objects:
            cell = _cells_of(one)
            recording = next(filter(None, map(cell, ("path", *AUDIO))), self.recording)
            if isinstance(model := one.get("model"), Mapping):
                self.models.add(describe_model(model))
            with at_line(self.path, line):
                if (seconds := cell("speech_seconds")) is not None:
                    yield self._of_clip(recording, cell, line, parse_seconds(seconds) if seconds else None)
                elif cell("error"):
                    yield ResultRow(recording, FAILED, 0, 0, cell)
                else:
                    for span in segments.segments_of_object(one):
                        label = _counted(span.label, f"{self.path}, line {line}")
                        yield ResultRow(recording, label, span.start, span.end, cell)

    def _of_clip(
        self, recording: str, cell: Callable[[str], str | None], line: int, seconds: float | None
    ) -> ResultRow:
        if seconds is None:
            return ResultRow(recording, FAILED, 0, 0, cell, line)
        label = cell(_CLIP_LABEL[0]) or cell(_CLIP_LABEL[1]) or cell("label") or ""
        return ResultRow(recording, _counted(label.casefold(), f"{self.path}, line {line}"), 0, seconds, cell, line)


def describe_model(model: Mapping[str, Any]) -> str:
    return f"{model.get('name')} {model.get('version')}"


def _no_cell(column: str) -> None:
    return None


def _cells_of(one: dict[str, Any]) -> Callable[[str], str | None]:
    values = {column_key(key): value for key, value in one.items()}

    def cell(column: str) -> str | None:
        key = column_key(column)
        return None if key not in values else "" if values[key] is None else str(values[key])

    return cell


def _counted(label: str, where: str) -> str:
    if label not in _COUNTS_AS:
        raise FormatError(where, f"the label {label[:40]!r} is none of {', '.join(SEGMENT_LABELS)}")
    return _COUNTS_AS[label]
