"""The SGRU paper's input: 38 MFCCs and F0, every 10 ms."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from voxtally.audio.chunks import SAMPLE_RATE
from voxtally.features.f0 import REACH, best_periods, choose_voiced, log_f0
from voxtally.features.frontend import mel_filters

FRAME = 410
HOP = 160
FFT_SIZE = 512
MEL_BANDS = 40
MEL_RANGE_HZ = (20.0, 7600.0)
PRE_EMPHASIS = 0.97
FLOOR = 1e-10
MFCC_COUNT = 38

# The paper does not say which 38. `deltas` is the usual 39 less the static energy, and `static` is c1 to c38.
_MOVING = [*(f"c{order}" for order in range(1, 13)), "energy"]
LAYOUTS = {
    "deltas": (*_MOVING[:-1], *(f"d_{name}" for name in _MOVING), *(f"dd_{name}" for name in _MOVING)),
    "static": tuple(f"c{order}" for order in range(1, MFCC_COUNT + 1)),
}
_SPAN = 1 + FRAME + REACH  # A frame, the sample before it for pre-emphasis, and the pitch tracker's reach.
_FRAMES_IN_CACHE = 128
_PART_FRAMES = 6000
_CONTEXT_FRAMES = 300  # On each side of a part, for the slopes and the voicing decision.


@dataclass(frozen=True, slots=True, eq=False)
class MfccFrames:
    """A row for each 25.6 ms frame. Frames start every 10 ms, and only whole ones count."""

    mfcc: np.ndarray  # (frames, 38)
    f0: np.ndarray  # Hz, or NaN where unvoiced.
    names: tuple[str, ...]
    start: float = 0.0

    @property
    def times(self) -> np.ndarray:
        """The centre of each frame, in seconds."""
        return self.start + (np.arange(len(self.f0)) * HOP + FRAME / 2) / SAMPLE_RATE

    @property
    def inputs(self) -> np.ndarray:
        """The MFCCs with log F0 as column 39."""
        return np.column_stack([self.mfcc, log_f0(self.f0)]).astype(np.float32)


def mfcc_frames(blocks: Iterable[np.ndarray], layout: str = "deltas", start: float = 0.0) -> MfccFrames:
    """The frames of 16 kHz mono samples that arrive in blocks, and begin at `start` seconds."""
    parts = list(iter_mfcc_frames(blocks, layout))
    mfcc = np.concatenate([np.zeros((0, MFCC_COUNT), np.float32), *(part.mfcc for part in parts)])
    return MfccFrames(
        mfcc, np.concatenate([np.zeros(0, np.float32), *(part.f0 for part in parts)]), LAYOUTS[layout], start
    )


def iter_mfcc_frames(blocks: Iterable[np.ndarray], layout: str = "deltas", start: float = 0.0) -> Iterator[MfccFrames]:
    """The same frames, a minute at a time."""
    if layout not in LAYOUTS:
        raise ValueError(f"layout must be one of {', '.join(LAYOUTS)}, not {layout!r}.")
    orders = MFCC_COUNT if layout == "static" else len(_MOVING) - 1
    pending: list[np.ndarray] = []
    count = context = done = 0

    def finish(rows: np.ndarray, own: slice) -> MfccFrames:
        static, periods = np.hsplit(rows, [orders + 1])
        mfcc = static[:, :-1]
        if layout == "deltas":
            slope = _delta(static)
            mfcc = np.hstack([mfcc, slope, _delta(slope)])
        return MfccFrames(mfcc[own], choose_voiced(periods)[own], LAYOUTS[layout], start + done * HOP / SAMPLE_RATE)

    for spans in _iter_spans(blocks):
        pending.append(np.hstack([_cepstra(spans, orders), best_periods(spans[:, 1:])], dtype=np.float32))
        count += len(spans)
        if count >= (end := context + _PART_FRAMES) + _CONTEXT_FRAMES:
            rows = np.concatenate(pending)
            yield finish(rows[: end + _CONTEXT_FRAMES], slice(context, end))
            pending, context, done = [rows[end - _CONTEXT_FRAMES :]], _CONTEXT_FRAMES, done + _PART_FRAMES
            count = len(pending[0])
    if count:
        yield finish(np.concatenate(pending), slice(context, None))


def _iter_spans(blocks: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
    def padded() -> Iterator[np.ndarray]:
        yield from blocks
        yield np.zeros(REACH, np.float32)

    pending = np.zeros(1, np.float32)
    for block in padded():
        pending = np.concatenate([pending, block], dtype=np.float32)
        if len(pending) >= _SPAN:
            spans = sliding_window_view(pending, _SPAN)[::HOP]
            yield from np.split(spans, range(_FRAMES_IN_CACHE, len(spans), _FRAMES_IN_CACHE))
            pending = pending[len(spans) * HOP :]


@cache
def _transforms() -> tuple[np.ndarray, ...]:
    """The window, the mel filters, and the orthonormal DCT-II from c1 on."""
    filters = mel_filters(np.fft.rfftfreq(FFT_SIZE, 1 / SAMPLE_RATE), MEL_BANDS, *MEL_RANGE_HZ)
    angles = np.pi / MEL_BANDS * np.outer(np.arange(MEL_BANDS) + 0.5, np.arange(1, MFCC_COUNT + 1))
    parts = (np.hamming(FRAME), filters * FFT_SIZE, np.sqrt(2 / MEL_BANDS) * np.cos(angles))
    return tuple(part.astype(np.float32) for part in parts)


def _cepstra(spans: np.ndarray, orders: int) -> np.ndarray:
    """c1 to c`orders`, then the log energy of the windowed frame."""
    window, filters, cosines = _transforms()
    frames = (spans[:, 1 : FRAME + 1] - np.float32(PRE_EMPHASIS) * spans[:, :FRAME]) * window
    # Only a normalised FFT stays in float32; the filters undo its scale.
    power = np.square(np.abs(np.fft.rfft(frames, FFT_SIZE, norm="ortho")))
    log_energy = np.log(np.maximum(np.einsum("fs,fs->f", frames, frames), FLOOR))
    return np.column_stack([np.log(np.maximum(power @ filters, FLOOR)) @ cosines[:, :orders], log_energy])


def _delta(values: np.ndarray) -> np.ndarray:
    """The slope over two frames each way, with the edges repeated."""
    padded = np.pad(values, ((2, 2), (0, 0)), "edge")
    return (padded[3:-1] - padded[1:-3] + 2 * (padded[4:] - padded[:-4])) / 10
