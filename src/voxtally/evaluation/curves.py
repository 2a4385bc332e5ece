"""ROC and calibration curves."""

from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes

from voxtally.evaluation.clips import reliability
from voxtally.evaluation.roc import auc, roc_curve
from voxtally.plots.style import COLOURS, FAINT, INK, tidy


def draw_roc(axes: Axes, positive: str, is_positive: np.ndarray, scores: Mapping[str, np.ndarray]) -> None:
    """A curve for each of one or two named scores, where a high score means the class `positive`."""
    for (name, values), colour in zip(scores.items(), (INK, COLOURS["music"]), strict=False):
        label = f"{name}: AUC {auc(is_positive, values):.3f}"
        axes.plot(*roc_curve(is_positive, values), color=colour, linewidth=1.8, label=label, clip_on=False)
    axes.legend(loc="lower right", frameon=False, fontsize=9)
    _square(axes, "False positive rate", "True positive rate", f"ROC curve, with {positive} as positive")


def draw_calibration(axes: Axes, is_female: np.ndarray, probabilities: np.ndarray) -> None:
    counts, stated, observed = reliability(is_female, probabilities)
    used = counts > 0
    points = stated[used] / counts[used], observed[used] / counts[used]
    axes.plot(*points, color=FAINT, linewidth=0.8)
    axes.scatter(*points, s=12 + 300 * counts[used] / max(counts.sum(), 1), color=INK, clip_on=False, zorder=3)
    _square(axes, "Stated female probability", "Share labelled female", "Calibration (larger dots: more clips)")


def _square(axes: Axes, xlabel: str, ylabel: str, title: str) -> None:
    axes.plot([0, 1], [0, 1], "--", color=FAINT, linewidth=0.8)
    tidy(axes, xlabel, ylabel, title).set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02), aspect="equal")
