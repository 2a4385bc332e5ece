"""The SGRU paper's comparison of five classifiers, with and without F0, on labelled data."""

import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from itertools import compress, product
from pathlib import Path
from typing import Any

import numpy as np

from voxtally.datasets.manifests import ManifestSource
from voxtally.errors import FormatError
from voxtally.evaluation.clips import clip_error
from voxtally.evaluation.predictions import StageProgress, no_progress
from voxtally.models.declarations import sigmoid
from voxtally.models.file import ModelFile
from voxtally.models.utterance import UtteranceModel
from voxtally.storage.locations import StrPath
from voxtally.training.preparation import Prepared, Reading, add_values, job_key, mfcc_inputs, prepare
from voxtally.training.splits import hold_out
from voxtally.training.utterance.models import fit_utterance_model, load_trainer
from voxtally.training.utterance.settings import UtteranceSettings

TEST_SHARE = 0.3
_VALIDATION_SHARE = 0.15  # Of the other speakers.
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
    data: ManifestSource,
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
    folder = None if checkpoints is None else Path(checkpoints)
    return compare_prepared(prepared, architectures, seeds, settings, folder, progress)


def compare_prepared(
    prepared: Prepared,
    architectures: Sequence[str],
    seeds: Sequence[int],
    settings: UtteranceSettings,
    folder: Path | None,
    progress: StageProgress,
) -> list[Standing]:
    """`compare_networks`, on clips whose values are their MFCC frames."""
    for female in (True, False):
        if len({one.speaker for one in prepared.examples if one.female == female}) < _FEWEST_SPEAKERS:
            raise FormatError(prepared.name, f"a comparison needs {_FEWEST_SPEAKERS} speakers of each class or more")
    plans = [
        replace(settings, architecture=a, f0=f0, seed=seed)
        for seed, a, f0 in product(seeds, architectures, (False, True))
    ]
    runs: dict[tuple[str, bool], list[dict[str, Any]]] = {}
    for done, plan in enumerate(plans):
        progress("comparing", done, len(plans))
        runs.setdefault((plan.architecture, plan.f0), []).append(run_trial(prepared, plan, folder).provenance)
    progress("comparing", len(plans), len(plans))
    return [
        Standing(
            *key, tuple(one["test_accuracy"] for one in trials), float(np.mean([one["cpu_seconds"] for one in trials]))
        )
        for key, trials in runs.items()
    ]


def run_trial(data: Prepared, settings: UtteranceSettings, folder: Path | None) -> ModelFile:
    """The seed alone decides the split and the batches, so architectures meet the same ones.

    The model's provenance holds its accuracy and its training time. It is kept in `folder`, and is not trained again.
    """
    inputs, is_female, speakers = data.values, data.is_female, data.speakers
    key = job_key([asdict(settings), speakers], [is_female, *inputs])
    path = folder and folder / f"{settings.architecture}{'-f0' * settings.f0}-seed{settings.seed}-{key}.safetensors"
    if path and path.exists():
        return ModelFile.read(path)
    tested = hold_out(speakers, is_female, TEST_SHARE, settings.seed)
    rest = ~tested
    held = hold_out(list(compress(speakers, rest)), is_female[rest], _VALIDATION_SHARE, settings.seed)
    started = time.process_time()
    file = fit_utterance_model(list(compress(inputs, rest)), is_female[rest], held, settings)
    seconds = time.process_time() - started
    pieces = UtteranceModel(file).judge_inputs(list(compress(inputs, tested)))
    error = clip_error(is_female[tested], sigmoid(np.array([logits.mean() for logits in pieces])))
    file = replace(file, provenance={"settings": asdict(settings), "test_accuracy": 1 - error, "cpu_seconds": seconds})
    if path:
        file.save(path)
    return file
