"""How a voice sounds: from frames to one verdict."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import zip_longest

import numpy as np

from voxtally.analysis.frames import Frames
from voxtally.analysis.pipeline import Pipeline
from voxtally.analysis.smoothing import Voices
from voxtally.audio.reader import Audio
from voxtally.errors import AudioError
from voxtally.features.pitch import median_pitch
from voxtally.models.base import STEP_SECONDS, Model
from voxtally.models.declarations import sigmoid
from voxtally.results import SEGMENT_LABELS, Clip

_CLEAR_PROBABILITY = float(sigmoid(2.5))  # A run this sure counts towards `mixed`,
_MIXED_SECONDS = 1.0  # when the lesser gender has this much of them,
_MIXED_SHARE = 0.05  # and this share.
_MIXED_SHARE_OF_SPEAKER = 0.2  # Marked turns spill into their neighbours'.
_SHORT_CLIP_FRAMES = 250
_TRUST_IN_DOUBTFUL = 0.2


@dataclass(slots=True)
class Evidence:
    """What has been heard of one voice. Sums, so that parts of any recordings pool with `+`."""

    weighted_logits: tuple[float, ...] = ()  # For each kind of voice that the model knows.
    weight: float = 0.0
    speech_frames: int = 0
    clearly_female_frames: int = 0
    clearly_male_frames: int = 0
    pitches: list[np.ndarray] = field(default_factory=list)
    doubtful_weight: float = 0.0  # The part of `weight` that may be no voice at all.

    @classmethod
    def of(cls, voices: Voices) -> "Evidence":
        pitch = voices.frames.pitch[voices.weight > 0.5]
        clear = np.bincount(voices.speech_codes(_CLEAR_PROBABILITY), minlength=len(SEGMENT_LABELS))
        return cls(
            tuple(float(row @ voices.weight) for row in voices.frames.voice_logits),
            float(voices.weight.sum()),
            int(np.count_nonzero(voices.is_speech)),
            int(clear[SEGMENT_LABELS.index("female")]),
            int(clear[SEGMENT_LABELS.index("male")]),
            [pitch[~np.isnan(pitch)]],
            float(voices.weight.sum()) * voices.are_doubtful,
        )

    def __add__(self, other: "Evidence") -> "Evidence":
        logits = tuple(map(sum, zip_longest(self.weighted_logits, other.weighted_logits, fillvalue=0.0)))
        return Evidence(logits, *(getattr(self, name) + getattr(other, name) for name in self.__slots__[1:]))

    def logits(self, model: Model) -> dict[str, float]:
        """The calibrated log odds of each kind of voice."""
        return {
            name: model.calibration[name](total / self.weight, self.weight * STEP_SECONDS)
            for name, total in zip(model.classes.voices, self.weighted_logits, strict=True)
        }

    def verdict(
        self, pipeline: Pipeline, duration: float, damaged_seconds: float = 0.0, *, of_speaker: bool = False
    ) -> Clip:
        duration, damaged_seconds = int(duration * 1000 + 1e-6) / 1000, round(damaged_seconds, 3)
        if not self.weight:
            return Clip("no_speech", None, 0.0, duration, None, damaged_seconds)
        logits = self.logits(pipeline.model)
        is_doubtful = self.doubtful_weight > self.weight / 2
        probability = float(sigmoid(logits.pop("female")))
        probability = round(0.5 + (probability - 0.5) * (_TRUST_IN_DOUBTFUL if is_doubtful else 1), 4)
        lesser = min(self.clearly_female_frames, self.clearly_male_frames)
        mixed_share = _MIXED_SHARE_OF_SPEAKER if of_speaker else _MIXED_SHARE
        label = "female" if probability >= 0.5 else "male"
        if is_doubtful:
            label = "unsure"
        elif lesser >= max(_MIXED_SECONDS / STEP_SECONDS, mixed_share * self.speech_frames):
            label = "mixed"
        elif max(logits.values(), default=0) > 0:
            label = max(logits, key=logits.__getitem__)
        elif max(probability, 1 - probability) < pipeline.options.confidence:
            label = "unsure"
        speech_seconds = min(round(self.speech_frames * STEP_SECONDS, 3), duration)
        pitch = median_pitch(np.concatenate([[], *self.pitches]))
        return Clip(label, probability, speech_seconds, duration, pitch and round(pitch, 1), damaged_seconds)


@dataclass(frozen=True, slots=True)
class Verdict:
    clip: Clip
    evidence: Evidence


def iter_clip_voices(pipeline: Pipeline, parts: Iterable[Frames]) -> Iterator[Voices]:
    """The voices that a clip's verdict rests on, each frame once."""
    for voices, final in pipeline.iter_voices(parts):
        if len(voices.frames) <= _SHORT_CLIP_FRAMES and not voices.weight.any():
            # A short clip has little evidence to prove a voice with. But it may be a snore, so it gets no gender.
            voices = replace(pipeline.voices(voices.frames, lenient=True), are_doubtful=True)
        yield voices[final]


def gather_evidence(pipeline: Pipeline, parts: Iterable[Frames]) -> Evidence:
    return sum(map(Evidence.of, iter_clip_voices(pipeline, parts)), Evidence())


def iter_verdicts(pipeline: Pipeline, audios: Iterable[Audio]) -> Iterator[Verdict | AudioError]:
    """Lazily and in order, each one's verdict and what it rests on, or its error."""

    def answer(parts: Iterable[Frames], audio: Audio) -> Verdict:
        evidence = gather_evidence(pipeline, parts)
        return Verdict(evidence.verdict(pipeline, audio.duration, audio.damaged_seconds), evidence)

    return pipeline.answer_each(audios, answer, are_clips=True)
