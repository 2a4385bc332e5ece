"""Sort every moment of a timeline by what the model said and how sure it was, and share excerpts among those strata."""

import hashlib
from typing import NamedTuple

import numpy as np

from voxtally.errors import FormatError
from voxtally.results import SPEECH_LABELS
from voxtally.stats.sources import FAILED, ResultRow

TICKS = 100  # In a second. Moments lie on this grid.
_EDGE = TICKS // 2  # Errors gather this near to where a label changes.
_SURE = 0.9
_VOICES = ("female", "male")


class Stratum(NamedTuple):
    label: str  # What the model said: female, male, other speech, or none.
    # A guess at how often a listener hears each voice here. It places the excerpts, and is no part of the estimate.
    female: float
    male: float


STRATA = (
    Stratum("female", 0.93, 0.025),  # Sure.
    Stratum("female", 0.75, 0.12),  # Doubtful, or at an edge.
    Stratum("male", 0.025, 0.93),
    Stratum("male", 0.12, 0.75),
    Stratum("other", 0.4, 0.4),  # Unsure.
    Stratum("other", 0.25, 0.03),  # A child.
    Stratum("none", 0.15, 0.15),  # At an edge.
    Stratum("none", 0.04, 0.04),  # Music.
    Stratum("none", 0.04, 0.04),  # Noise, silence and gaps.
)
# The stratum of a label's middle, and that of its edges.
_OF_LABEL = dict.fromkeys(SPEECH_LABELS, (4, 4)) | {"female": (0, 1), "male": (2, 3), "child": (5, 5), "music": (7, 6)}
_QUIET = 8, 6

Piece = tuple[int, int, int]
"""A start and an end in ticks, and a stratum's position."""


class Stratifier:
    """Cuts the rows of one result into pieces that leave no gaps and never overlap."""

    def __init__(self) -> None:
        self.ticks = 0
        self._reached: dict[str, int] = {}
        self._digest = hashlib.sha256()

    @property
    def recordings(self) -> int:
        return len(self._reached)

    @property
    def digest(self) -> int:
        """Of all pieces so far. The digests of results are added, so that their order does not matter."""
        return int.from_bytes(self._digest.digest()[:16]) if self._reached else 0

    def cut(self, row: ResultRow) -> list[Piece]:
        if row.clip and row.label != FAILED:
            raise FormatError("an audit needs timelines, as from segment, and this does not say when anyone speaks")
        if not row.is_segment:
            return []
        start, end = round(row.start * TICKS), round(row.end * TICKS)
        reached = self._reached.get(row.recording, start)
        middle, edge = _OF_LABEL.get(row.label, _QUIET)
        if row.female_probability is not None and row.label in _VOICES:
            sureness = row.female_probability if row.label == "female" else 1 - row.female_probability
            middle = middle if sureness >= _SURE else edge
        pieces = _with_edges(reached, start, *_QUIET) + _with_edges(max(start, reached), end, middle, edge)
        self._reached[row.recording] = max(reached, end)
        self.ticks += max(end - reached, 0)
        self._digest.update(f"{row.recording} {start} {end} {middle}\n".encode(errors="backslashreplace"))
        return pieces


def _with_edges(start: int, end: int, middle: int, edge: int) -> list[Piece]:
    if middle == edge or end - start <= 2 * _EDGE:
        return [(start, end, edge)] if end > start else []
    return [(start, start + _EDGE, edge), (start + _EDGE, end - _EDGE, middle), (end - _EDGE, end, edge)]


def allocate(sizes: np.ndarray, excerpts: int) -> np.ndarray:
    """How many excerpts each stratum gets: at least one, and more where they narrow the interval most (Neyman)."""
    odds = _guess_answers(sizes)
    female, male = sizes @ odds
    effects = np.array([male, -female]) / (female + male)  # Of an answer on the share.
    spreads = sizes * np.sqrt(odds @ effects**2 - (odds @ effects) ** 2)
    counts = np.zeros(len(STRATA), int)
    counts[np.argsort(-spreads)[: min(excerpts, int(np.count_nonzero(sizes)))]] = 1
    for _ in range(excerpts - counts.sum()):
        counts[np.argmax(spreads / np.sqrt(np.maximum(counts * (counts + 1), 1)))] += 1
    return counts


def _guess_answers(sizes: np.ndarray) -> np.ndarray:
    """How often a listener may hear a female and a male voice in each stratum."""
    odds = np.array([stratum[1:] for stratum in STRATA])
    said = [[stratum.label == voice for stratum in STRATA] for voice in _VOICES]
    times = np.maximum(np.array(said) @ sizes / sizes.sum(), 1e-9)
    # The rarer a voice is, the less of it hides under a label that rules it out.
    is_ruled_out = [[stratum.label not in (voice, "other") for voice in _VOICES] for stratum in STRATA]
    odds *= np.where(is_ruled_out, np.sqrt(times / times.max()), 1)
    for own, other in ((0, 1), (1, 0)):  # The rarer a label is, the more of it is the other voice, mistaken.
        guess = odds[said[own]]
        speech = guess.sum(1, keepdims=True)
        guess[:, other] *= max(times[other] / times[own], 1)
        odds[said[own]] = speech * guess / guess.sum(1, keepdims=True)
    return odds
