"""Read results, from files or from memory, as rows of labelled time."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from voxtally.analysis.conversation import pool_conversations
from voxtally.batch.archive import Saved
from voxtally.batch.jobs import Outcome
from voxtally.datasets.spellings import AUDIO
from voxtally.errors import Failure, FormatError
from voxtally.formats import json_objects, segments, timelines
from voxtally.formats.registry import recognise
from voxtally.formats.segments import COUNTS_AS
from voxtally.formats.tables import Table, column_key
from voxtally.formats.text import at_line, iter_lines, join_lines, look_ahead, parse_seconds
from voxtally.results import SEGMENT_LABELS, Clip, Segment, Timeline
from voxtally.speaker_results import Conversation, Speakers
from voxtally.stats.discovery import ResultFile, find_results
from voxtally.stats.speaking import spoken_stretches
from voxtally.storage.locations import ending_of
from voxtally.storage.sources import FileSource, is_file_source, name_of

Result = FileSource | Timeline | Clip | Speakers | Saved | Outcome[Any]
Results = Result | Iterable[Result] | Mapping[str, Result]
Cell = Callable[[str], str | None]
"""Gives a row's value by column, or None where there is no such column."""

FAILED, DAMAGED = "failed", "damaged"
PEER, UNNAMED = "inaSpeechSegmenter", "an unnamed model"
_MAY_BE_EMPTY = (".rttm", ".srt")  # If nothing was heard.
_CLIP_LABEL = ("speaker_voice_label", "voice_label")
# A tally, or a file of an audit. Both are often kept among the results.
_OWN_OUTPUT = re.compile(
    r"(?:\[\s*)?(?=.*\bfemale_share\b)(?=.*\bunsure_share\b).*\brecordings\b"
    r'|\W*excerpt\W+path\W+time\W+answer\b|\{\s*"voxtally_audit"'
)


def _no_cell(column: str) -> None:
    return None


class ResultRow(NamedTuple):
    recording: str
    label: str  # A segment label, FAILED, DAMAGED, or "" for time that is not counted.
    start: float
    end: float
    cell: Cell = _no_cell
    clip: int = 0  # The line of a clip's verdict, which says how long someone speaks but not when.
    female_probability: float | None = None
    conversation: Conversation | None = None  # On one row of a result of `speakers`.

    @classmethod
    def failure(cls, recording: str, cause: str = "") -> "ResultRow":
        return cls(recording, FAILED, 0, 0, {"error": cause}.get)

    @property
    def is_segment(self) -> bool:
        return not self.clip and self.label not in (FAILED, DAMAGED)


