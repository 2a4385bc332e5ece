"""A recording's timeline over its waveform, with the probability and the pitch."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from voxtally.analysis.overview import Overview
from voxtally.audio.reader import Audio
from voxtally.models.base import STEP_SECONDS
from voxtally.plots import time_axes
from voxtally.plots.style import new_figure, tidy
from voxtally.results import LABELS, SEGMENT_LABELS


def draw_timeline(view: Overview, audio: Audio) -> Figure:
    timeline, start, end = view.timeline, audio.part.start, audio.part.start + audio.duration
    title = "" if audio.name.startswith("<") else f"{audio.name}: "
    share = timeline.female_share
    title += "no female or male speech" if share is None else f"{share:.0%} of the speaking time sounds female"
    if timeline.damaged_seconds:
        title += f" ({timeline.damaged_seconds:g} s damaged)"
    figure = new_figure(11, 5.6, title)
    wave, score, pitch = figure.subplots(3, sharex=True, height_ratios=(3, 2, 2))
    if len(timeline):
        _draw_waveform(wave, view, start, end)
    tidy(wave, ylabel="Waveform").set(yticks=[], ylim=(-1.05, 1.4))

    starts = time_axes.column_starts(len(view.score))
    probability = time_axes.column_means((view.score - np.float32(1)) / 254, view.score > 0, starts)
    time_axes.draw_two_sided(score, np.append(start + starts * STEP_SECONDS, end), probability, 0.5)
    tidy(score, ylabel="Female probability").set(ylim=(0, 1), yticks=[0, 0.5, 1])

    times = start + (np.arange(len(view.pitch)) + 0.5) * STEP_SECONDS
    time_axes.draw_pitch(pitch, times, np.where(view.pitch > 0, view.pitch, np.float32("nan")))
    time_axes.label_time(pitch, start, end)
    return figure


def _draw_waveform(axes: Axes, view: Overview, start: float, end: float) -> None:
    """Each column takes the label at its centre, so a day costs no more to draw than a minute."""
    starts = time_axes.column_starts(len(view.peaks))
    edges = np.append(start + starts / len(view.peaks) * (end - start), end)
    heights = np.append(np.maximum.reduceat(view.peaks, starts) / 255, 0).clip(0.004)
    segments = np.searchsorted([segment.start for segment in view.timeline], (edges[:-1] + edges[1:]) / 2, "right") - 1
    labels = np.array([segment.label for segment in view.timeline])[segments]
    legend = []
    for label in SEGMENT_LABELS:
        if seconds := view.timeline.seconds[label]:
            own = np.append(labels == label, False)
            look = {"step": "post", "color": LABELS[label].colour, "linewidth": 0}
            axes.fill_between(edges, -heights * own, heights * own, **look)  # type: ignore[arg-type]
            axes.fill_between(edges, 1.15, 1.15 + 0.25 * own, **look)  # type: ignore[arg-type]
            length = f"{seconds:.1f} s" if end - start < 60 else time_axes.clock(seconds, end - start >= 3600)
            legend.append(Patch(color=LABELS[label].colour, label=f"{label} {length}"))
    axes.legend(
        handles=legend,
        ncols=len(legend),
        loc="lower left",
        bbox_to_anchor=(0, 1),
        frameon=False,
        fontsize=9.5,
        handlelength=1,
        borderpad=0,
    )
