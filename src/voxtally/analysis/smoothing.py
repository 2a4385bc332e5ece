"""Turn noisy frames into steady labels: speech or not, then whose voice, then which other sound."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from voxtally.analysis.frames import Frames
from voxtally.analysis.runs import best_path
from voxtally.defaults import LONGEST_MINIMUM, MIN_PAUSE, MIN_SEGMENT, SEGMENT_CONFIDENCE
from voxtally.models.base import STEP_SECONDS, Model
from voxtally.results import SEGMENT_LABELS

FEMALE, MALE, UNSURE, MUSIC, NOISE, SILENCE = range(len(SEGMENT_LABELS))

_TURN_PAUSE = 25  # Frames. After a longer pause, the same gender may be another speaker.
_BACKGROUND_COST = 20.0
_INAUDIBLE_DB = -100.0
_SILENT_DB = -65.0
_SILENT_BELOW_PEAK_DB = 32.0
_PEAK_FRAMES = 125
_CHUNK_FRAMES = 15_000


@dataclass(frozen=True, slots=True)
class Costs:
    """Log odds, to set against evidence summed over frames. recipes/default_model tunes them on held-out speakers."""

    voice_bias: float = 0.5
    voice_change: float = 4.0
    talk_bias: float = 0.5  # Towards speech rather than song.
    talk_change: float = 20.0
    music_distrust: float = 0.5  # How strongly a frame of music says that the voices near it sing.
    short_clip_bias: float = 1.0  # Added to both biases, on a second look at a short clip in which nothing was found.
    turn_change: float = 30.0
    turn_change_in_pause: float = 12.0


@dataclass(frozen=True, slots=True)
class Smoothing:
    """The choices that a user has. Lengths are in seconds."""

    min_segment: float = MIN_SEGMENT
    min_pause: float = MIN_PAUSE
    confidence: float = SEGMENT_CONFIDENCE
    singing: bool = False
    costs: Costs = field(default_factory=Costs)

    def __post_init__(self) -> None:
        if not 0.5 <= self.confidence <= 1:
            raise ValueError(f"confidence must be between 0.5 and 1, not {self.confidence}.")
        for name in ("min_segment", "min_pause"):
            if not 0 <= getattr(self, name) <= LONGEST_MINIMUM:
                raise ValueError(
                    f"{name} must be between 0 and {LONGEST_MINIMUM:g} seconds, not {getattr(self, name)}."
                )

    def lenient(self) -> "Smoothing":
        """For a second look where a voice is expected, and none was found."""
        costs, extra = self.costs, self.costs.short_clip_bias
        biased = replace(costs, voice_bias=costs.voice_bias + extra, talk_bias=costs.talk_bias + extra)
        return replace(self, costs=biased)


@dataclass(frozen=True, slots=True, eq=False)
class Voices:
    """Frames, and what the smoother found in each."""

    frames: Frames
    weight: np.ndarray  # The probability of a voice where one was found, else 0.
    is_speech: np.ndarray  # Short pauses included.
    turn_logit: np.ndarray  # Calibrated log odds of female, pooled over the frame's turn.

    def __getitem__(self, part: slice) -> "Voices":
        return Voices(self.frames[part], self.weight[part], self.is_speech[part], self.turn_logit[part])


def find_voices(frames: Frames, model: Model, smoothing: Smoothing) -> Voices:
    """Find the speech, and the turns within it."""
    costs = smoothing.costs
    voice = frames.speech + frames.song
    evidence = _log_odds(voice) + costs.voice_bias
    evidence[frames.level < _INAUDIBLE_DB] = -costs.voice_change
    heard = best_path(evidence, costs.voice_change)
    if not smoothing.singing:  # Voices start and stop all the time, but rarely go from speech to song.
        talk = heard * voice * (_log_odds(frames.speech / (voice + 1e-9)) + costs.talk_bias)
        talk -= costs.music_distrust * (frames.music - frames.song)
        heard &= best_path(talk, costs.talk_change)
    is_speech, turn_logit = heard.copy(), np.zeros(len(frames), np.float32)
    where = np.flatnonzero(heard)
    if not len(where):
        return Voices(frames, turn_logit, is_speech, turn_logit)

    weight = np.where(heard, voice + 1e-3, 0)
    pauses = np.diff(where, prepend=where[0] - 1) - 1
    weighted = (frames.female_logit * weight)[where]
    female = best_path(weighted, np.where(pauses > 0, costs.turn_change_in_pause, costs.turn_change))
    starts = np.flatnonzero(np.diff(female, prepend=not female[0]) | (pauses > _TURN_PAUSE))
    totals, weights = np.add.reduceat(weighted, starts), np.add.reduceat(weight[where], starts)
    logits = [
        model.calibrate(total / count, count * STEP_SECONDS) for total, count in zip(totals, weights, strict=True)
    ]
    turn_logit[where] = np.repeat(logits, np.diff(starts, append=len(where)))

    for index in np.flatnonzero((pauses > 0) & (pauses * STEP_SECONDS < smoothing.min_pause)):
        before, after = where[index - 1], where[index]
        middle = (before + after + 1) // 2
        is_speech[before:after] = True
        turn_logit[before:middle], turn_logit[middle:after] = turn_logit[before], turn_logit[after]
    return Voices(frames, weight, is_speech, turn_logit)


def label_speech(logit: np.ndarray | float, confidence: float) -> np.ndarray:
    """FEMALE, MALE or UNSURE, for calibrated log odds."""
    is_unsure = np.tanh(np.abs(logit, dtype=float) / 2) < 2 * confidence - 1
    return np.where(is_unsure, UNSURE, np.where(logit >= 0, FEMALE, MALE))


def label_frames(voices: Voices, smoothing: Smoothing) -> np.ndarray:
    """For each frame, an index into SEGMENT_LABELS."""
    frames, rest = voices.frames, ~voices.is_speech
    labels = label_speech(voices.turn_logit, smoothing.confidence)
    if rest.any():
        peaks = np.pad(np.maximum.reduceat(frames.level, np.arange(0, len(frames), _PEAK_FRAMES)), 1, mode="edge")
        nearby_peak = np.maximum.reduce([peaks[:-2], peaks[1:-1], peaks[2:]]).repeat(_PEAK_FRAMES)[: len(frames)]
        quietness = np.maximum(nearby_peak - _SILENT_BELOW_PEAK_DB, _SILENT_DB) - frames.level
        costs = np.where(np.diff(np.flatnonzero(rest), prepend=0) > 1, _BACKGROUND_COST / 10, _BACKGROUND_COST)
        silent = best_path(np.clip(quietness[rest] / 2, -4, 4), costs)
        music = best_path(_log_odds(frames.music / (frames.music + frames.noise + 1e-9))[rest], 2 * costs)
        labels[rest] = np.where(silent, SILENCE, np.where(music, MUSIC, NOISE))
    return labels


def iter_voices(parts: Iterable[Frames], model: Model, smoothing: Smoothing) -> Iterator[tuple[Voices, slice]]:
    """Smooth any length in flat memory. Each result comes with the slice of it that is new and final."""
    context = round(LONGEST_MINIMUM / STEP_SECONDS)
    pending, done = Frames.join([]), 0
    for part in parts:
        pending = Frames.join([pending, part])
        if len(pending) > _CHUNK_FRAMES:
            yield find_voices(pending, model, smoothing), slice(done, len(pending) - context)
            pending, done = pending[-2 * context :], context
    if len(pending):
        yield find_voices(pending, model, smoothing), slice(done, len(pending))


def _log_odds(probability: np.ndarray) -> np.ndarray:
    return np.log((probability + 0.005) / (1.005 - probability))
