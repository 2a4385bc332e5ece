"""Timelines as rows and as JSON, voxtally's and inaSpeechSegmenter's."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import IO, Any

from voxtally.errors import FormatError
from voxtally.formats import rows
from voxtally.formats.json_objects import iter_objects, result_header
from voxtally.formats.tables import Row, Table
from voxtally.formats.text import at_line, check_order, parse_seconds
from voxtally.results import SEGMENT_LABELS, SPEECH_LABELS, Segment, Timeline, female_share

Recordings = Iterable[tuple[str, Timeline | str]]
"""Each recording's path, with its timeline or its error."""

SEGMENT_COLUMNS = ("start", "end", "label", "female_probability")
START, END = ("start", "onset", "begin", "start_time"), ("end", "stop", "end_time")
LABEL = ("label", "labels", "speaker")
SPELLINGS = {label: label for label in (*SEGMENT_LABELS, "speech", "overlap", "unscored")} | {"noenergy": "silence"}
COUNTS_AS = {label: label for label in SEGMENT_LABELS} | {
    **dict.fromkeys(("mixed", "speech", "overlap"), "unsure"),
    **dict.fromkeys(("no_speech", "unscored", ""), ""),
}
"""In totals. The empty label is for time that is not counted."""
_IN_INA = {"silence": "noEnergy", "unsure": "speech"}  # It writes `speech` when it is told to give no gender.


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
    merged: list[dict[str, Any]] = []
    for segment in as_written(timeline, "ina"):
        label = _IN_INA.get(segment.label, segment.label)
        if merged and (merged[-1]["labels"], merged[-1]["stop"]) == (label, segment.start):
            merged[-1]["stop"] = segment.end
        else:
            merged.append({"labels": label, "start": segment.start, "stop": segment.end})
    rows.write_tsv(merged, ("labels", "start", "stop"), file)


def as_written(timeline: Timeline, output_format: str) -> Timeline:
    """inaSpeechSegmenter knows only two voices, so other speech goes to the likelier one, if there is a likelier."""
    if output_format != "ina":
        return timeline
    return replace(timeline, segments=tuple(replace(one, label=_of_two_voices(one)) for one in timeline))


def _of_two_voices(segment: Segment) -> str:
    if segment.label not in SPEECH_LABELS or segment.label in ("female", "male"):
        return segment.label
    if segment.female_probability is None:
        return "unsure"
    return "female" if segment.female_probability >= 0.5 else "male"


def seconds_of(segments: Iterable[Segment]) -> dict[str, float]:
    """As `Timeline.seconds`, for segments from a file. Labels that are not voxtally's come last."""
    totals = dict.fromkeys(SEGMENT_LABELS, 0.0)
    for segment in segments:
        if label := COUNTS_AS.get(segment.label, segment.label):
            totals[label] = totals.get(label, 0.0) + segment.duration
    return {label: round(total, 3) for label, total in totals.items()}


def segment_rows(timeline: Timeline) -> Iterator[dict[str, Any]]:
    return ({column: getattr(segment, column) for column in SEGMENT_COLUMNS} for segment in timeline)


def timeline_document(timeline: Timeline, source: str = "") -> dict[str, Any]:
    """A timeline as JSON holds it, with all that is needed to make it again."""
    share = female_share(seconds := seconds_of(timeline))
    return {
        **result_header(source, timeline.model),
        "settings": dict(timeline.settings),
        "duration": timeline.duration,
        "damaged_seconds": timeline.damaged_seconds,
        "seconds": seconds,
        "female_share": share and round(share, 4),
        "segments": list(segment_rows(timeline)),
    }


def read_table(name: str, text: str, tier: str | None) -> Iterator[tuple[str | None, Segment]]:
    for row in Table(name, (f"{line}\n" for line in text.split("\n")), [START, END, LABEL]):
        yield row["path"], replace(segment_of_row(row), female_probability=parse_probability(row["female_probability"]))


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
    label = "" if segment["label"] is None else usual_label(str(segment["label"]).strip())
    return Segment(start, end, label, parse_probability(segment.get("female_probability")))


def parse_probability(value: object) -> float | None:
    """Totals do not rest on it, so one that makes no sense is left out, and is no error."""
    with suppress(ValueError):
        if value is not None and 0 <= (number := float(str(value).replace(",", "."))) <= 1:
            return number
    return None
