"""A model's probability for each labelled clip, got just as `classify` gets it."""

from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass

import numpy as np

from voxtally.analysis.pipeline import Pipeline
from voxtally.batch.analyses import ClipJob
from voxtally.batch.runner import run_job
from voxtally.datasets.examples import Example
from voxtally.evaluation.clips import forced_choices
from voxtally.features import acoustic
from voxtally.models.declarations import sigmoid
from voxtally.models.tree import TreeModel
from voxtally.options import Resources

StageProgress = Callable[[str, int, int], None]
"""Called with the name of a stage, the steps done and the steps in all. Raise in it to cancel."""


@dataclass(frozen=True, slots=True, eq=False)
class Predictions:
    probabilities: np.ndarray  # Of `female`. NaN where there is no speech.
    labels: list[str | None]
    errors: dict[int, str]  # A message for each clip that failed.


def predict(examples: Sequence[Example], pipeline: Pipeline, jobs: int | None, progress: StageProgress) -> Predictions:
    probabilities, errors = np.full(len(examples), np.nan), {}
    rows = [example.features for example in examples if example.features is not None]
    if rows and isinstance(model := pipeline.model, TreeModel):
        whole = ~np.isnan(rows).any(axis=1)
        logits = model.tree.female_logits(np.array(rows)[whole])
        probabilities[whole] = sigmoid(model.calibration["female"](logits, np.full(len(logits), acoustic.SECONDS)))
        errors = {
            row: f"{examples[row].where}: {acoustic.why_missing(rows[row])}" for row in np.flatnonzero(~whole).tolist()
        }
        return Predictions(probabilities, forced_choices(probabilities).tolist(), errors)
    items = (example.audio for example in examples if example.audio)
    labels: list[str | None] = []
    with closing(run_job(ClipJob(pipeline), items, Resources(jobs))) as outcomes:
        for row, (example, outcome) in enumerate(zip(examples, outcomes, strict=True)):
            labels.append(outcome.result.label if outcome.result else None)
            if outcome.result is None:
                errors[row] = example.blame(str(outcome.error))
            else:
                probabilities[row] = outcome.result.female_probability
            progress("scoring", row + 1, len(examples))
    return Predictions(probabilities, labels, errors)


def no_progress(stage: str, done: int, total: int) -> None:
    pass
