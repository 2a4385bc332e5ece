"""Follow live audio, by judging its last few seconds again at each update."""

from dataclasses import dataclass

import numpy as np

from voxtally.analysis.frames import Frames
from voxtally.analysis.pipeline import Pipeline
from voxtally.analysis.smoothing import label_frames, label_speech
from voxtally.analysis.verdicts import Evidence
from voxtally.audio.pcm import LiveAudio, Samples
from voxtally.features.frontend import FEATURE_COUNT, MARGIN, frame_features
from voxtally.features.pitch import median_pitch
from voxtally.models.base import STEP_SAMPLES, STEP_SECONDS, Window
from voxtally.models.declarations import sigmoid
from voxtally.models.loading import ModelChoice, load_model
from voxtally.options import Options
from voxtally.results import SEGMENT_LABELS, SPEECH_LABELS, female_share

_UPDATE_STEPS = 4
_CONTEXT_STEPS = 64
_VOICE_STEPS = 16  # Heard apart for the label, since the network is slow to forget an earlier speaker.
_CLEAR_CHANGE = 1.0  # Log odds.
_UNSETTLED_STEPS = 12  # A frame joins the tally once this much has been heard after it.
_RECENT_STEPS = 8  # Pitch is read off this many, and a pause that is shorter keeps the speaker's label.


@dataclass(frozen=True, slots=True)
class Update:
    """What is being heard now, and the tally so far."""

    time: float  # Seconds since the stream began.
    label: str
    female_probability: float | None  # None when there is no speech to judge.
    pitch: float | None  # Hz.
    level: float  # Decibels relative to full scale.
    seconds: dict[str, float]  # Half a second behind `time`, and in a pause up to `min_pause` more.
    female_share: float | None


