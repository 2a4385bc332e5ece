"""Read the turns of an RTTM, SRT or VTT file, and write the verdicts on them."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict
from itertools import accumulate
from pathlib import PurePath
from typing import IO, Any, cast

from voxtally.errors import FormatError
from voxtally.formats import rttm
from voxtally.formats.json_objects import result_header
from voxtally.formats.registry import recognise, write_rows
from voxtally.formats.rows import write_document
from voxtally.formats.text import MAX_SECONDS, read_text
from voxtally.results import Speakers, Turn
from voxtally.storage.sources import FileSource, is_file_source, name_of

MAX_TURNS = 200_000  # A day of subtitles has about 25,000.
MAX_TURNS_AT_ONCE = 100

_VERDICT = ("label", "female_probability", "speech_seconds", "median_f0")
_SPEAKER_COLUMNS = ("speaker", *_VERDICT, "turns", "overlap_seconds")
_CUE_COLUMNS = ("id", "start", "end", "speaker", "speaker_label", *_VERDICT, "overlap_seconds", "text")


def read_turns(
    source: FileSource | Iterable[Turn], audio_name: str, recording: str | None = None, encoding: str | None = None
) -> list[Turn]:
    """Those of one recording: the named one, else the only one, else the one that is named like the audio."""
    name = "the turns"
    if is_file_source(source):
        name, text = name_of(source), read_text(source, encoding)
        if (read := recognise(text).read_turns) is None:
            raise FormatError(name, "not an RTTM, SRT or WebVTT file")
        source = read(name, text)
    turns = list(cast(Iterable[Turn], source))
    known = list(dict.fromkeys(turn.recording for turn in turns if turn.recording is not None))
    if len(known) > 1 or (known and recording is not None):
        path = PurePath(audio_name)
        wanted = [recording] if recording is not None else map(rttm.recording_id, (path.stem, path.name, audio_name))
        if (chosen := next((one for one in wanted if one in known), None)) is None:
            found = ", ".join(map(repr, known[:10])) + (", and more" if len(known) > 10 else "")
            missing = f"there is no recording {recording or path.stem!r} (found: {found})"
            raise FormatError(name, missing, remedy=("Choose one", "recording"))
        turns = [turn for turn in turns if turn.recording == chosen]
    _check(name, turns)
    return turns


def _check(name: str, turns: Sequence[Turn]) -> None:
    if len(turns) > MAX_TURNS:
        raise FormatError(name, f"more than the limit of {MAX_TURNS:,} turns")
    for turn in turns:
        if not 0 <= turn.start <= turn.end <= 2 * MAX_SECONDS:
            raise FormatError(name, f"a turn cannot run from {turn.start} s to {turn.end} s")
    changes = sorted(change for turn in turns for change in ((turn.start, 1), (turn.end, -1)))
    if max(accumulate(step for _, step in changes), default=0) > MAX_TURNS_AT_ONCE:
        raise FormatError(name, f"more than the limit of {MAX_TURNS_AT_ONCE} turns overlap at one moment")


def speaker_rows(result: Speakers) -> Iterator[dict[str, Any]]:
    counts, overlaps = Counter[str](), dict.fromkeys(result, 0.0)
    for judged in result.turns:
        for name in filter(None, judged.turn.speakers):
            counts[name] += 1
            overlaps[name] += judged.overlap_seconds if len(judged.turn.speakers) == 1 else judged.turn.duration
    for name, verdict in result.items():
        row = {"speaker": name, **asdict(verdict), "turns": counts[name], "overlap_seconds": round(overlaps[name], 3)}
        yield {column: row[column] for column in _SPEAKER_COLUMNS}


def cue_rows(result: Speakers) -> Iterator[dict[str, Any]]:
    for judged in result.turns:
        turn, names = judged.turn, [name for name in judged.turn.speakers if name]
        yield {
            "id": turn.id,
            "start": turn.start,
            "end": turn.end,
            "speaker": " + ".join(names) or None,
            "speaker_label": result[names[0]].label if names and len(turn.speakers) == 1 else None,
            **{column: getattr(judged.verdict, column) for column in _VERDICT},
            "overlap_seconds": judged.overlap_seconds,
            "text": turn.text,
        }


def speakers_document(result: Speakers, source: str = "") -> dict[str, Any]:
    """Both kinds of verdict as JSON holds them, with what produced them."""
    return {
        **result_header(source, result.model),
        "settings": dict(result.settings),
        "duration": result.duration,
        "damaged_seconds": result.damaged_seconds,
        "speakers": list(speaker_rows(result)),
        "cues": list(cue_rows(result)),
    }


def write_speakers(
    result: Speakers, file: IO[str], output_format: str, by: str | None = None, *, source: str = ""
) -> None:
    """JSON holds everything. Rows are `by` speaker or cue: by default, cues for subtitles and speakers for RTTM."""
    if output_format == "json":
        write_document(speakers_document(result, source), file)
        return
    has_text = any(judged.turn.text is not None for judged in result.turns)
    if (by or ("cue" if has_text or (result.turns and not result) else "speaker")) == "speaker":
        write_rows(speaker_rows(result), _SPEAKER_COLUMNS, file, output_format)
        return
    write_rows(cue_rows(result), _CUE_COLUMNS, file, output_format)
    if output_format == "table" and by is None and result:
        file.write("\n")
        write_speakers(result, file, output_format, "speaker")
