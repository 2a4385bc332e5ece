"""Curves over a recording's time, thinned to what a picture can show."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, MultipleLocator, NullFormatter, ScalarFormatter

from voxtally.plots.style import COLOURS, FAINT, INK, tidy

COLUMNS = 1500
_TICK_SECONDS = (1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 14400)
_MOST_TICKS = 12


def column_starts(count: int, columns: int = COLUMNS) -> np.ndarray:
    """Where each column of the picture begins, among `count` values."""
    return np.arange(0, count, -(-count // columns) or 1)


def column_means(values: np.ndarray, weights: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """NaN in a column without weight."""
    totals = np.add.reduceat(np.nan_to_num(values) * weights, starts, dtype=float)
    with np.errstate(invalid="ignore"):
        return totals / np.add.reduceat(weights, starts, dtype=float)


def draw_two_sided(axes: Axes, edges: np.ndarray, values: np.ndarray, middle: float) -> None:
    """Above `middle` sounds female, and below it male."""
    values = np.append(np.where(np.isnan(values), middle, values), middle)
    for label, side in (("female", np.maximum), ("male", np.minimum)):
        axes.fill_between(edges, middle, side(values, middle), step="post", color=COLOURS[label], linewidth=0)
    axes.axhline(middle, color=FAINT, linewidth=0.6)


def draw_pitch(axes: Axes, times: np.ndarray, hz: np.ndarray) -> None:
    """`hz` is NaN where there is no voiced speech."""
    voiced = np.flatnonzero(~np.isnan(hz))
    shown = voiced[column_starts(len(voiced), 4 * COLUMNS)]
    size = float(np.interp(np.log10(len(shown) + 1), [2, 3.7], [7, 1.8]))
    axes.plot(times[shown], hz[shown], ".", color=INK, markersize=size, markeredgewidth=0)
    axes.set_yscale("log")
    axes.set_ylim(55, 650)
    axes.set_yticks([60, 100, 150, 200, 300, 500])
    axes.yaxis.set_major_formatter(ScalarFormatter())
    axes.yaxis.set_minor_formatter(NullFormatter())
    tidy(axes, ylabel="Pitch (Hz)").tick_params(which="minor", length=0)


def label_time(axes: Axes, start: float, end: float) -> None:
    axes.set_xlim(start, max(end, start + 0.1))
    if end <= 60 or end - start < _MOST_TICKS:
        axes.set_xlabel("Seconds", color=INK, size=9.5)
        return
    step = next((step for step in _TICK_SECONDS if end - start <= step * _MOST_TICKS), (end - start) // 36000 * 3600)
    axes.xaxis.set_major_locator(MultipleLocator(step))
    axes.xaxis.set_major_formatter(FuncFormatter(lambda seconds, _: clock(seconds, end >= 3600)))
    axes.set_xlabel("Time", color=INK, size=9.5)


def clock(seconds: float, with_hours: bool) -> str:
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{rest:02}" if with_hours else f"{minutes}:{rest:02}"
