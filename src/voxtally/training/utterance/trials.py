"""One run of the SGRU paper's experiment: split by speaker, train, and test."""

import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from itertools import compress
from pathlib import Path

import numpy as np

from voxtally.analysis.frames import sigmoid
from voxtally.evaluation.clips import clip_error
from voxtally.models.file import ModelFile
from voxtally.models.utterance import UtteranceModel
from voxtally.training.checkpoints import job_key
from voxtally.training.splits import hold_out
from voxtally.training.utterance.models import fit_utterance_model
from voxtally.training.utterance.settings import UtteranceSettings

TEST_SHARE = 0.3
_VALIDATION_SHARE = 0.15  # Of the other speakers.


@dataclass(frozen=True, slots=True)
class Trial:
    accuracy: float  # The mean of the two recalls, on the test speakers.
    cpu_seconds: float  # Of training, validation included.
    model: UtteranceModel


def run_trial(
    inputs: Sequence[np.ndarray],
    is_female: np.ndarray,
    speakers: Sequence[str],
    settings: UtteranceSettings,
    folder: Path | None = None,
) -> Trial:
    """The seed alone decides the split and the batches, so architectures meet the same ones.

    A finished trial is kept in `folder` as a model file, and is not run again.
    """
    path = None
    if folder:
        key = job_key([asdict(settings), list(speakers)], [is_female, *inputs])
        path = folder / f"{settings.architecture}{'-f0' * settings.f0}-seed{settings.seed}-{key}.safetensors"
    if path and path.exists():
        file = ModelFile.read(path)
    else:
        file = _train_and_test(inputs, is_female, speakers, settings)
        if path:
            file.save(path)
    return Trial(file.provenance["test_accuracy"], file.provenance["cpu_seconds"], UtteranceModel(file))


def _train_and_test(
    inputs: Sequence[np.ndarray], is_female: np.ndarray, speakers: Sequence[str], settings: UtteranceSettings
) -> ModelFile:
    tested = hold_out(speakers, is_female, TEST_SHARE, settings.seed)
    rest = ~tested
    held = hold_out(list(compress(speakers, rest)), is_female[rest], _VALIDATION_SHARE, settings.seed)
    started = time.process_time()
    file = fit_utterance_model(list(compress(inputs, rest)), is_female[rest], held, settings)
    seconds = time.process_time() - started
    pieces = UtteranceModel(file).judge_inputs(list(compress(inputs, tested)))
    error = clip_error(is_female[tested], sigmoid(np.array([logits.mean() for logits in pieces])))
    return replace(file, provenance={"settings": asdict(settings), "test_accuracy": 1 - error, "cpu_seconds": seconds})