class ResultReader:
    """A recording's rows come together. A row DAMAGED, which is as long as the damage, follows the others."""

    def __init__(self, file: ResultFile, source: Result | None = None, encoding: str | None = None) -> None:
        self.path, self.recording, self._file = file.path, file.recording, file
        self._source, self._encoding = file.path if source is None else source, encoding
        # Reading adds to these.
        self.models = {describe_model(file.model)} if file.model else set()
        self.columns: list[str] = []
        self.is_own_output = False
        self._signals: dict[str, tuple[int | None, int | None]] = {}

    def file_of(self, recording: str) -> ResultFile | None:
        """The file, if it is that one recording's own."""
        return self._file if recording == self.recording and self._source is self._file.path else None

    def signal_of(self, recording: str) -> tuple[int | None, int | None]:
        """The track and the channel that were analysed."""
        return self._signals.get(recording, (self._file.track, self._file.channel))

    def failure(self, problem: FormatError) -> Failure:
        return Failure(problem if problem.is_about(self.path) else problem.within(self.path))

    def rows(self) -> Iterator[ResultRow]:
        if self._file.problem:
            raise FormatError(self.path, self._file.problem)
        if not is_file_source(self._source):
            yield from self._of_memory(self._source)
            return
        head, lines = look_ahead(iter_lines(self._source, self._encoding))
        if self._file.is_failure:
            yield ResultRow.failure(self.recording, head.strip())
        elif not head.strip() and ending_of(self.path) not in _MAY_BE_EMPTY:
            raise FormatError(self.path, "the file is empty")
        elif _OWN_OUTPUT.match(head):
            self.is_own_output = True
        elif (found := recognise(head).name) == "json":
            yield from self._of_objects(json_objects.stream_objects(self.path, lines))
        else:
            yield from self._of_table(lines) if found == "csv" else self._of_text(lines)
            yield from _damage(self.recording, self._file.damaged_seconds)

    def _of_memory(self, result: object) -> Iterator[ResultRow]:
        if isinstance(result, Outcome):
            yield ResultRow.failure(self.recording, result.error or "")
        elif isinstance(result, Clip):
            yield ResultRow(self.recording, _counted(result.label, self.path), 0, result.speech_seconds, clip=1)
            yield from _damage(self.recording, result.damaged_seconds, 1)
        elif isinstance(result, Speakers):
            self._note(self.recording, result.model, result.settings)
            document = {"speakers": list(result.speaker_rows()), "cues": list(result.cue_rows())}
            yield from self._of_speakers(self.recording, document, 1, result.damaged_seconds)
        elif isinstance(result, Timeline):
            self._note(self.recording, result.model, result.settings)
            yield from self._of_segments(self.recording, result, self.path)
            yield from _damage(self.recording, result.damaged_seconds)
        else:
            raise TypeError(
                f"A result is a path, or a Timeline, Clip, Speakers or Outcome, not {type(result).__name__}."
            )

    def _of_text(self, lines: Iterator[str]) -> Iterator[ResultRow]:
        for recording, spans in timelines.parse_recordings(self.path, join_lines(self.path, lines)).items():
            yield from self._of_segments(recording or self.recording, spans, self.path)

    def _of_segments(
        self, recording: str, spans: Iterable[Segment], where: str, cell: Cell = _no_cell
    ) -> Iterator[ResultRow]:
        for span in list(spans) or [Segment(0, 0, "")]:
            label = _counted(span.label, where)
            yield ResultRow(recording, label, span.start, span.end, cell, 0, span.female_probability)

    def _of_table(self, lines: Iterator[str]) -> Iterator[ResultRow]:
        table = Table(self.path, lines, [("label", "labels", "voice_label")])
        self.columns = table.columns
        is_clips = "speech_seconds" in table
        if not (is_clips or (segments.START in table and segments.END in table)):
            raise FormatError(self.path, "not a result, since it has neither start and end, nor speech_seconds")
        if table.keys == ["labels", "start", "stop"] and not self.models:
            self.models.add(PEER)
        may_fail, has_paths = "error" in table, "path" in table
        row = None
        for row in table:
            if is_clips:
                recording = row[("path", *AUDIO)] or self.recording
                seconds = row.seconds("speech_seconds"), row.seconds("damaged_seconds")
                yield from self._of_clip(recording, row.get, row.line, *seconds)
                continue
            recording = self._named(row["path"]) if has_paths else self.recording
            if may_fail and row["error"]:
                yield ResultRow(recording, FAILED, 0, 0, row.get)
            else:
                span = segments.segment_of_row(row)
                label = COUNTS_AS.get(span.label) or _counted(span.label, row.where)
                yield ResultRow(
                    recording,
                    label,
                    span.start,
                    span.end,
                    row.get,
                    0,
                    segments.parse_probability(row["female_probability"]),
                )
        if row is None and not (is_clips or has_paths):  # The timeline of audio with no length.
            yield ResultRow(self.recording, "", 0, 0)

    def _of_objects(self, objects: Iterable[tuple[int, dict[str, Any]]]) -> Iterator[ResultRow]:
        damage = self._file.damaged_seconds
        for line, one in objects:
            cell = _cells_of(one)
            recording = self._named(next(filter(None, map(cell, ("path", *AUDIO))), ""))
            self.columns = self.columns or [key for key, value in one.items() if not isinstance(value, list | dict)]
            self._note(recording, one.get("model"), one.get("settings"))
            with at_line(self.path, line):
                seconds, damaged = (cell(column) for column in ("speech_seconds", "damaged_seconds"))
                lost = parse_seconds(damaged) if damaged else None
                if "speakers" in one and "cues" in one:
                    yield from self._of_speakers(recording, one, line, lost)
                elif seconds is not None:
                    yield from self._of_clip(recording, cell, line, parse_seconds(seconds) if seconds else None, lost)
                elif cell("error"):
                    yield ResultRow(recording, FAILED, 0, 0, cell)
                else:
                    spans = segments.segments_of_object(one)
                    yield from self._of_segments(recording, spans, f"{self.path}, line {line}", cell)
                    yield from _damage(recording, lost)
                damage = 0 if lost else damage
        yield from _damage(self.recording, damage)

    def _of_clip(
        self, recording: str, cell: Cell, line: int, seconds: float | None, damaged: float | None
    ) -> Iterator[ResultRow]:
        if seconds is None:
            yield ResultRow(recording, FAILED, 0, 0, cell, line)
            return
        label = cell(_CLIP_LABEL[0]) or cell(_CLIP_LABEL[1]) or cell("label") or ""
        yield ResultRow(recording, _counted(label.casefold(), f"{self.path}, line {line}"), 0, seconds, cell, line)
        yield from _damage(recording, damaged, line)

    def _of_speakers(
        self, recording: str, document: dict[str, Any], line: int, damaged: float | None
    ) -> Iterator[ResultRow]:
        conversation: Conversation | None = pool_conversations([document])
        for row, start, end in list(spoken_stretches(document)) or [({}, 0.0, 0.0)]:
            label = _counted(str(row.get("label", "")), self.path)
            yield ResultRow(recording, label, start, end, _cells_of({**row}), line, conversation=conversation)
            conversation = None
        yield from _damage(recording, damaged, line)

    def _named(self, mentioned: str) -> str:
        """A batch's result is named by its place in the folder, even if its format mentions the audio's path."""
        return mentioned if mentioned and not self._file.audio else self.recording

    def _note(self, recording: str, model: object, settings: object) -> None:
        if model and isinstance(model, Mapping):
            self.models.add(describe_model(model))
        if isinstance(settings, Mapping):
            track, channel = (one if isinstance(one, int) else None for one in map(settings.get, ("track", "channel")))
            if (track, channel) != (None, None):
                self._signals[recording] = track, channel


