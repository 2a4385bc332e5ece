"""The share that a listener would have found, from the size of each stratum and the answers in it.

The interval is one of profile likelihood: it holds each share for which some split of the strata into female, male and
neither explains the answers nearly as well as the best one. So a stratum in which no error was heard still widens it.
"""

from dataclasses import dataclass

import numpy as np

from voxtally.stats.audit.strata import STRATA

ANSWERS: tuple[str, ...] = ("female", "male", "child", "both", "none", "unsure")
_MOST_DEVIANCE = 3.84  # For 95 %.
# A model whose errors are just too rare to be heard would be trusted too far. So for the interval, a voice that no
# answer of a stratum names counts as part of an answer: at most this much, and half as much with this many answers.
_UNHEARD_VOICE, _HALF_AT_ANSWERS = 0.25, 100
_NEVER = 1e-7  # Stands for a count of 0, whose probability has to be free to rise.
_SAID = np.array([stratum.label for stratum in STRATA])
_IS_COUNTED = np.isin(_SAID, ("female", "male"))


@dataclass(frozen=True, slots=True)
class Estimate:
    """The female share as corrected by ear, its 95 % interval, and the model's errors. None where nothing was heard."""

    answers: int
    share: float | None = None
    low: float | None = None
    high: float | None = None
    female_as_male_rate: float | None = None  # Of the speech that sounded female, how much the model labelled male.
    male_as_female_rate: float | None = None
    female_missed_rate: float | None = None  # And how much it labelled neither female nor male.
    male_missed_rate: float | None = None
    false_speech_rate: float | None = None  # Of what the model labelled female or male, how much held no speech.


def estimate(sizes: np.ndarray, counts: np.ndarray) -> Estimate:
    """`counts` has a row for each of STRATA, and a column for each of ANSWERS."""
    if not counts[:, :2].any():
        return Estimate(int(counts.sum()))
    share, low, high = (float(one) for one in share_with_interval(sizes, counts))
    heard = sizes[:, None] * counts / np.maximum(counts.sum(1, keepdims=True), 1)
    female, male, none = (heard[:, ANSWERS.index(answer)] for answer in ("female", "male", "none"))
    return Estimate(
        int(counts.sum()),
        share,
        low,
        high,
        _rate(female[_SAID == "male"], female),
        _rate(male[_SAID == "female"], male),
        _rate(female[~_IS_COUNTED], female),
        _rate(male[~_IS_COUNTED], male),
        _rate(none[_IS_COUNTED], heard[_IS_COUNTED]),
    )


def _rate(part: np.ndarray, whole: np.ndarray) -> float | None:
    return float(part.sum() / whole.sum()) if whole.any() else None


def share_with_interval(sizes: np.ndarray, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For one audit, or for many at once: `counts` is (..., strata, answers)."""
    weights = (sizes / sizes.sum())[:, None]
    counts = np.stack([counts[..., 0], counts[..., 1], counts[..., 2:].sum(-1)], -1)
    answers = counts.sum(-1, keepdims=True)
    unheard = (counts == 0) * [1, 1, 0] * _UNHEARD_VOICE * answers / (answers + _HALF_AT_ANSWERS)
    # Where there is no answer, the model's label stands in for the share, and the interval allows for anything.
    counts = counts + _NEVER * (np.stack([_SAID == "female", _SAID == "male", ~_IS_COUNTED], -1) + 1e-6)
    share = _share(weights * counts / counts.sum(-1, keepdims=True))
    counts += unheard
    low, high = 1 - _highest(weights, counts[..., [1, 0, 2]], 1 - share), _highest(weights, counts, share)
    return share, np.minimum(low, share), np.maximum(high, share)


def _share(time: np.ndarray) -> np.ndarray:
    return time[..., 0].sum(-1) / time[..., :2].sum((-2, -1))


def _highest(weights: np.ndarray, counts: np.ndarray, share: np.ndarray) -> np.ndarray:
    """The highest share within the deviance limit. A ratio is maximised by rounds of linear problems (Dinkelbach)."""
    answers = counts.sum(-1, keepdims=True)
    for _ in range(4):
        # How much less each answer would raise the share than `female` does.
        costs = weights * np.stack([np.zeros_like(share), np.ones_like(share), 1 - share], -1)[..., None, :]
        least, most = np.full_like(share, -10), np.full_like(share, 22)
        for _ in range(17):  # Bisect the logarithm of the Lagrange multiplier.
            middle = (least + most) / 2
            odds = _likeliest(counts, costs * np.exp(middle)[..., None, None])
            is_too_far = 2 * (counts * np.log(counts / (odds * answers))).sum((-2, -1)) > _MOST_DEVIANCE
            least, most = np.where(is_too_far, least, middle), np.where(is_too_far, middle, most)
        share = _share(weights * odds)
    return share


def _likeliest(counts: np.ndarray, costs: np.ndarray) -> np.ndarray:
    """Each stratum's probabilities p that maximise sum(counts * log(p) - costs * p): counts / (costs + level)."""
    level = (counts - costs).max(-1, keepdims=True)
    for _ in range(5):  # Newton's method on the reciprocal of their sum, which is nearly linear.
        odds = counts / (costs + level)
        total = odds.sum(-1, keepdims=True)
        level = level + total * (total - 1) / (odds * odds / counts).sum(-1, keepdims=True)
    odds = counts / (costs + level)
    return odds / odds.sum(-1, keepdims=True)
