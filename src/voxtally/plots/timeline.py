"""A recording's timeline over its waveform, with the probability and the pitch."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from voxtally.analysis.overview import Overview, overview
from voxtally.analysis.smoothing import Smoothing
from voxtally.audio.reader import Audio, Progress, Source
from voxtally.defaults import MIN_PAUSE, MIN_SEGMENT, SEGMENT_CONFIDENCE
from voxtally.models.base import STEP_SECONDS
from voxtally.models.loading import ModelChoice, load_model
from voxtally.plots import time_axes
from voxtally.plots.style import COLOURS, new_figure, picture_format, save_figure, tidy
from voxtally.results import SEGMENT_LABELS
from voxtally.storage.outputs import StrPath, refuse_overwrite


def plot(
    source: Source,
    output: StrPath | None = None,
    *,
    sample_rate: float | None = None,
    model: ModelChoice = None,
    confidence: float = SEGMENT_CONFIDENCE,
    min_segment: float = MIN_SEGMENT,
    min_pause: float = MIN_PAUSE,
    start: float = 0.0,
    end: float | None = None,
    track: int = 0,
    progress: Progress | None = None,
) -> Figure:
    """Draw what `segment` finds, and write it to `output` (.png, .svg or .pdf) if that is given."""
    audio = Audio(source, sample_rate, start, end, track, progress)
    if output is not None:
        picture_format(output)
        refuse_overwrite(output, [audio.name])
    figure = draw_timeline(overview(audio, load_model(model), Smoothing(min_segment, min_pause, confidence)), audio)
    if output is not None:
        save_figure(figure, output)
    return figure


def draw_timeline(view: Overview, audio: Audio) -> Figure:
    timeline, start, end = view.timeline, audio.start, audio.start + audio.duration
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
            look = {"step": "post", "color": COLOURS[label], "linewidth": 0}
            axes.fill_between(edges, -heights * own, heights * own, **look)  # type: ignore[arg-type]
            axes.fill_between(edges, 1.15, 1.15 + 0.25 * own, **look)  # type: ignore[arg-type]
            length = f"{seconds:.1f} s" if end - start < 60 else time_axes.clock(seconds, end - start >= 3600)
            legend.append(Patch(color=COLOURS[label], label=f"{label} {length}"))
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
