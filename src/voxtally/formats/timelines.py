"""Read and write timelines in every format. A file's format is told from its content, not its name."""

import json
import os
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from pathlib import PurePath
from typing import IO, Any

from voxtally import __version__
from voxtally.errors import FormatError
from voxtally.formats import audacity, rttm, subtitles, textgrid
from voxtally.formats.rows import to_json, write_objects, write_rows
from voxtally.formats.tables import Row, Table
from voxtally.formats.text import at_line, check_order, join_lines, parse_seconds, read_text
from voxtally.formats.turns import parse_turns
from voxtally.results import SEGMENT_LABELS, SPEECH_LABELS, Timeline
from voxtally.storage.locations import write_text
from voxtally.storage.outputs import StrPath
from voxtally.turns import Span, Turn

FORMAT_VERSION = 1
SUFFIXES = {
    "csv": ".csv",
    "json": ".json",
    "jsonl": ".jsonl",
    "textgrid": ".TextGrid",
    "audacity": ".txt",
    "rttm": ".rttm",
    "srt": ".srt",
    "vtt": ".vtt",
    "ina": ".csv",
}
FAILED_SUFFIX = ".failed"  # Of a file that says why a timeline is missing.
SEGMENT_COLUMNS = ("start", "end", "label", "female_probability")
START, END = ("start", "onset", "begin", "start_time"), ("end", "stop", "end_time")
LABEL = ("label", "labels", "speaker")
_SPELLINGS = {label: label for label in (*SEGMENT_LABELS, "speech", "overlap", "unscored")} | {"noenergy": "silence"}


def format_of(path: StrPath) -> str | None:
    """The format that a file's ending stands for."""
    suffix = PurePath(path).suffix.lower()
    return next((name for name, known in SUFFIXES.items() if known.lower() == suffix), None)


def save_timeline(timeline: Timeline, path: StrPath, output_format: str | None = None, *, source: str = "") -> None:
    """Write a timeline whole or not at all, by default in the format of the path's ending.

    `source` is the recording's path, which JSON and RTTM mention.
    """
    if (output_format := output_format or format_of(path)) is None:
        raise ValueError(f"The ending of {os.fspath(path)} names no format. Pass one of: {', '.join(SUFFIXES)}.")
    with write_text(path) as file:
        write_timeline(timeline, file, output_format, source=source)


def write_timeline(timeline: Timeline, file: IO[str], output_format: str, *, source: str = "") -> None:
    speech = (segment for segment in timeline if segment.label in SPEECH_LABELS)
    match output_format:
        case "table" | "csv":
            write_rows(segment_rows(timeline), SEGMENT_COLUMNS, file, output_format)
        case "jsonl":
            write_timelines([(source, timeline)], file, output_format)
        case "json":
            file.write(to_json(timeline_document(timeline, source), indent=1) + "\n")
        case "textgrid":
            textgrid.write(timeline, file)
        case "audacity":
            audacity.write(timeline, file)
        case "rttm":
            rttm.write(speech, file, PurePath(source).stem)
        case "srt" | "vtt":
            sounds = (segment for segment in timeline if segment.label != "silence")
            subtitles.write((Turn(one.start, one.end, text=one.label) for one in sounds), file, output_format)
        case "ina":
            write_rows(_ina_rows(timeline), ("labels", "start", "stop"), file, "tsv")
        case _:
            raise ValueError(f"A timeline is written as one of {', '.join(SUFFIXES)}, not as {output_format!r}.")


def write_timelines(timelines: Iterable[tuple[str, Timeline | str]], file: IO[str], output_format: str) -> None:
    """Many recordings in one file of CSV, JSON, JSON lines or RTTM. Each is a path, and its timeline or its error."""
    if output_format == "rttm":
        for path, one in timelines:
            if isinstance(one, Timeline):
                rttm.write((segment for segment in one if segment.label in SPEECH_LABELS), file, path)
    elif output_format == "json":
        documents = (
            {"path": path, "error": one} if isinstance(one, str) else timeline_document(one, path)
            for path, one in timelines
        )
        write_objects(documents, file, output_format)
    else:
        rows = (
            {"path": path, **row}
            for path, one in timelines
            for row in ([{"error": one}] if isinstance(one, str) else segment_rows(one))
        )
        write_rows(rows, ("path", *SEGMENT_COLUMNS, "error"), file, output_format)


def segment_rows(timeline: Timeline) -> Iterator[dict[str, Any]]:
    return ({column: getattr(segment, column) for column in SEGMENT_COLUMNS} for segment in timeline)


def timeline_document(timeline: Timeline, source: str = "") -> dict[str, Any]:
    """A timeline as JSON holds it, with all that is needed to make it again."""
    share = timeline.female_share
    return {
        "format_version": FORMAT_VERSION,
        "voxtally": __version__,
        "path": source,
        "model": dict(timeline.model),
        "settings": dict(timeline.settings),
        "duration": timeline.duration,
        "damaged_seconds": timeline.damaged_seconds,
        "seconds": timeline.seconds,
        "female_share": share and round(share, 4),
        "segments": list(segment_rows(timeline)),
    }


def _ina_rows(timeline: Timeline) -> list[dict[str, Any]]:
    """inaSpeechSegmenter has no `unsure`, so such speech goes to the likelier voice."""
    rows: list[dict[str, Any]] = []
    for segment in timeline:
        likelier = "female" if (segment.female_probability or 0) >= 0.5 else "male"
        label = {"silence": "noEnergy", "unsure": likelier}.get(segment.label, segment.label)
        if rows and rows[-1]["labels"] == label:
            rows[-1]["stop"] = segment.end
        else:
            rows.append({"labels": label, "start": segment.start, "stop": segment.end})
    return rows


