"""Change a voice's pitch and tempo while keeping its formants: find its glottal cycles, and overlap-add them."""

from functools import cache

import numpy as np
from scipy.ndimage import median_filter

from voxtally.audio.chunks import SAMPLE_RATE
from voxtally.features.frontend import HOP, clip_features, frame_power
from voxtally.features.pitch import median_pitch, track_pitch

_EDGE = 2 * HOP
CONTOUR_HOP = 160
_UNVOICED_HALF_WIDTH = 64


@cache
def _taper(half_width: int) -> np.ndarray:
    return np.hanning(2 * half_width + 1)[:-1].astype(np.float32)


def pitch_contour(centres: np.ndarray, lengths: np.ndarray, sample_count: int) -> np.ndarray:
    """Pitch in Hz every CONTOUR_HOP samples, 0 where no cycle is near."""
    times = np.arange(0, sample_count, CONTOUR_HOP)
    nearest = _nearest(centres, times)
    return np.where(np.abs(centres[nearest] - times) <= lengths[nearest], SAMPLE_RATE / lengths[nearest], 0)


def _nearest(centres: np.ndarray, times: np.ndarray) -> np.ndarray:
    return np.searchsorted((centres[1:] + centres[:-1]) / 2, times)


def overlap_add(
    samples: np.ndarray,
    centres: np.ndarray,
    lengths: np.ndarray,
    source_times: np.ndarray,
    pitch: np.ndarray,
    cycles_per_grain: float = 2.0,
) -> np.ndarray:
    """Resynthesise. Every CONTOUR_HOP of the result has its source time (in samples) and its pitch.

    A pitch of 0 copies the source. Grains span the source's two cycles, but at most
    `cycles_per_grain` of the new ones.
    """
    grid = np.arange(len(pitch)) * CONTOUR_HOP
    rates = np.where(pitch > 0, pitch / SAMPLE_RATE, 1 / _UNVOICED_HALF_WIDTH)
    phase = np.concatenate([[0], np.cumsum(rates[:-1] * CONTOUR_HOP)])
    targets = np.rint(np.interp(np.arange(int(phase[-1])), phase, grid)).astype(int)
    step = np.minimum(targets // CONTOUR_HOP, len(pitch) - 1)
    wanted = np.rint(np.interp(targets, grid, source_times)).astype(int)
    cycle = _nearest(centres, wanted)
    voiced = pitch[step] > 0
    sources = np.where(voiced, centres[cycle], wanted)
    widest = np.minimum(lengths[cycle], cycles_per_grain / 2 / rates[step])
    widths = np.where(voiced, widest, _UNVOICED_HALF_WIDTH).astype(int)

    margin = int(widths.max(initial=0)) + CONTOUR_HOP
    padded = np.pad(samples, margin)
    result = np.zeros(len(pitch) * CONTOUR_HOP + 2 * margin, np.float32)
    sources = np.clip(sources, 0, len(samples))
    grains = zip((targets + margin).tolist(), (sources + margin).tolist(), widths.tolist(), strict=True)
    for target, source, width in grains:
        result[target - width : target + width] += padded[source - width : source + width] * _taper(width)
    return result[margin:-margin]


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
