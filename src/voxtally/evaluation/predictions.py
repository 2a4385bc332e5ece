"""A model's probability for each labelled clip, got just as `classify` gets it."""

from collections.abc import Callable, Sequence
from contextlib import closing

import numpy as np

from voxtally.analysis.frames import sigmoid
from voxtally.analysis.pipeline import Pipeline
from voxtally.batch.analyses import ClipJob
from voxtally.batch.runner import run_job
from voxtally.datasets.examples import Example
from voxtally.features import acoustic
from voxtally.models.tree import TreeModel
from voxtally.options import Resources

StageProgress = Callable[[str, int, int], None]
"""Called with the name of a stage, the steps done and the steps in all. Raise in it to cancel."""


def predict_examples(
    examples: Sequence[Example], pipeline: Pipeline, jobs: int | None, progress: StageProgress
) -> tuple[np.ndarray, dict[int, str]]:
    """The probabilities of `female`, NaN where there is no speech, and a message for each clip that failed."""
    probabilities, errors = np.full(len(examples), np.nan), {}
    rows = [example.features for example in examples if example.features is not None]
    if rows and isinstance(model := pipeline.model, TreeModel):
        whole = ~np.isnan(rows).any(axis=1)
        probabilities[whole] = sigmoid(model.tree.female_logits(np.array(rows)[whole]))
        lacking = np.flatnonzero(~whole).tolist()
        return probabilities, {row: f"{examples[row].where}: {acoustic.why_missing(rows[row])}" for row in lacking}
    items = (example.audio for example in examples if example.audio)
    with closing(run_job(ClipJob(pipeline), items, Resources(jobs))) as outcomes:
        for row, (example, outcome) in enumerate(zip(examples, outcomes, strict=True)):
            if outcome.result is None:
                errors[row] = example.blame(str(outcome.error))
            else:
                probabilities[row] = outcome.result.female_probability
            progress("scoring", row + 1, len(examples))
    return probabilities, errors


def no_progress(stage: str, done: int, total: int) -> None:
    pass
