"""The decision-tree paper's search for settings, on labelled data: three sweeps, and a grid of 72 points."""

import time
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from itertools import product
from typing import Any

import numpy as np

from voxtally.datasets.manifests import ManifestSource
from voxtally.evaluation.predictions import StageProgress, no_progress
from voxtally.evaluation.roc import auc
from voxtally.features import acoustic
from voxtally.models.tree import Tree, TreeModel
from voxtally.results import Tabular
from voxtally.storage.locations import StrPath
from voxtally.training.calibration import calibrate_on_validation
from voxtally.training.preparation import Prepared, Reading, add_acoustic_features, prepare
from voxtally.training.splits import balanced_rows
from voxtally.training.tree.fit import IMPURITIES, BinnedRows, TreeSettings, fit_tree, flatten, prune

DEPTHS = (3, 5, 10, 15, 20, 25)
BINS = (3, 5, 10, 50, 100, 200)
SWEEPS = {
    "impurity": [TreeSettings(impurity, 10, 10) for impurity in IMPURITIES],
    "max_depth": [TreeSettings("gini", depth, 10) for depth in DEPTHS],
    "max_bins": [TreeSettings("gini", 10, bins) for bins in BINS],
}
TUNING_COLUMNS = ("search", *SWEEPS, "nodes", "depth", "validation_auc", "test_accuracy", "test_auc", "seconds")
Rows = tuple[np.ndarray, np.ndarray]  # Features, and whether each row is female.
_TIE = 1e-12


@dataclass(frozen=True, slots=True, eq=False)
class Candidate:
    """A tree and its scores. As in the paper, an AUC is of hard labels, which makes it the balanced accuracy."""

    settings: TreeSettings
    tree: Tree
    validation_auc: float
    test_auc: float | None
    test_accuracy: float | None
    seconds: float | None = None  # CPU time of fitting. The grid's trees share their work, so they have none.


@dataclass(frozen=True, slots=True, eq=False)
class Tuning(Tabular):
    """Its rows are the grid's points, those of each sweep, and the best."""

    grid: list[Candidate]
    sweeps: dict[str, list[Candidate]]
    winners: list[Candidate]  # All that tie for the best validation AUC. The first is chosen.
    model: TreeModel  # The chosen tree.
    scored: Rows = field(repr=False)  # The test rows, or without them the validation rows.
    notes: list[str]

    @property
    def best(self) -> Candidate:
        return self.winners[0]

    def rows(self) -> Iterator[dict[str, Any]]:
        for search, found in {"grid": self.grid, **self.sweeps, "best": [self.best]}.items():
            for one in found:
                scores = {name: getattr(one, name) for name in TUNING_COLUMNS[-4:]}
                size = {"nodes": len(one.tree), "depth": one.tree.depth}
                yield {"search": search, **{name: getattr(one.settings, name) for name in SWEEPS}, **size, **scores}


def tune(
    data: ManifestSource,
    *,
    output: StrPath | None = None,
    variant: str = "voicecsv",
    balance: bool = True,
    hold_out: float = 0.15,
    seed: int = 0,
    progress: StageProgress = no_progress,
    **reading: Any,
) -> Tuning:
    """Run the decision-tree paper's three sweeps and its grid.

    A `hold_out` share of the speakers chooses the tree, and as many again test it, unless the table has a column
    `split`. The chosen tree is written to `output`. The rest is as for `train` and `TreeSettings`.
    """
    acoustic.check_variant(variant)
    if not 0 < hold_out < 0.5:
        raise ValueError(f"hold_out must be above 0 and below 0.5, not {hold_out}.")
    prepared = prepare(data, Reading(**reading), {"validation": hold_out, "test": hold_out}, seed, for_tree=True)
    prepared.check_output(output)
    prepared.require_both_classes("validation")
    add_acoustic_features(prepared, variant, progress)
    prepared.require_both_classes("validation")
    parts = (tree_rows(prepared, "train", balance), tree_rows(prepared, "validation"), tree_rows(prepared, "test"))
    grid = search_grid(*parts)
    top = max(candidate.validation_auc for candidate in grid)
    winners = [candidate for candidate in grid if candidate.validation_auc >= top - _TIE]
    settings = asdict(winners[0].settings) | {"variant": variant, "balance": balance, "seed": seed}
    model = TreeModel(prepared.sign(winners[0].tree.to_file(variant), output, settings))
    model = calibrate_on_validation(model, prepared, progress)
    if output is not None:
        model.save(output)
    return Tuning(grid, sweep(*parts), winners, model, parts[1 if winners[0].test_auc is None else 2], prepared.notes)


def tree_rows(data: Prepared, split: str, balance: bool = False) -> Rows:
    rows = data.rows_of(split)
    if balance:
        rows = rows[balanced_rows(data.is_female[rows])]
    return np.reshape(data.values, (-1, len(acoustic.NAMES)))[rows], data.is_female[rows]


def search_grid(train: Rows, validation: Rows, test: Rows) -> list[Candidate]:
    """In the order impurity, depth, bins. A lesser depth is cut from the deepest tree, not grown again."""
    binned = {bins: BinnedRows(*train, bins) for bins in BINS}
    roots = {(kind, bins): binned[bins].grow(kind, max(DEPTHS)) for kind, bins in product(IMPURITIES, BINS)}
    return [
        _score(TreeSettings(kind, depth, bins), flatten(prune(roots[kind, bins], depth)), validation, test)
        for kind, depth, bins in product(IMPURITIES, DEPTHS, BINS)
    ]


def sweep(train: Rows, validation: Rows, test: Rows) -> dict[str, list[Candidate]]:
    """By the name of the setting that varies."""

    def timed(settings: TreeSettings) -> Candidate:
        started = time.process_time()
        tree = fit_tree(*train, settings)
        return _score(settings, tree, validation, test, round(time.process_time() - started, 5))

    return {name: list(map(timed, points)) for name, points in SWEEPS.items()}


def _score(settings: TreeSettings, tree: Tree, validation: Rows, test: Rows, seconds: float | None = None) -> Candidate:
    validated, tested = (tree.female_logits(rows) >= 0 for rows, _ in (validation, test))
    test_auc = auc(test[1], tested)
    accuracy = float(np.mean(tested == test[1])) if len(tested) else None
    return Candidate(
        settings, tree, auc(validation[1], validated), None if np.isnan(test_auc) else test_auc, accuracy, seconds
    )
