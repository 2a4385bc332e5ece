"""Change a voice's pitch and tempo while keeping its formants, by overlap-adding its cycles."""

from functools import cache

import numpy as np

from voxtally.features.frontend import SAMPLE_RATE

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
