"""The speaking time in a result of `speakers`."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

Spoken = tuple[Mapping[str, Any], float, float]
"""The row of a speaker or of a cue, with the start and the end of some of its speech."""


def spoken_stretches(document: Mapping[str, Any]) -> Iterator[Spoken]:
    """A speaker's seconds are spread over their cues. A cue with no single speaker counts by its own verdict.

    Raises:
        ValueError: The document is no such result.
    """
    try:
        speakers, cued = {row["speaker"]: row for row in document["speakers"]}, Counter[str | None]()
        cues = [(cue, cue["speaker"] if cue["speaker_label"] else None) for cue in document["cues"]]
        for cue, name in cues:
            cued[name] += cue["end"] - cue["start"]
        for cue, name in cues:
            if name is None:
                yield cue, cue["start"], cue["start"] + cue["speech_seconds"]
            elif cued[name]:
                part = (cue["end"] - cue["start"]) / cued[name]
                yield speakers[name], cue["start"], cue["start"] + part * speakers[name]["speech_seconds"]
        yield from ((row, 0.0, float(row["speech_seconds"])) for name, row in speakers.items() if not cued[name])
    except (KeyError, TypeError) as error:
        raise ValueError(f"not a whole result of `speakers` ({type(error).__name__}: {error})") from None