def read_timeline(path: StrPath, *, tier: str | None = None, encoding: str | None = None) -> list[Span]:
    """The spans of a timeline in any format that voxtally writes, in the file's order.

    Labels are kept as written, except that known ones become lower case and `noEnergy` becomes `silence`.
    `tier` chooses among the tiers of a TextGrid.
    """
    name = os.fspath(path)
    recordings = parse_recordings(name, read_text(path, encoding), tier)
    if len(recordings) > 1:
        raise FormatError(f"{name}: this holds several recordings. Give each a file of its own.")
    return recordings[None]


def parse_recordings(name: str, text: str, tier: str | None = None) -> dict[str | None, list[Span]]:
    """The spans of each recording by its name, or of the only one under None."""
    recordings: dict[str | None, list[Span]] = {}
    for recording, span in _parse(name, text, tier):
        recordings.setdefault(recording, []).append(Span(span.start, span.end, usual_label(span.label)))
    return recordings if len(recordings) > 1 else {None: next(iter(recordings.values()), [])}


def is_table(head: str) -> bool:
    """Whether text that begins like this is CSV or TSV, given that it is not JSON."""
    signatures = (textgrid.SIGNATURE, subtitles.SIGNATURE, rttm.SIGNATURE, audacity.SIGNATURE)
    return bool(head.strip()) and not any(signature.search(head) for signature in signatures)


def usual_label(label: str) -> str:
    return _SPELLINGS.get(label.casefold(), label)


def span_of_row(row: Row) -> Span:
    start, end = row.seconds(START), row.seconds(END)
    if start is None or end is None or end < start:
        raise FormatError(f"{row.where}: a segment needs a start, and an end that is not before it")
    return Span(start, end, usual_label(row[LABEL]))


def spans_of_object(one: dict[str, Any]) -> Iterator[Span]:
    """Those of a timeline or a segment, as JSON holds them. Raises ValueError if it is neither."""
    return map(_span_of_segment, one["segments"] if isinstance(one.get("segments"), list) else [one])


def _span_of_segment(segment: Any) -> Span:
    if not isinstance(segment, Mapping) or not {"start", "end", "label"} <= segment.keys():
        raise ValueError("a segment needs a start, an end and a label")
    start, end = check_order(parse_seconds(str(segment["start"])), parse_seconds(str(segment["end"])))
    return Span(start, end, usual_label(str(segment["label"]).strip()))


def iter_objects(name: str, text: str, line: int = 1) -> Iterator[tuple[int, dict[str, Any]]]:
    """The objects of a JSON value, a JSON array or JSON lines, each with the line that it starts on."""
    decoder, position = json.JSONDecoder(), 0
    while (start := json.decoder.WHITESPACE.match(text, position).end()) < len(text):  # type: ignore[attr-defined]
        line += text.count("\n", position, start)
        try:
            value, position = decoder.raw_decode(text, start)
        except (ValueError, RecursionError) as error:
            raise FormatError(f"{name}, line {line}: not valid JSON ({error})") from None
        for one in value if isinstance(value, list) else [value]:
            if not isinstance(one, dict):
                raise FormatError(f"{name}, line {line}: expected a JSON object")
            version = one.get("format_version")
            if isinstance(version, int) and version > FORMAT_VERSION:
                raise FormatError(f"{name}: made by a newer voxtally. Upgrade to open it.")
            yield line, one
        line += text.count("\n", start, position)


def stream_objects(name: str, lines: Iterator[str]) -> Iterator[tuple[int, dict[str, Any]]]:
    """Like `iter_objects`, and in flat memory as long as each object has a line of its own."""
    for number, line in enumerate(lines, 1):
        text = line.strip("\ufeff\x1a \t\r\n").removesuffix(",")
        if text.startswith("{") and text.endswith("}"):
            yield from iter_objects(name, text, number)
        elif text not in ("", "[", "]"):
            rest = join_lines(name, chain([line], lines))
            is_in_array = text.startswith("{") and rest.rstrip().endswith("]")
            yield from iter_objects(name, "[" * is_in_array + rest, number)


def _parse(name: str, text: str, tier: str | None) -> Iterator[tuple[str | None, Span]]:
    if text.lstrip().startswith(("{", "[")):
        for line, one in iter_objects(name, text):
            with at_line(name, line):
                yield from ((str(one.get("path")), span) for span in spans_of_object(one))
    elif textgrid.SIGNATURE.search(text, 0, 500):
        yield from ((None, span) for span in _choose_tier(name, textgrid.parse(name, text), tier))
    elif (turns := parse_turns(name, text)) is not None:
        for turn in turns:
            label = turn.speakers[0] if turn.speakers else (turn.text or "").strip()
            yield turn.recording, Span(turn.start, turn.end, label)
    elif audacity.SIGNATURE.match(text):
        yield from ((None, span) for span in audacity.parse(name, text))
    else:
        for row in Table(name, (f"{line}\n" for line in text.split("\n")), [START, END, LABEL]):
            yield row["path"], span_of_row(row)


def _choose_tier(name: str, tiers: dict[str, list[Span]], tier: str | None) -> list[Span]:
    if tier is not None:
        suitable = [tier] if tier in tiers else []
    elif len(tiers) == 1 or textgrid.TIER in tiers:
        suitable = [textgrid.TIER if textgrid.TIER in tiers else next(iter(tiers))]
    else:
        suitable = [key for key, spans in tiers.items() if any(one.label.casefold() in _SPELLINGS for one in spans)]
    if len(suitable) != 1:
        found = ", ".join(map(repr, tiers)) or "none"
        raise FormatError(f"{name}: name the interval tier of voices {tier or textgrid.TIER!r} (found: {found})")
    return tiers[suitable[0]]
