"""Cut a stream of samples into the windows that a model judges."""

from collections.abc import Iterable, Iterator
from itertools import pairwise

import numpy as np

from voxtally.features.frontend import MARGIN, frame_features
from voxtally.models.base import STEP_SAMPLES, WINDOW_STEPS, Window


def iter_windows(blocks: Iterable[np.ndarray], steps: int = WINDOW_STEPS) -> Iterator[Window]:
    """Windows of `steps` steps. The last two share what is left, so that neither is very short."""
    size = steps * STEP_SAMPLES
    pending: list[np.ndarray] = []  # Begins with the margin before the next window.
    count = 0
    for block in blocks:
        if not len(block):
            continue
        if not pending:
            pending.append(np.full(MARGIN, block[0]))  # Zeros would make a click of any DC offset.
        pending.append(block)
        count += len(block)
        if count > 2 * size:
            samples = np.concatenate(pending)
            while count > 2 * size:
                yield Window(samples[MARGIN : MARGIN + size], frame_features(samples[: size + 2 * MARGIN]))
                samples, count = samples[size:], count - size
            pending = [samples]
    if count:
        samples = np.concatenate([*pending, np.full(-count % STEP_SAMPLES + MARGIN, pending[-1][-1])])
        end = len(samples) - 2 * MARGIN
        cuts = (0, end) if end <= size else (0, end // STEP_SAMPLES // 2 * STEP_SAMPLES, end)
        for first, last in pairwise(cuts):
            own = samples[MARGIN + first : MARGIN + min(last, count)]
            yield Window(own, frame_features(samples[first : last + 2 * MARGIN]))


def split_window(window: Window, most_steps: int) -> list[Window]:
    """Equal parts of at most that many steps."""
    parts = np.array_split(np.arange(window.steps), -(-window.steps // most_steps))
    return [window[steps[0] : steps[-1] + 1] for steps in parts]
