"""What led to a verdict: a tree's path, or a network's evidence over time beside the pitch."""

import numpy as np
from matplotlib.figure import Figure

from voxtally.analysis.explanations import Explanation
from voxtally.models.base import STEP_SECONDS
from voxtally.models.tree import TreeModel
from voxtally.plots import time_axes
from voxtally.plots.style import new_figure, tidy
from voxtally.plots.tree import draw_tree


def draw_explanation(explanation: Explanation) -> Figure:
    """For a tree and a long clip, the path is that of the first 20 s that it could judge."""
    title = f"{explanation.name}: {explanation.summary}"
    path = next((path for path in explanation.paths if path.questions), None)
    if path and isinstance(explanation.model, TreeModel):
        return draw_tree(explanation.model.tree, title, path.questions)
    frames, weight = explanation.frames, explanation.weight
    end = frames.start + explanation.verdict.duration
    figure = new_figure(11, 4.4, title)
    evidence, pitch = figure.subplots(2, sharex=True, height_ratios=(3, 2))
    starts = time_axes.column_starts(len(frames))
    logits = time_axes.column_means(frames.female_logit * weight, weight > 0, starts)
    time_axes.draw_two_sided(evidence, np.append(frames.times[starts], end), logits, 0.0)
    reach = 1.1 * np.nan_to_num(np.abs(logits)).max(initial=1)
    tidy(evidence, ylabel="Evidence (log odds)\n\N{LEFTWARDS ARROW} male    female \N{RIGHTWARDS ARROW}").set_ylim(
        -reach, reach
    )
    time_axes.draw_pitch(pitch, frames.times + STEP_SECONDS / 2, np.where(weight > 0.5, frames.pitch, np.nan))
    time_axes.label_time(pitch, frames.start, end)
    return figure
