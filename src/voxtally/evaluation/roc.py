"""The ROC curve and the area under it."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike


def _curve_of_weights(positive: ArrayLike, scores: ArrayLike) -> Callable[[ArrayLike], tuple[np.ndarray, np.ndarray]]:
    """Sorts once, so that each resample costs only two counts."""
    is_positive = np.asarray(positive, bool)
    rank = np.unique(-np.asarray(scores, float), return_inverse=True)[1]

    def curve(weights: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
        false, true = (np.cumsum(np.bincount(rank + 1, side * weights, 1)) for side in (~is_positive, is_positive))
        with np.errstate(invalid="ignore"):
            return false / false[-1], true / true[-1]

    return curve


def roc_curve(positive: ArrayLike, scores: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """False and true positive rates from (0, 0) to (1, 1), with a point after each group of equal scores."""
    return _curve_of_weights(positive, scores)(1.0)


def auc_of_weights(positive: ArrayLike, scores: ArrayLike) -> Callable[[ArrayLike], float]:
    """The AUC as a function of the rows' weights."""
    curve = _curve_of_weights(positive, scores)

    def area(weights: ArrayLike) -> float:
        false, true = curve(weights)
        return float(np.trapezoid(true, false)) if len(false) > 1 else np.nan

    return area


def auc(positive: ArrayLike, scores: ArrayLike) -> float:
    """The trapezoid area under the ROC curve, or NaN if a class is absent. Of hard labels, the balanced accuracy."""
    return auc_of_weights(positive, scores)(1.0)
