"""Read turns from any file or object that holds them, and write the verdicts on them."""

import io
from collections.abc import Callable, Iterable, Sequence
from itertools import accumulate, islice
from pathlib import PurePath
from typing import IO, Any, Protocol

from voxtally.errors import FormatError
from voxtally.formats import rttm, textgrid, turn_objects
from voxtally.formats.json_objects import result_header
from voxtally.formats.registry import format_of, recognise, write_rows
from voxtally.formats.rows import write_document
from voxtally.formats.text import MAX_SECONDS, join_lines, read_text
from voxtally.speaker_results import CONVERSATION_COLUMNS, CUE_COLUMNS, SPEAKER_COLUMNS, Speakers, Turn
from voxtally.storage.sources import FileSource, is_file_source, name_of

MAX_TURNS = 200_000  # A day of subtitles has about 25,000.
MAX_TURNS_AT_ONCE = 100


class _Annotation(Protocol):
    def itertracks(self) -> Any: ...


class _Diarization(Protocol):
    speaker_diarization: Any


TurnSource = FileSource | Iterable[Any] | _Annotation | _Diarization


def read_turns(
    source: TurnSource,
    audio_name: str,
    recording: str | None = None,
    encoding: str | None = None,
    *,
    tier: str | None = None,
    channel: int | None = None,
) -> list[Turn]:
    """Those of one recording. With `channel`, the turns of other channels are left out."""
    if isinstance(source, io.TextIOBase):
        name = name_of(source)
        turns = _parse(name, join_lines(name, source), tier)
    elif is_file_source(source):
        name = name_of(source)
        turns = _parse(name, read_text(source, encoding), tier)
    else:
        name = "the turns"
        turns = turn_objects.parse(name, source)
    chosen = _of_recording(name, list(turns), audio_name, recording)
    if channel is not None and any(turn.channel == channel for turn in chosen):
        chosen = [turn for turn in chosen if turn.channel == channel]
    _check(name, chosen)
    return chosen


def _parse(name: str, text: str, tier: str | None) -> Iterable[Turn]:
    if not text.strip() and format_of(name, ("json", "csv", "tsv", "textgrid", "ass")):
        raise FormatError(name, "the file is empty", kind="empty")  # RTTM and SRT are, where nobody speaks.
    found = recognise(text)
    if found.name == "textgrid":
        return textgrid.read_turns(name, text, tier)
    if tier is not None:
        raise FormatError(name, "a tier was named, and this is not a TextGrid")
    if found.signature is None and format_of(name, ("rttm", "srt", "vtt")):
        raise FormatError(name, "not an RTTM, SRT or WebVTT file")
    if found.read_turns is None or (found.signature is None and "\0" in text[:32]):
        raise FormatError(name, "not RTTM, subtitles, JSON, a TextGrid or a table. Save a spreadsheet as CSV.")
    return found.read_turns(name, text)


def _of_recording(name: str, turns: list[Turn], audio_name: str, recording: str | None) -> list[Turn]:
    """The named one, else the only one, else the one that is named like the audio."""
    known = dict.fromkeys(turn.recording for turn in turns if turn.recording is not None)
    if not (len(known) > 1 or (known and recording is not None)):
        return turns
    path = PurePath(audio_name)
    wanted = [recording]
    if recording is None:
        spellings = (path.stem, path.name, audio_name)
        wanted = [*spellings, *map(rttm.recording_id, spellings)]
        if len(namesakes := [one for one in known if PurePath(one).name == path.name]) == 1:
            wanted += namesakes
    if (chosen := next((one for one in wanted if one in known), None)) is None:
        found = ", ".join(map(repr, islice(known, 10))) + (", and more" if len(known) > 10 else "")
        missing = f"there is no recording {recording or path.stem!r} (found: {found})"
        raise FormatError(name, missing, remedy=("Choose one", "recording"))
    return [turn for turn in turns if turn.recording == chosen]


def _check(name: str, turns: Sequence[Turn]) -> None:
    if len(turns) > MAX_TURNS:
        raise FormatError(name, f"more than the limit of {MAX_TURNS:,} turns")
    for turn in turns:
        if not 0 <= turn.start <= turn.end <= 2 * MAX_SECONDS:
            raise FormatError(name, f"a turn cannot run from {turn.start} s to {turn.end} s")
    channels = {turn.channel for turn in turns}
    if channels - {None} and not all(channel is not None and channel >= 0 for channel in channels):
        raise FormatError(name, "either every turn has a channel, counted from 0, or none has")
    spoken = (one for turn in turns if not turn.describes_sound for one in turn.parts or [turn])
    changes = sorted(change for turn in spoken for change in ((turn.start, 1), (turn.end, -1)))
    if max(accumulate(step for _, step in changes), default=0) > MAX_TURNS_AT_ONCE:
        raise FormatError(name, f"more than the limit of {MAX_TURNS_AT_ONCE} turns overlap at one moment")


def speakers_document(result: Speakers, source: str = "") -> dict[str, Any]:
    """The verdicts and the conversation as JSON holds them, with what produced them."""
    return {
        **result_header(source, result.model),
        "settings": dict(result.settings),
        "duration": result.duration,
        "damaged_seconds": result.damaged_seconds,
        "speakers": list(result.speaker_rows()),
        "talk_overs": result.turn_taking.talk_over_rows("speaker"),
        "conversation": result.conversation.to_dict(),
        "cues": list(result.cue_rows()),
    }


def write_speakers(
    result: Speakers,
    file: IO[str],
    output_format: str,
    by: str | None = None,
    *,
    source: str = "",
    write: Callable[..., None] = write_rows,
) -> None:
    """JSON holds everything. Rows are `by` speaker, cue or label: by default, cues if they have text, else speakers."""
    if output_format == "json":
        write_document(speakers_document(result, source), file)
        return
    tables = {
        "cue": (result.cue_rows(), CUE_COLUMNS),
        "speaker": (result.speaker_rows(), SPEAKER_COLUMNS),
        "label": (result.conversation.rows(), CONVERSATION_COLUMNS),
    }
    has_text = any(judged.turn.text is not None for judged in result.turns)
    first = by or ("cue" if has_text or (result.turns and not result) else "speaker")
    if output_format != "table" or by or not result:
        write(*tables[first], file, output_format)
        return
    # People get each table in turn, and the speakers' without the columns that the next one sums up.
    if first == "cue":
        write_rows(*tables["cue"], file)
        file.write("\n")
    write_rows(result.speaker_rows(), [one for one in SPEAKER_COLUMNS if one not in CONVERSATION_COLUMNS[2:]], file)
    if len(result) > 1:
        file.write("\n")
        write_rows(*tables["label"], file)
    if result.turn_taking.talk_overs:
        file.write("\n")
        write_rows(result.turn_taking.talk_over_rows("speaker"), ("speaker", "over", "count"), file)
