"""Timelines as rows and as JSON, voxtally's and inaSpeechSegmenter's."""

from collections.abc import Iterable, Iterator, Mapping
from typing import IO, Any

from voxtally.errors import FormatError
from voxtally.formats import rows
from voxtally.formats.json_objects import iter_objects, result_header
from voxtally.formats.tables import Row, Table
from voxtally.formats.text import at_line, check_order, parse_seconds
from voxtally.results import SEGMENT_LABELS, SPEECH_LABELS, Segment, Timeline

Recordings = Iterable[tuple[str, Timeline | str]]
"""Each recording's path, with its timeline or its error."""

SEGMENT_COLUMNS = ("start", "end", "label", "female_probability")
START, END = ("start", "onset", "begin", "start_time"), ("end", "stop", "end_time")
LABEL = ("label", "labels", "speaker")
SPELLINGS = {label: label for label in (*SEGMENT_LABELS, "speech", "overlap", "unscored")} | {"noenergy": "silence"}


def write_as_rows(write: rows.RowWriter, timeline: Timeline, file: IO[str], source: str) -> None:
    write(segment_rows(timeline), SEGMENT_COLUMNS, file)


def write_many_as_rows(write: rows.RowWriter, recordings: Recordings, file: IO[str]) -> None:
    every_row = (
        {"path": path, **row}
        for path, one in recordings
        for row in ([{"error": one}] if isinstance(one, str) else segment_rows(one))
    )
    write(every_row, ("path", *SEGMENT_COLUMNS, "error"), file)


def write_jsonl(timeline: Timeline, file: IO[str], source: str) -> None:
    write_many_as_rows(rows.write_jsonl, [(source, timeline)], file)


def write_json(timeline: Timeline, file: IO[str], source: str) -> None:
    rows.write_document(timeline_document(timeline, source), file)


def write_many_as_json(recordings: Recordings, file: IO[str]) -> None:
    documents = (
        {"path": path, "error": one} if isinstance(one, str) else timeline_document(one, path)
        for path, one in recordings
    )
    rows.write_array(documents, file)


def write_ina(timeline: Timeline, file: IO[str], source: str) -> None:
    """inaSpeechSegmenter knows only two kinds of speech, so any other goes to the likelier voice."""
    merged: list[dict[str, Any]] = []
    for segment in timeline:
        label = "noEnergy" if segment.label == "silence" else segment.label
        if label in SPEECH_LABELS and label not in ("female", "male"):
            label = "female" if (segment.female_probability or 0) >= 0.5 else "male"
        if merged and merged[-1]["labels"] == label:
            merged[-1]["stop"] = segment.end
        else:
            merged.append({"labels": label, "start": segment.start, "stop": segment.end})
    rows.write_tsv(merged, ("labels", "start", "stop"), file)


def segment_rows(timeline: Timeline) -> Iterator[dict[str, Any]]:
    return ({column: getattr(segment, column) for column in SEGMENT_COLUMNS} for segment in timeline)


def timeline_document(timeline: Timeline, source: str = "") -> dict[str, Any]:
    """A timeline as JSON holds it, with all that is needed to make it again."""
    share = timeline.female_share
    return {
        **result_header(source, timeline.model),
        "settings": dict(timeline.settings),
        "duration": timeline.duration,
        "damaged_seconds": timeline.damaged_seconds,
        "seconds": timeline.seconds,
        "female_share": share and round(share, 4),
        "segments": list(segment_rows(timeline)),
    }


def read_table(name: str, text: str, tier: str | None) -> Iterator[tuple[str | None, Segment]]:
    for row in Table(name, (f"{line}\n" for line in text.split("\n")), [START, END, LABEL]):
        yield row["path"], segment_of_row(row)


def read_json(name: str, text: str, tier: str | None) -> Iterator[tuple[str | None, Segment]]:
    for line, one in iter_objects(name, text):
        with at_line(name, line):
            yield from ((str(one.get("path")), segment) for segment in segments_of_object(one))


def usual_label(label: str) -> str:
    return SPELLINGS.get(label.casefold(), label)


def segment_of_row(row: Row) -> Segment:
    start, end = row.seconds(START), row.seconds(END)
    if start is None or end is None or end < start:
        raise FormatError(row.where, "a segment needs a start, and an end that is not before it")
    return Segment(start, end, usual_label(row[LABEL]))


def segments_of_object(one: dict[str, Any]) -> Iterator[Segment]:
    """Those of a timeline or a segment, as JSON holds them. Raises ValueError if it is neither."""
    return map(_segment_of_object, one["segments"] if isinstance(one.get("segments"), list) else [one])


def _segment_of_object(segment: Any) -> Segment:
    if not isinstance(segment, Mapping) or not {"start", "end", "label"} <= segment.keys():
        raise ValueError("a segment needs a start, an end and a label")
    start, end = check_order(parse_seconds(str(segment["start"])), parse_seconds(str(segment["end"])))
    return Segment(start, end, usual_label(str(segment["label"]).strip()))
