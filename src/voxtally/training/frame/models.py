"""Train a frame network on a user's voices, from scratch or from another network's weights."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Self

import numpy as np
import torch

from voxtally.analysis.pipeline import Pipeline
from voxtally.audio.chunks import SAMPLE_RATE
from voxtally.audio.inputs import find_audio
from voxtally.audio.reader import read_audio
from voxtally.errors import AudioError
from voxtally.evaluation.predictions import StageProgress
from voxtally.models import high_voices
from voxtally.models.base import STEP_SAMPLES
from voxtally.models.file import ModelFile
from voxtally.storage.locations import StrPath
from voxtally.training.augmentation.corpus import SPEECH_HOP, Corpus, Voice
from voxtally.training.augmentation.splicing import SceneMaker
from voxtally.training.augmentation.voice_changes import UNCHANGED, VoiceChanges
from voxtally.training.frame.batches import Batch, scene_batches
from voxtally.training.frame.fit import FitSettings, fit
from voxtally.training.frame.network import FrameNetwork
from voxtally.training.frame.settings import AdaptSettings, NetworkSettings
from voxtally.training.preparation import Prepared

_PIECE_SAMPLES = 20 * SAMPLE_RATE  # Each turn of a scene costs time in proportion to its whole clip.
_LEAST_SPEECH_HOPS = 20
_SCENES_KEPT = 3000
_CHECKPOINT_EVERY = 25


class _Settled(FrameNetwork):
    """Learns with its batch norm fixed: the statistics of a small corpus would unsettle every other kind of sound."""

    def train(self, mode: bool = True) -> Self:
        return super().train(False)


def fit_frame_network(
    corpus: Corpus,
    settings: NetworkSettings,
    base: ModelFile | None,
    seed: int,
    checkpoint: Path | None,
    on_step: Callable[[int], None],
) -> ModelFile:
    """Adapts `base` if there is one."""
    plan = FitSettings(settings.steps, seed, settings.learning_rate, checkpoint_every=_CHECKPOINT_EVERY)
    # A user's data holds no children, so it would only teach a network to forget them.
    plan, changes = replace(plan, voice_weights=(plan.voice_weights[0], 0), voiceprint_weight=0), VoiceChanges(aged=0)
    if base:  # The point is to learn these voices as they are.
        plan, changes = replace(plan, weight_decay=0.0, tract_weight=0.0), UNCHANGED

    def batches(rng: np.random.Generator, steps: int) -> Iterator[Batch]:
        return scene_batches(SceneMaker(corpus, changes, rng), network.levelling, _SCENES_KEPT, steps)

    with torch.random.fork_rng():
        torch.manual_seed(seed)
        network = _Settled.from_file(base) if base else FrameNetwork(voices=["female"])
        fit(network, batches, plan, checkpoint, lambda step, _: on_step(step))
    trained = network.to_file("network", {})
    if not (base and isinstance(settings, AdaptSettings)):
        return trained
    # Going only part of the way keeps most of the gain, and little of the forgetting (Wortsman et al., 2022).
    moves = {name: settings.strength * (new - base.weights[name]) for name, new in trained.weights.items()}
    weights = base.weights | {name: base.weights[name] + move for name, move in moves.items()}
    # A second network has not learnt these voices, and must not overrule the one that has.
    return high_voices.only_for_children(replace(base, weights=weights))


def find_training_voices(data: Prepared, finder: Pipeline, progress: StageProgress) -> list[Voice]:
    """The training clips in which `finder` hears speech. The others leave `data`, with a note."""
    voices: list[Voice] = []
    rows, speechless = data.rows_of("train").tolist(), {}
    for done, row in enumerate(rows, 1):
        example = data.examples[row]
        pieces = list(_spoken_pieces(data.values[row], finder))
        voices += [Voice.analyse(*piece, example.female, example.speaker, data.name) for piece in pieces]
        if not pieces:
            speechless[row] = "no speech was found"
        progress("finding speech", done, len(rows))
    data.leave_out("Clips without speech", speechless)
    return voices


def _spoken_pieces(samples: np.ndarray, finder: Pipeline) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    for piece in np.array_split(samples, len(samples) // _PIECE_SAMPLES + 1):
        if len(piece) >= _LEAST_SPEECH_HOPS * SPEECH_HOP:
            heard = finder.voices(finder.join(finder.frames([piece]))).weight > 0
            is_speech = heard.repeat(STEP_SAMPLES // SPEECH_HOP)[: len(piece) // SPEECH_HOP]
            if is_speech.sum() >= _LEAST_SPEECH_HOPS:
                yield piece, is_speech


def read_sounds(sources: Sequence[StrPath]) -> list[np.ndarray]:
    sounds = []
    for item in find_audio(sources):
        sounds.append(read_audio(item.audio()))
        if len(sounds[-1]) < SAMPLE_RATE // 10:
            raise AudioError(item.name, "too short to train on")
    return sounds
