"""How speakers take turns: in one recording, and over many stored results."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from voxtally.speaker_results import Conversation

_LONGEST_PAUSE_IN_TURN = 2.0
_SHORTEST_TALK_OVER = 0.2  # Marked times are not more exact than this.

Marks = Iterable[tuple[float, float, str | None]]
"""The start, end and speaker of each cue. The speaker is None where several share it."""


@dataclass(slots=True)
class _SpeakingTurn:
    start: float
    end: float
    speaker: str


def turn_taking(names: Iterable[str], marks: Marks) -> Conversation:
    """The conversation by name."""
    found = Conversation(Counter(dict.fromkeys(names, 1)))
    under_way: list[_SpeakingTurn] = []
    for turn in _speaking_turns(marks):
        found.turn_lengths[turn.speaker][round(turn.end - turn.start, 3)] += 1
        under_way = [other for other in under_way if other.end > turn.start]
        for other in under_way:
            if other.start < turn.start and round(min(other.end, turn.end) - turn.start, 3) >= _SHORTEST_TALK_OVER:
                found.talk_overs[turn.speaker, other.speaker] += 1
        under_way.append(turn)
    return found


def _speaking_turns(marks: Marks) -> list[_SpeakingTurn]:
    """Subtitles and diarizers cut a turn into pieces. They join across a short pause in which nobody else speaks."""
    turns: list[_SpeakingTurn] = []
    latest: dict[str, _SpeakingTurn] = {}
    reached = 0.0
    for start, end, speaker in sorted((mark for mark in marks if mark[1] > mark[0]), key=lambda mark: mark[:2]):
        if speaker is not None:
            last = latest.get(speaker)
            if last and (start <= last.end or (reached <= last.end and start - last.end < _LONGEST_PAUSE_IN_TURN)):
                last.end = max(last.end, end)
            else:
                latest[speaker] = _SpeakingTurn(start, end, speaker)
                turns.append(latest[speaker])
        reached = max(reached, end)
    return turns


def pool_conversations(documents: Iterable[Mapping[str, Any]]) -> Conversation:
    """Add up, by label, results of `speakers` as JSON holds them. Medians are over all turns, not over recordings.

    Raises:
        ValueError: A document is no such result.
    """
    pooled = Conversation()
    for document in documents:
        try:
            labels = {row["speaker"]: row["label"] for row in document["speakers"]}
            marks = (
                (float(cue["start"]), float(cue["end"]), cue["speaker"] if cue["speaker_label"] else None)
                for cue in document["cues"]
                if cue["speaker"]
            )
            pooled.add(turn_taking(labels, marks), labels)
        except (KeyError, TypeError) as error:
            raise ValueError(f"not a whole result of `speakers` ({type(error).__name__}: {error})") from None
    return pooled