class Stream:
    """Push samples, and get an update for every 0.16 s of them. Use one stream from one thread at a time.

    Args:
        sample_rate: The rate of the samples, in Hz.
        channels: How many channels they have.
        encoding: What pushed bytes hold: `s16le`, `s32le`, `f32le` or `u8`.
        model: A shipped model's name, a model file, or the result of `load_model`. `accurate` is too slow for live
            audio, so `default` stands in for it; `Stream.model` is the one in use.
        confidence: Below this probability, the label is `unsure`.
        min_pause: In the tally, a pause of fewer seconds belongs to the speech around it.
    """

    def __init__(
        self,
        sample_rate: float,
        *,
        channels: int = 1,
        encoding: str = "s16le",
        model: ModelChoice = None,
        confidence: float = Options.confidence,
        min_pause: float = Options.min_pause,
    ) -> None:
        self._audio = LiveAudio(sample_rate, channels, encoding)
        chosen = load_model(model)
        self.model = chosen if chosen.suits_live_audio else load_model(chosen.first_pass)
        self._tally = _Tally(Options(min_pause=min_pause).min_pause)
        self._pipeline = Pipeline(self.model, Options(min_pause=0, confidence=confidence))
        self._pending = np.zeros(0, np.float32)  # Begins with the margin before the next step.
        self._window = Window(self._pending, np.zeros((0, FEATURE_COUNT), np.float32))
        self._steps = 0
        self._logits: np.ndarray | None = None
        self._finished = False

    def push(self, samples: Samples) -> list[Update]:
        """Add an array of integers or floats, flat or shaped (time, channels), or the bytes of raw PCM."""
        if self._finished:
            raise ValueError("This stream has finished. Make a new one.")
        return [update for block in self._audio.push(samples) for update in self._add(block)]

    def finish(self) -> list[Update]:
        """End the stream. The last update's tally covers all that was pushed; there is none if nothing was."""
        if self._finished:
            return []
        self._finished = True
        updates = self._add(self._audio.flush())
        if len(self._pending):
            steps = -(-(len(self._pending) - MARGIN) // STEP_SAMPLES)
            missing = steps * STEP_SAMPLES + 2 * MARGIN - len(self._pending)
            self._pending = np.pad(self._pending, (0, missing), mode="edge")
            self._advance(steps)
            updates.append(self._judge(self._audio.seconds, unsettled=0))
        return updates

    def _add(self, block: np.ndarray) -> list[Update]:
        if len(block) and not len(self._pending):
            self._pending = np.full(MARGIN, block[0])  # Zeros would make a click of any DC offset.
        self._pending = np.concatenate([self._pending, block])
        updates = []
        while len(self._pending) >= _UPDATE_STEPS * STEP_SAMPLES + 2 * MARGIN:
            self._advance(_UPDATE_STEPS)
            updates.append(self._judge(self._steps * STEP_SECONDS, _UNSETTLED_STEPS))
        return updates

    def _advance(self, steps: int) -> None:
        count = steps * STEP_SAMPLES
        samples = np.concatenate([self._window.samples, self._pending[MARGIN : MARGIN + count]])
        features = np.concatenate([self._window.features, frame_features(self._pending[: count + 2 * MARGIN])])
        self._window = Window(samples, features)[-_CONTEXT_STEPS:]
        self._pending = self._pending[count:]
        self._steps += steps

    def _judge(self, time: float, unsettled: int) -> Update:
        pipeline = self._pipeline
        frames, latest = pipeline.predict([self._window, self._window[-_VOICE_STEPS:]])
        voices = pipeline.voices(frames)
        labels = label_frames(voices, pipeline.options.confidence)
        self._tally.add(labels[len(labels) - (self._steps - self._tally.steps) : -unsettled or None].tolist())
        if not unsettled:
            self._tally.finish(self._steps - time / STEP_SECONDS)  # The last step reaches past the audio.

        recent = voices[-_RECENT_STEPS:]
        label, probability = labels[-1], None
        self._logits = self._voice_logits(latest, voices.weight[-_VOICE_STEPS:]) if recent.is_speech.any() else None
        if self._logits is not None:
            label = int(label_speech(self._logits, frames.classes.voices, pipeline.options.confidence))
            probability = round(float(sigmoid(self._logits[0])), 4)
        pitch, seconds = median_pitch(recent.frames.pitch[recent.weight > 0.5]), self._tally.seconds
        return Update(
            round(time, 3),
            SEGMENT_LABELS[label],
            probability,
            pitch and round(pitch, 1),
            round(float(frames.level[-_UPDATE_STEPS:].max()), 1),
            seconds,
            female_share(seconds),
        )

    def _voice_logits(self, latest: Frames, weight: np.ndarray) -> np.ndarray:
        """Averaged with the last update's, so that a meter is steady, unless the voice has clearly changed."""
        totals = tuple((latest.voice_logits @ weight).tolist())
        logits = np.array([*Evidence(totals, float(weight.sum()) + 1e-6).logits(self.model).values()])
        if self._logits is None:
            return logits
        has_changed = (logits * self._logits < 0) & (np.abs(logits) > _CLEAR_CHANGE)
        return np.where(has_changed, logits, (logits + self._logits) / 2)


class _Tally:
    """Counts steps by label. A pause waits until it is known whether speech goes on after it."""

    def __init__(self, min_pause: float) -> None:
        self.steps = 0
        self._longest_pause = min_pause / STEP_SECONDS
        self._counts = np.zeros(len(SEGMENT_LABELS))
        self._pause: list[int] = []
        self._latest: int | None = None  # The label that was counted last.

    @property
    def seconds(self) -> dict[str, float]:
        return dict(zip(SEGMENT_LABELS, (self._counts * STEP_SECONDS).clip(min=0).round(3).tolist(), strict=True))

    def add(self, labels: list[int]) -> None:
        self.steps += len(labels)
        for label in labels:
            before = self._latest
            if before is None or SEGMENT_LABELS[before] not in SPEECH_LABELS:
                self._count([label])
            elif SEGMENT_LABELS[label] in SPEECH_LABELS:
                half = len(self._pause) // 2
                self._count([before] * half + [label] * (len(self._pause) - half + 1))
            else:
                self._pause.append(label)
                if len(self._pause) >= self._longest_pause:
                    self._count(self._pause)

    def finish(self, excess_steps: float) -> None:
        self._count(self._pause)
        self._counts[self._latest] -= excess_steps

    def _count(self, labels: list[int]) -> None:
        for label in labels:
            self._counts[label] += 1
            self._latest = label
        self._pause = []
