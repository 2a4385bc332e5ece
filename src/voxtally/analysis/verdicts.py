"""How a voice sounds: from frames to one verdict."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import numpy as np

from voxtally.analysis.frames import Frames, sigmoid
from voxtally.analysis.smoothing import Smoothing, Voices, find_voices, iter_voices
from voxtally.analysis.together import hear_together
from voxtally.audio import Audio
from voxtally.errors import AudioError
from voxtally.features.pitch import median_pitch
from voxtally.models.base import STEP_SECONDS, Model
from voxtally.results import Clip, ClipLabel

_CLEAR_LOGIT = 2.5  # A turn this sure counts towards `mixed`,
_MIXED_SECONDS = 1.0  # when the lesser gender has this much of them,
_MIXED_SHARE = 0.05  # and this share.
_SHORT_CLIP_FRAMES = 250


@dataclass(slots=True)
class Evidence:
    """What has been heard of one voice. Sums, so that parts of any recordings pool with `+`."""

    weighted_logits: float = 0.0
    weight: float = 0.0
    speech_frames: int = 0
    clearly_female_frames: int = 0
    clearly_male_frames: int = 0
    pitches: list[np.ndarray] = field(default_factory=list)

    @classmethod
    def of(cls, voices: Voices) -> "Evidence":
        pitch = voices.frames.pitch[voices.weight > 0.5]
        return cls(
            float(voices.frames.female_logit @ voices.weight),
            float(voices.weight.sum()),
            int(np.count_nonzero(voices.is_speech)),
            int(np.count_nonzero(voices.turn_logit > _CLEAR_LOGIT)),
            int(np.count_nonzero(voices.turn_logit < -_CLEAR_LOGIT)),
            [pitch[~np.isnan(pitch)]],
        )

    def __add__(self, other: "Evidence") -> "Evidence":
        return Evidence(*(getattr(self, name) + getattr(other, name) for name in self.__slots__))

    def verdict(self, model: Model, confidence: float, duration: float, damaged_seconds: float = 0.0) -> Clip:
        duration, damaged_seconds = int(duration * 1000 + 1e-6) / 1000, round(damaged_seconds, 3)
        if not self.weight:
            return Clip("no_speech", None, 0.0, duration, None, damaged_seconds)
        logit = model.calibrate(self.weighted_logits / self.weight, self.weight * STEP_SECONDS)
        probability = round(float(sigmoid(logit)), 4)
        lesser = min(self.clearly_female_frames, self.clearly_male_frames)
        label: ClipLabel = "female" if probability >= 0.5 else "male"
        if lesser >= max(_MIXED_SECONDS / STEP_SECONDS, _MIXED_SHARE * self.speech_frames):
            label = "mixed"
        elif max(probability, 1 - probability) < confidence:
            label = "unsure"
        speech_seconds = min(round(self.speech_frames * STEP_SECONDS, 3), duration)
        pitch = median_pitch(np.concatenate([[], *self.pitches]))
        return Clip(label, probability, speech_seconds, duration, pitch and round(pitch, 1), damaged_seconds)


def iter_clip_voices(parts: Iterable[Frames], model: Model, smoothing: Smoothing) -> Iterator[Voices]:
    """The voices that a clip's verdict rests on, each frame once."""
    for voices, final in iter_voices(parts, model, smoothing):
        if len(voices.frames) <= _SHORT_CLIP_FRAMES and not voices.weight.any():
            # A short clip is sent because it holds a voice, and has little evidence to prove that with.
            voices = find_voices(voices.frames, model, smoothing.lenient())
        yield voices[final]


def gather_evidence(parts: Iterable[Frames], model: Model, smoothing: Smoothing) -> Evidence:
    return sum(map(Evidence.of, iter_clip_voices(parts, model, smoothing)), Evidence())


def classify_audio(audios: Iterable[Audio], model: Model, smoothing: Smoothing) -> Iterator[Clip | AudioError]:
    """Lazily and in order, each one's verdict or its error."""
    for heard in iter_evidence(audios, model, smoothing):
        if isinstance(heard, AudioError):
            yield heard
        else:
            audio, evidence = heard
            yield evidence.verdict(model, smoothing.confidence, audio.duration, audio.damaged_seconds)


def iter_evidence(
    audios: Iterable[Audio], model: Model, smoothing: Smoothing
) -> Iterator[tuple[Audio, Evidence] | AudioError]:
    """Lazily and in order, what is heard in each. Short clips share a pass through the model."""

    def read(parts: Iterable[Frames], audio: Audio) -> tuple[Audio, Evidence]:
        return audio, gather_evidence(parts, model, smoothing)

    return hear_together(audios, model, model.clip_window_steps, read)
