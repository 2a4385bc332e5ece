"""The SGRU paper's comparison of five classifiers, with and without F0, on labelled data."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from voxtally.errors import FormatError
from voxtally.evaluation.progress import StageProgress, no_progress
from voxtally.storage.outputs import StrPath
from voxtally.training.preparation import Reading, add_values, mfcc_inputs, prepare
from voxtally.training.utterance.models import load_trainer
from voxtally.training.utterance.settings import UtteranceSettings
from voxtally.training.utterance.trials import Trial, run_trial

COMPARED = ("sgru", "gru", "lstm", "cnn", "knn")
_FEWEST_SPEAKERS = 3  # Of each class: one each to train, validate and test.


@dataclass(frozen=True, slots=True)
class Standing:
    """One classifier with one set of features, over all seeds."""

    architecture: str
    f0: bool
    accuracies: tuple[float, ...]  # For each seed, the mean of the two recalls on the test speakers.
    cpu_seconds: float  # Mean training time.

    @property
    def accuracy(self) -> float:
        return float(np.mean(self.accuracies))

    @property
    def deviation(self) -> float | None:
        return float(np.std(self.accuracies, ddof=1)) if len(self.accuracies) > 1 else None


def compare_networks(
    data: StrPath,
    *,
    architectures: Sequence[str] = COMPARED,
    seeds: Sequence[int] = (0, 1, 2),
    settings: UtteranceSettings | None = None,
    checkpoints: StrPath | None = None,
    progress: StageProgress = no_progress,
    **reading: Any,
) -> list[Standing]:
    """Train each architecture with and without F0, on the same splits, batches and budget.

    Each seed tests on another 30 % of the speakers, so a column `split` is not used. Finished trials stay in the
    folder `checkpoints` as model files, and the same call resumes from them. The rest is as for `train`.
    """
    settings = settings or UtteranceSettings()
    prepared = prepare(data, Reading(**reading), None, 0, for_tree=False)
    load_trainer(architectures)
    add_values(prepared, partial(mfcc_inputs, layout=settings.layout), progress)
    for female in (True, False):
        if len({one.speaker for one in prepared.examples if one.female == female}) < _FEWEST_SPEAKERS:
            raise FormatError(f"{prepared.name}: a comparison needs {_FEWEST_SPEAKERS} speakers of each class or more")
    folder = None if checkpoints is None else Path(checkpoints)
    clips = (prepared.values, prepared.is_female, prepared.speakers)
    return compare(*clips, architectures, seeds, settings, folder, progress)


def compare(
    inputs: Sequence[np.ndarray],
    is_female: np.ndarray,
    speakers: Sequence[str],
    architectures: Sequence[str],
    seeds: Sequence[int],
    settings: UtteranceSettings,
    folder: Path | None,
    progress: StageProgress = no_progress,
) -> list[Standing]:
    """The same, on clips that are already measured."""
    plans = [
        replace(settings, architecture=a, f0=f0, seed=seed)
        for seed, a, f0 in product(seeds, architectures, (False, True))
    ]
    runs: dict[tuple[str, bool], list[Trial]] = {}
    for done, plan in enumerate(plans):
        progress("comparing", done, len(plans))
        runs.setdefault((plan.architecture, plan.f0), []).append(run_trial(inputs, is_female, speakers, plan, folder))
    progress("comparing", len(plans), len(plans))
    return [
        Standing(*key, tuple(one.accuracy for one in trials), float(np.mean([one.cpu_seconds for one in trials])))
        for key, trials in runs.items()
    ]
