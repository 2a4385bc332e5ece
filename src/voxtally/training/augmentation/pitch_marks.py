"""Find the glottal cycles of a voice, so that its pitch can be changed later."""

import numpy as np
from scipy.ndimage import median_filter

from voxtally.features.frontend import HOP, SAMPLE_RATE, clip_features, frame_power
from voxtally.features.pitch import median_pitch, track_pitch

_EDGE = 2 * HOP


def find_cycles(samples: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The centre and the length, in samples, of every voiced cycle."""
    features = clip_features(samples)
    power = frame_power(features)
    loud = power > power.max() * 1e-3
    usual = median_pitch(track_pitch(features[loud]))
    pitch = median_filter(np.nan_to_num(track_pitch(features, usual)) * loud, 3)
    edges = np.flatnonzero(np.diff(pitch > 0, prepend=False, append=False)).reshape(-1, 2)
    strength = np.abs(samples)
    strength[:_EDGE] = strength[-_EDGE:] = 0  # No cycle can be followed from there.
    cycles: list[tuple[int, int]] = []
    for first, last in edges:
        periods = np.rint(SAMPLE_RATE / pitch[first:last]).astype(int).tolist()
        run = strength[first * HOP : last * HOP]
        for direction in (-1, 1):
            cycles += _follow(samples, first * HOP, periods, first * HOP + int(run.argmax()), direction)
    centres, lengths = np.array(sorted(dict(cycles).items()), np.int32).reshape(-1, 2).T
    return centres, lengths


def _follow(
    samples: np.ndarray, run_start: int, periods: list[int], mark: int, direction: int
) -> list[tuple[int, int]]:
    """Step from `mark` to the most alike neighbouring cycle until the voiced run ends."""
    cycles = []
    while -HOP // 2 <= mark - run_start < len(periods) * HOP + HOP // 2:
        period = periods[min(max((mark - run_start) // HOP, 0), len(periods) - 1)]
        if not 2 * period <= mark < len(samples) - 2 * period:
            break
        half, slack = period // 2, period // 6
        guess = mark + direction * period
        around = samples[guess - slack - half : guess + slack + half]
        following = guess - slack + int(np.correlate(around, samples[mark - half : mark + half]).argmax())
        cycles.append((mark, abs(following - mark)))
        mark = following
    return cycles
