"""A take of one's own voice: the verdict on it, and measures that go on moving where a probability stands still."""

import math
from dataclasses import dataclass

import numpy as np

from voxtally.analysis.overview import pitch_curve, score_curve
from voxtally.analysis.pipeline import Pipeline
from voxtally.analysis.verdicts import Evidence, iter_clip_voices
from voxtally.audio.reader import Audio, read_audio
from voxtally.features.resonance import resonance
from voxtally.models.base import STEP_SECONDS, Model
from voxtally.options import CLIP_CONFIDENCE, Options
from voxtally.results import Clip

LONGEST_TAKE = 300.0  # Seconds. A take is held in memory.
# Of the men and the women in the training speech. benchmarks/takes.py measures them.
TYPICAL_PITCH_HZ = (130, 210)
TYPICAL_RESONANCE_HZ = (1550, 1750)
# Pitch sets those groups twice as many standard deviations apart as resonance, so a discriminant weighs it fourfold.
_PITCH_WEIGHT = 0.8
_INSTANTS = (np.arange(4) + 0.5) / 4 * STEP_SECONDS  # Within a frame, at which the formants are measured.


@dataclass(frozen=True, slots=True, eq=False)
class Take:
    clip: Clip
    is_sung: bool
    level: float | None  # Of the louder part of the voice, in decibels relative to full scale.
    resonance: float | None  # Hz.
    position: float | None
    score: np.ndarray  # As in `Overview`.
    pitch: np.ndarray


def judge_take(model: Model, audio: Audio) -> Take:
    """Speech is judged as `classify` would, and singing as it would with `singing=True`."""
    samples = read_audio(audio)
    speech, song = (Pipeline(model, Options(confidence=CLIP_CONFIDENCE, singing=singing)) for singing in (False, True))
    frames = speech.join(speech.iter_frames(speech.windows([samples], is_clip=True)))
    spoken, sounded = (list(iter_clip_voices(pipeline, [frames])) for pipeline in (speech, song))
    is_sung = sum(one.weight.sum() for one in sounded) > 2 * sum(one.weight.sum() for one in spoken)
    pipeline, voices = (song, sounded) if is_sung else (speech, spoken)
    clip = sum(map(Evidence.of, voices), Evidence()).verdict(pipeline, audio.duration, audio.damaged_seconds)

    weight = np.concatenate([np.zeros(0), *(one.weight for one in voices)])
    level = round(float(np.percentile(frames.level[weight > 0], 90)), 1) if weight.any() else None
    pitch = pitch_curve(frames, weight)
    height = resonance(samples, (frames.times[pitch > 0, None] + _INSTANTS).ravel())
    place = round(position(clip.median_f0, height), 1) if clip.median_f0 and height else None
    return Take(clip, bool(is_sung), level, height and round(height), place, score_curve(model, frames, weight), pitch)


def position(pitch_hz: float, resonance_hz: float) -> float:
    """Pitch and resonance on one open scale, with a typical man's voice at 25 and a typical woman's at 75."""
    pitch, height = _between(pitch_hz, *TYPICAL_PITCH_HZ), _between(resonance_hz, *TYPICAL_RESONANCE_HZ)
    return 25 + 50 * (_PITCH_WEIGHT * pitch + (1 - _PITCH_WEIGHT) * height)


def _between(hz: float, low: float, high: float) -> float:
    return math.log(hz / low) / math.log(high / low)
