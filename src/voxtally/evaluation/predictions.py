"""A model's probability for each labelled clip, got just as `classify` gets it."""

from collections.abc import Sequence
from contextlib import closing

import numpy as np

from voxtally.analysis.frames import sigmoid
from voxtally.analysis.smoothing import Smoothing
from voxtally.batch.clips import ClipJob
from voxtally.batch.runner import Resources, run_job
from voxtally.batch.tasks import iter_chunks
from voxtally.datasets.examples import Example
from voxtally.evaluation.progress import StageProgress
from voxtally.features import acoustic
from voxtally.models.base import Model
from voxtally.models.tree import TreeModel


def judge_examples(
    examples: Sequence[Example], model: Model, jobs: int | None, progress: StageProgress, singing: bool = False
) -> tuple[np.ndarray, dict[int, str]]:
    """The probabilities of `female`, NaN where there is no speech, and a message for each clip that failed."""
    probabilities, errors = np.full(len(examples), np.nan), {}
    rows = [example.features for example in examples if example.features is not None]
    if rows and isinstance(model, TreeModel):
        whole = ~np.isnan(rows).any(axis=1)
        probabilities[whole] = sigmoid(model.tree.female_logits(np.array(rows)[whole]))
        lacking = np.flatnonzero(~whole).tolist()
        return probabilities, {row: f"{examples[row].where}: {acoustic.why_missing(rows[row])}" for row in lacking}
    chunks = iter_chunks(example.audio for example in examples if example.audio)
    with closing(run_job(ClipJob(model, Smoothing(singing=singing)), chunks, Resources(jobs))) as outcomes:
        for row, (example, outcome) in enumerate(zip(examples, outcomes, strict=True)):
            if outcome.result is None:
                errors[row] = example.blame(str(outcome.error))
            else:
                probabilities[row] = outcome.result.female_probability
            progress("scoring", row + 1, len(examples))
    return probabilities, errors
