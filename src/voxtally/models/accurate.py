"""The model `accurate`: a head of our own on Whisper's encoder, joined with `default` and pyannote's segmentation."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from voxtally.features.frontend import frame_power
from voxtally.models.base import STEP_SAMPLES, Model, Window
from voxtally.models.declarations import sigmoid
from voxtally.models.file import ModelFile
from voxtally.models.loading import load_model
from voxtally.models.network import Layers, own_inputs
from voxtally.models.pretrained import files
from voxtally.models.pretrained.segmentation import WINDOW_STEPS, Segmentation, Speakers
from voxtally.models.pretrained.whisper import Encoder

KIND = "accurate"
_SURELY_NO_VOICE = -6.0  # Log odds. A window that the first pass finds so empty gets no second look.
_QUIET_POWER, _QUIET_STEPS = 0.25, 13  # Against the window's power, as the mean of so many steps.


@dataclass(frozen=True)
class Fusion:
    """Each part's share in the answer, against the head's."""

    first_pass_sounds: float
    first_pass_voices: float
    probe_voices: float
    probe_song: float
    segmentation_for: float  # Where it is surer of a voice than the rest. It takes laughter and song for speech.
    segmentation_against: float
    segmentation_against_quiet: float  # It misses a quiet caller beside a loud host.
    pooling: float  # Of a speaker's mean over the window, against the single step.


class Opinions(NamedTuple):
    """What each part makes of a window."""

    head: np.ndarray
    first_pass: np.ndarray
    probe: np.ndarray  # A linear readout of Whisper's states, for each kind of voice and then for song against speech.
    speakers: Speakers
    is_quiet: np.ndarray


class Accurate(Model):
    window_steps = clip_window_steps = WINDOW_STEPS
    suits_live_audio = False

    def __init__(self, file: ModelFile) -> None:
        super().__init__(file, first_pass=(first_pass := load_model()))
        self._first_pass_knows = np.isin(list(self.classes.position), list(first_pass.classes.position))
        self._head, self.fusion = Layers(file), Fusion(**file.settings["fusion"])
        self._whisper_file, self._segmentation_file = map(files.locate, (files.WHISPER, files.SEGMENTATION))

    @cached_property
    def _encoder(self) -> Encoder:
        return Encoder(self._whisper_file, **self.file.settings["encoder"])

    @cached_property
    def _segmentation(self) -> Segmentation:
        return Segmentation(self._segmentation_file.read_bytes())

    def choose(self, window: Window) -> list[slice]:
        assert window.first_logits is not None
        return [slice(None)] if self._voice_logit(window.first_logits).max() > _SURELY_NO_VOICE else []

    def predict(self, windows: Sequence[Window]) -> list[np.ndarray]:
        return list(map(self.fuse, self.opinions(windows)))

    def opinions(self, windows: Sequence[Window]) -> list[Opinions]:
        sounds, weights, inputs, probe = list(map(_whole_steps, windows)), self.file.weights, [], []
        for window, states in zip(windows, map(self._encoder, sounds), strict=True):
            inputs.append(np.hstack([own_inputs(window, self.file.settings["levelling"]), states]))
            probe.append(states @ weights["probe.weight"].T + weights["probe.bias"])
        first = (np.asarray(window.first_logits) for window in windows)
        return list(
            map(Opinions, self._head(inputs), first, probe, self._segmentation(sounds), map(_is_quiet, windows))
        )

    def fuse(self, opinions: Opinions) -> np.ndarray:
        head, first, probe, speakers, is_quiet = opinions
        fusion, position, sounds = self.fusion, self.classes.position, len(self.classes.sounds)
        shares = np.where(np.arange(len(self.classes)) < sounds, fusion.first_pass_sounds, fusion.first_pass_voices)
        logits = head + (shares * self._first_pass_knows).astype(np.float32) * (first - head)
        logits[:, sounds:] += fusion.probe_voices * (probe[:, :-1] - logits[:, sounds:])

        # The probe only moves odds between speech and song, so it has no say in whether there is a voice.
        speech, song = logits[:, position["speech"]], logits[:, position["song"]]
        voice, sung = np.logaddexp(speech, song), song - speech
        sung += fusion.probe_song * (probe[:, -1] - sung)
        speech[:], song[:] = voice - np.logaddexp(0, sung), voice - np.logaddexp(0, -sung)

        # The segmentation knows no music, so its doubt says nothing against a song.
        shift = speakers.speech_logit - self._voice_logit(logits).clip(-8, 8)
        against = np.where(is_quiet, fusion.segmentation_against_quiet, fusion.segmentation_against)
        shift *= np.where(shift > 0, fusion.segmentation_for, against)
        logits[:, position["speech"]] += shift
        logits[:, position["song"]] += shift.clip(min=0)

        voices, trust = logits[:, sounds:], sigmoid(self._voice_logit(logits))
        weights = speakers.alone * trust[:, None]
        means = weights.T @ voices / (weights.sum(axis=0)[:, None] + 1e-3)
        voices += fusion.pooling * (speakers.alone @ means - speakers.alone.sum(axis=1, keepdims=True) * voices)
        return logits

    def _voice_logit(self, logits: np.ndarray) -> np.ndarray:
        is_voice = np.isin(self.classes.sounds, ("speech", "song"))
        sounds = logits[:, : len(is_voice)]
        return np.logaddexp.reduce(sounds[:, is_voice], axis=1) - np.logaddexp.reduce(sounds[:, ~is_voice], axis=1)


def _is_quiet(window: Window) -> np.ndarray:
    power = frame_power(window.features[::2])
    nearby = np.convolve(np.pad(power, _QUIET_STEPS // 2, "symmetric"), np.ones(_QUIET_STEPS), "valid") / _QUIET_STEPS
    return np.asarray(nearby < _QUIET_POWER * power.mean())


def _whole_steps(window: Window) -> np.ndarray:
    return np.pad(window.samples, (0, window.steps * STEP_SAMPLES - len(window.samples)), mode="edge")
