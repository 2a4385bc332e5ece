"""Turns as records with a start, an end and a speaker: the JSON of Whisper, WhisperX and pyannote, and tables."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import groupby
from typing import Any

from voxtally.errors import FormatError
from voxtally.formats.json_objects import iter_objects
from voxtally.formats.speaker_names import describes_sound, spelled_alike
from voxtally.formats.tables import MISSING, Table, column_key
from voxtally.formats.text import check_order, parse_seconds
from voxtally.speaker_results import Turn

LISTS = ("segments", "diarization", "transcription")  # Of Whisper and WhisperX, of pyannote, and of whisper.cpp.
_START = ("start", "onset", "begin", "start_time", "begin_time", "start_seconds", "tmin", "start_ms", "start_(ms)")
_END = ("end", "stop", "end_time", "end_seconds", "tmax", "end_ms", "end_(ms)")
_DURATION = ("duration", "dur", "length", "duration_ms", "duration_(ms)")
_SPEAKER = ("speaker", "speaker_id", "speaker_name", "spk", "character", "actor", "person", "who", "name", "label")
_TEXT = ("text", "transcript", "sentence", "content", "dialogue")
_RECORDING = ("recording", "recording_id", "uri")
_FILE = ("file", "path", "file_name", "filename", "audio_filepath")  # In a transcript, these may be a line's own clip.
_SHORTEST_WHISPER_MS = 200  # As seconds, this would be longer than anyone's usual turn.


def parse_json(name: str, text: str) -> Iterator[Turn]:
    """Whisper's object, an array of turns, or a turn on each line."""
    records = (record for _, one in iter_objects(name, text) for record in records_of(one))
    for number, record in enumerate(records, 1):
        try:
            yield turn_of(record)
        except ValueError as error:
            raise FormatError(f"{name}, turn {number}", error) from None


def parse_table(name: str, text: str) -> Iterator[Turn]:
    table = Table(name, (f"{line}\n" for line in text.split("\n")), [_START, (*_END, *_DURATION)])
    keys, turns = [key for key in (*_START, *_END, *_DURATION, *_SPEAKER, *_TEXT, "id") if key in table], []
    for row in table:
        record = {key: row[key] for key in keys} | {"recording": row[_RECORDING + _FILE]}
        try:
            turns.append(turn_of(record, decimal_comma=table.separator != ","))
        except ValueError as error:
            raise FormatError(row.where, error) from None
    # Whisper's own TSV counts milliseconds, and does not say so.
    if table.keys[:3] == ["start", "end", "text"] and all(turn.start % 1 == turn.end % 1 == 0 for turn in turns):
        is_clock = any(":" in line.split(table.separator)[0] for line in text.split("\n")[-3:])
        if not is_clock and 2 * sum(turn.duration >= _SHORTEST_WHISPER_MS for turn in turns) > len(turns):
            turns = [replace(turn, start=turn.start / 1000, end=turn.end / 1000) for turn in turns]
    return spelled_alike(turns)


def records_of(document: Mapping[str, Any]) -> list[Any]:
    """The turns that a transcript holds. Anything else stands for one turn."""
    return next((document[key] for key in LISTS if isinstance(document.get(key), list)), [document])


def turn_of(record: Any, *, decimal_comma: bool = False) -> Turn:
    """Raises ValueError if the record lacks its times."""
    if not isinstance(record, Mapping):
        raise ValueError("a turn needs a start and an end")
    values = {column_key(str(key)): None if _is_missing(value) else value for key, value in record.items()}
    if isinstance(clock := values.get("timestamps"), Mapping):
        values |= {"start": clock.get("from"), "end": clock.get("to")}
        if values.get("speaker") == "?":  # whisper.cpp could not tell.
            del values["speaker"]

    def first(keys: tuple[str, ...]) -> Any:
        return next((values[key] for key in keys if key in values), None)

    def seconds(keys: tuple[str, ...]) -> float | None:
        key = next((key for key in keys if key in values), "")
        if (value := first(keys)) is None or str(value).casefold() in MISSING:
            return None
        plain = value.total_seconds() if hasattr(value, "total_seconds") else value
        return parse_seconds(str(plain), decimal_comma=decimal_comma) / (1000 if "ms" in key else 1)

    start, end = seconds(_START), seconds(_END)
    if start is not None and end is None and (duration := seconds(_DURATION)) is not None:
        end = round(start + duration, 6)
    if start is None or end is None:
        keys = ", ".join(map(repr, list(record)[:10])) or "none"
        raise ValueError(f"its {'start' if start is None else 'end'} is missing or empty (its keys: {keys})")
    parts = _parts_of(values.get("words"), *check_order(start, end))
    if (speaker := first(_SPEAKER)) is None and parts:
        speaker = Counter(part.speakers for part in parts).most_common(1)[0][0]
    if isinstance(speaker, float) and speaker.is_integer():  # As pandas holds a column of numbers with gaps.
        speaker = int(speaker)
    cue_id, text, recording = (None if one is None else str(one) for one in map(first, (("id",), _TEXT, _RECORDING)))
    turn = Turn(start, end, speaker, cue_id, text, recording, speaker is None and describes_sound(text or ""))
    return replace(turn, parts=parts) if {part.speakers for part in parts} > {turn.speakers} else turn


def _is_missing(value: Any) -> bool:
    return value is None or (isinstance(value, str | float) and str(value) in ("", "nan", "NA", "N/A", "#N/A", "<NA>"))


def _parts_of(words: Any, start: float, end: float) -> tuple[Turn, ...]:
    """WhisperX names a speaker for each word. It leaves those that it cannot align, such as numbers, without times."""
    timed = (
        word
        for word in (words if isinstance(words, list) else ())
        if isinstance(word, dict)
        and isinstance(word.get("speaker"), str | int)
        and all(isinstance(word.get(key), int | float) for key in ("start", "end"))
        and start - 1 <= word["start"] <= word["end"] <= end + 1
    )
    runs = ((speaker, list(run)) for speaker, run in groupby(timed, lambda word: word["speaker"]))
    return tuple(
        Turn(max(run[0]["start"], 0), max(run[-1]["end"], run[0]["start"], 0), speaker) for speaker, run in runs
    )
