"""SRT and WebVTT subtitles."""

import re
from collections.abc import Iterator
from typing import IO

from voxtally.errors import FormatError
from voxtally.formats.speaker_names import spelled_alike, with_speakers
from voxtally.formats.text import at_line, check_order, parse_seconds
from voxtally.results import Timeline
from voxtally.speaker_results import Turn

SIGNATURE = re.compile(r"\A\s*WEBVTT|^[ \t]*\d[\d:.,]{3,15}[ \t]*--?>", re.MULTILINE | re.IGNORECASE)
_TIMING = re.compile(r"\s*(-?\d[\d:.,]*)\s*--?>\s*(\S*)")
_NOT_A_CUE = re.compile(r"(NOTE|STYLE|REGION)(\s|$)")


def is_vtt(text: str) -> bool:
    return text.lstrip()[:6].upper() == "WEBVTT"


def parse(name: str, text: str) -> Iterator[Turn]:
    return (cue for _, cue in locate(name, text))


def locate(name: str, text: str) -> Iterator[tuple[int, Turn]]:
    """Each cue, with its id and text as written, after the index of its last line."""
    cues = dict(_cues(name, text.split("\n"), is_vtt(text)))
    return zip(cues, spelled_alike(with_speakers(list(cues.values()))), strict=True)


def _cues(name: str, lines: list[str], is_vtt: bool) -> Iterator[tuple[int, Turn]]:
    if is_vtt:
        lines = list(_without_notes(lines))
    # Cues are found by their times, since blank lines between them go missing or double.
    timings = [index for index, line in enumerate(lines) if _TIMING.match(line)]
    ids = [_id_above(lines, index, is_vtt) for index in timings]
    ends = [index - (cue_id is not None) for index, cue_id in zip(timings, ids, strict=True)]
    for index, cue_id, last in zip(timings, ids, [*ends[1:], len(lines)], strict=False):
        timing = _TIMING.match(lines[index])
        assert timing
        with at_line(name, index + 1):
            start, end = check_order(parse_seconds(timing[1]), parse_seconds(timing[2]))
        for offset, line in enumerate(lines[index + 1 : last], index + 2):
            if "-->" in line and re.search(r"\d:\d\d", line):
                raise FormatError(f"{name}, line {offset}", "the times of this cue cannot be read")
        body = [at for at in range(index + 1, last) if lines[at].strip()]
        yield max(body, default=index), Turn(start, end, (), cue_id, "\n".join(lines[at] for at in body))


def write_srt(timeline: Timeline, file: IO[str], source: str, decimal_mark: str = ",") -> None:
    for number, cue in enumerate((segment for segment in timeline if segment.label != "silence"), 1):
        file.write(f"{number}\n{_clock(cue.start, decimal_mark)} --> {_clock(cue.end, decimal_mark)}\n{cue.label}\n\n")


def write_vtt(timeline: Timeline, file: IO[str], source: str) -> None:
    file.write("WEBVTT\n\n")
    write_srt(timeline, file, source, ".")


def _clock(seconds: float, mark: str) -> str:
    whole, milliseconds = divmod(round(seconds * 1000), 1000)
    return f"{whole // 3600:02}:{whole // 60 % 60:02}:{whole % 60:02}{mark}{milliseconds:03}"


def _without_notes(lines: list[str]) -> Iterator[str]:
    """The lines, with those of NOTE, STYLE and REGION blocks blanked."""
    skipping, after_blank = False, False
    for line in lines:
        blank = not line.strip()
        skipping = not blank and (skipping or (after_blank and bool(_NOT_A_CUE.match(line))))
        after_blank = blank
        yield "" if skipping else line


def _id_above(lines: list[str], index: int, is_vtt: bool) -> str | None:
    above = lines[index - 1].strip() if index else ""
    begins_block = index < 2 or not lines[index - 2].strip()
    is_name = is_vtt and begins_block and above and not above.upper().startswith("WEBVTT")
    return above if (above.isdigit() or is_name) and not _TIMING.match(above) else None
