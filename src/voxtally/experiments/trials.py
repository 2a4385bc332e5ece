"""One run of the SGRU paper's experiment: split by speaker, train, and test."""

import time
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from voxtally.analysis.frames import sigmoid
from voxtally.evaluation.clips import clip_error
from voxtally.models.utterance import UtteranceModel
from voxtally.training.splits import hold_out
from voxtally.training.utterance_settings import UtteranceSettings
from voxtally.training.utterances import fit_utterance_model

TEST_SHARE = 0.3
_VALIDATION_SHARE = 0.15  # Of the other speakers.


@dataclass(frozen=True, slots=True)
class Trial:
    architecture: str
    f0: bool
    seed: int
    accuracy: float  # The mean of the two recalls, on the test speakers.
    cpu_seconds: float  # Of training, validation included.


def run_trial(
    inputs: Sequence[np.ndarray], is_female: np.ndarray, speakers: Sequence[str], settings: UtteranceSettings
) -> Trial:
    """The seed alone decides the split and the batches, so architectures meet the same ones."""
    tested = hold_out(speakers, is_female, TEST_SHARE, settings.seed)
    rest = np.flatnonzero(~tested)
    held = hold_out([speakers[index] for index in rest], is_female[rest], _VALIDATION_SHARE, settings.seed)
    started = time.process_time()
    file = fit_utterance_model([inputs[index] for index in rest], is_female[rest], held, settings)
    seconds = time.process_time() - started
    pieces = UtteranceModel(file).judge_inputs([inputs[index] for index in np.flatnonzero(tested)])
    error = clip_error(is_female[tested], sigmoid(np.array([logits.mean() for logits in pieces])))
    return Trial(settings.architecture, settings.f0, settings.seed, 1 - error, seconds)