def open_results(results: Results, skip: Iterable[str] = (), encoding: str | None = None) -> Iterator[ResultReader]:
    """A reader for each result. A timeline without a name is named by its position."""
    if isinstance(results, Mapping) and not isinstance(results, Speakers):
        named: Iterable[tuple[Any, Any]] = results.items()
    elif is_file_source(results) or isinstance(results, Timeline | Clip | Speakers | Saved | Outcome):
        named = [(None, results)]
    else:
        named = ((None, one) for one in results)  # type: ignore[union-attr]
    paths = []
    for position, (name, result) in enumerate(named):
        if isinstance(result, Outcome):
            name, result = result.path if name is None else name, result if result.error else result.result
        if isinstance(result, list):  # As from `read_timeline`.
            result = Timeline(tuple(result))
        if isinstance(result, Saved):
            result = result.output
        if isinstance(result, str | os.PathLike) and name is None:
            paths.append(os.fspath(result))
        elif isinstance(result, str | os.PathLike):
            for file in find_results([os.fspath(result)], skip):
                file.recording = f"{name}/{file.recording}" if os.path.isdir(result) else str(name)
                yield ResultReader(file, encoding=encoding)
        else:
            name = str((name_of(result) if is_file_source(result) else position) if name is None else name)
            yield ResultReader(ResultFile(name, name), result, encoding)
    if paths:
        yield from (ResultReader(file, encoding=encoding) for file in find_results(paths, skip))


def describe_model(model: Mapping[str, Any]) -> str:
    return f"{model.get('name')} {model.get('version')}"


def _damage(recording: str, seconds: float | None, clip: int = 0) -> list[ResultRow]:
    return [ResultRow(recording, DAMAGED, 0, seconds, clip=clip)] if seconds else []


def _cells_of(one: dict[str, Any]) -> Cell:
    values = {column_key(key): value for key, value in one.items()}

    def cell(column: str) -> str | None:
        key = column_key(column)
        return None if key not in values else "" if values[key] is None else str(values[key])

    return cell


def _counted(label: str, where: str) -> str:
    if label not in COUNTS_AS:
        raise FormatError(where, f"the label {label[:40]!r} is none of {', '.join(SEGMENT_LABELS)}")
    return COUNTS_AS[label]
