"""ASS and SSA subtitles, whose events have a field for the speaker's name."""

import re
from collections.abc import Iterator
from dataclasses import replace

from voxtally.formats.speaker_names import spelled_alike, with_speakers
from voxtally.formats.text import at_line, check_order, parse_seconds
from voxtally.speaker_results import Turn

SIGNATURE = re.compile(r"\A\s*\[Script Info\]|^\[Events\]\s+(Format|Dialogue):", re.MULTILINE | re.IGNORECASE)
_USUAL_FIELDS = ("layer", "start", "end", "style", "name", "marginl", "marginr", "marginv", "effect", "text")
_BRACES = re.compile(r"\{[^{}]*\}")  # Styling and comments.
_DRAWING = re.compile(r"\\p[1-9]")
_ON_SCREEN = re.compile(r"(?<![a-z])(signs?|titles?|on.?screen|typeset\w*)(?![a-z])", re.IGNORECASE)


def parse(name: str, text: str) -> Iterator[Turn]:
    return (cue for _, cue in locate(name, text))


def locate(name: str, text: str) -> Iterator[tuple[int, Turn]]:
    """Each line of dialogue, with its text as written, after the index of its line."""
    events = dict(_events(name, text))
    spoken = [replace(cue, text=_spoken(cue.text or "")) for cue in events.values()]
    for (index, written), cue in zip(events.items(), spelled_alike(with_speakers(spoken)), strict=True):
        yield index, replace(cue, text=written.text)


def _spoken(text: str) -> str:
    return re.sub(r"\\[Nn]", "\n", _BRACES.sub("", text)).replace("\\h", " ")


def _events(name: str, text: str) -> Iterator[tuple[int, Turn]]:
    fields: tuple[str, ...] = _USUAL_FIELDS
    for index, line in enumerate(text.split("\n")):
        kind, _, rest = line.partition(":")
        kind = kind.strip().casefold()
        if kind == "format" and "start" in (listed := tuple(rest.casefold().replace(" ", "").strip().split(","))):
            fields = listed
        elif kind == "dialogue":
            event = dict(zip(fields, rest.split(",", len(fields) - 1), strict=False))
            with at_line(name, index + 1):
                if not {"start", "end", "text"} <= event.keys():
                    raise ValueError(f"a line of dialogue needs {len(fields)} fields, with Start, End and Text")
                start, end = check_order(parse_seconds(event["start"]), parse_seconds(event["end"]))
            speaker = event.get("name", event.get("actor", "")).strip()
            # Signs and drawings are seen and not heard, so they must hide nobody's speech.
            is_seen = bool(
                _DRAWING.search(event["text"])
                or _ON_SCREEN.search(event.get("style", ""))
                or _ON_SCREEN.fullmatch(speaker)
            )
            speakers = (speaker,) if speaker and not is_seen else ()
            yield index, Turn(start, end, speakers, text=event["text"], describes_sound=is_seen)
