"""Divide clips so that no speaker is on both sides."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np


def hold_out(speakers: Sequence[str], is_female: Sequence[bool] | np.ndarray, share: float, seed: int) -> np.ndarray:
    """Flags the clips of a random `share` of each class's speakers: at least one if there are two, and never all."""
    votes: dict[str, int] = defaultdict(int)
    for speaker, female in zip(speakers, is_female, strict=True):
        votes[speaker] += 1 if female else -1
    rng, held = np.random.default_rng(seed), set[str]()
    for side in (True, False):
        names = sorted(speaker for speaker, vote in votes.items() if (vote >= 0) == side)
        count = min(max(round(share * len(names)), 1), len(names) - 1) if share and names else 0
        held.update(names[index] for index in rng.permutation(len(names))[:count])
    return np.array([speaker in held for speaker in speakers], bool)


def balanced_rows(is_female: np.ndarray) -> np.ndarray:
    """All row numbers, with the rarer class's repeated evenly until the classes are equal."""
    sides = [np.flatnonzero(is_female), np.flatnonzero(~is_female)]
    size = max(map(len, sides))
    return np.sort(np.concatenate([side[np.arange(size) * len(side) // size] for side in sides]))


def balanced_error(is_female: np.ndarray, logits: np.ndarray) -> float:
    """What training minimises on held-out clips: the mean error rate of the classes that are there."""
    return float(np.mean([np.mean((logits[is_female == side] >= 0) != side) for side in set(is_female.tolist())]))
