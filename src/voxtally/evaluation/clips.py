"""Scores of verdicts on labelled clips. A probability of None or NaN means that no speech was found."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from voxtally.evaluation.intervals import Estimate, Statistic, bootstrap
from voxtally.evaluation.roc import auc_of_weights

Probabilities = Sequence[float | None] | np.ndarray
CALIBRATION_BINS = 10


@dataclass(frozen=True, slots=True)
class ClipScores:
    """Rates are shares from 0 to 1, and None where the clips do not define them."""

    clips: int
    speakers: int
    clip_error: Estimate | None
    female_recall: Estimate | None
    male_recall: Estimate | None
    auc: Estimate | None
    calibration_error: Estimate | None
    confusion: dict[str, dict[str, int]]  # Reference, then forced choice.


def forced_choices(probabilities: Probabilities) -> np.ndarray:
    """`female`, `male` or `no_speech` for each clip."""
    values = np.asarray(probabilities, float)
    return np.where(np.isnan(values), "no_speech", np.where(values >= 0.5, "female", "male"))


def clip_error(is_female: ArrayLike, probabilities: Probabilities) -> float:
    """The mean of the female and the male error rate. Finding no speech is an error."""
    return 1 - sum(recalls(is_female, probabilities)) / 2


def recalls(is_female: ArrayLike, probabilities: Probabilities, weights: ArrayLike = 1.0) -> tuple[float, float]:
    """The shares of the female and of the male clips that are right; NaN for an absent class."""
    female, values = np.asarray(is_female, bool), np.asarray(probabilities, float)
    women, men = female * weights, ~female * weights
    with np.errstate(invalid="ignore"):
        return float(women @ (values >= 0.5) / women.sum()), float(men @ (values < 0.5) / men.sum())


def reliability(is_female: ArrayLike, probabilities: Probabilities, weights: ArrayLike = 1.0) -> np.ndarray:
    """Rows of count, summed probability and female count, with a column for each tenth of probability."""
    values = np.asarray(probabilities, float)
    counted, values = ~np.isnan(values) * weights, np.nan_to_num(values)
    bins = np.minimum(values * CALIBRATION_BINS, CALIBRATION_BINS - 1).astype(int)
    return np.array([np.bincount(bins, counted * term, CALIBRATION_BINS) for term in (1, values, is_female)])


def calibration_error(is_female: ArrayLike, probabilities: Probabilities, weights: ArrayLike = 1.0) -> float:
    """ECE: the mean gap between the stated probability of female and its frequency, over clips with speech."""
    counts, stated, observed = reliability(is_female, probabilities, weights)
    return float(np.abs(stated - observed).sum() / counts.sum()) if counts.any() else np.nan


def clip_statistics(female: np.ndarray, values: np.ndarray) -> dict[str, Statistic]:
    return {
        "clip_error": lambda weights: 1 - sum(recalls(female, values, weights)) / 2,
        "female_recall": lambda weights: recalls(female, values, weights)[0],
        "male_recall": lambda weights: recalls(female, values, weights)[1],
        "auc": auc_of_weights(female, np.nan_to_num(values, nan=0.5)),
        "calibration_error": lambda weights: calibration_error(female, values, weights),
    }


def score_clips(
    is_female: ArrayLike, probabilities: Probabilities, speakers: Sequence[Hashable] | None = None
) -> ClipScores:
    """Every score, with intervals over speakers. Without `speakers`, each clip counts as its own."""
    female, values = np.asarray(is_female, bool), np.asarray(probabilities, float)
    groups = range(len(female)) if speakers is None else speakers
    choices = forced_choices(values)
    confusion = {
        name: {choice: int(np.count_nonzero(choices[rows] == choice)) for choice in ("female", "male", "no_speech")}
        for name, rows in (("female", female), ("male", ~female))
    }
    estimates = {name: bootstrap(statistic, groups) for name, statistic in clip_statistics(female, values).items()}
    return ClipScores(clips=len(female), speakers=len(set(groups)), confusion=confusion, **estimates)
