"""The decision-tree paper's search for settings: three sweeps, and a grid of 72 points."""

import time
from dataclasses import dataclass
from itertools import product

import numpy as np

from voxtally.evaluation.roc import auc
from voxtally.models.tree import Tree
from voxtally.training.tree.fit import IMPURITIES, BinnedRows, TreeSettings, fit_tree, flatten, prune

DEPTHS = (3, 5, 10, 15, 20, 25)
BINS = (3, 5, 10, 50, 100, 200)
SWEEPS = {
    "impurity": [TreeSettings(impurity, 10, 10) for impurity in IMPURITIES],
    "max_depth": [TreeSettings("gini", depth, 10) for depth in DEPTHS],
    "max_bins": [TreeSettings("gini", 10, bins) for bins in BINS],
}
Rows = tuple[np.ndarray, np.ndarray]  # Features, and whether each row is female.


@dataclass(frozen=True, slots=True, eq=False)
class Candidate:
    """A tree and its scores. As in the paper, an AUC is of hard labels, which makes it the balanced accuracy."""

    settings: TreeSettings
    tree: Tree
    validation_auc: float
    test_auc: float | None
    test_accuracy: float | None
    seconds: float | None = None  # CPU time of fitting. The grid's trees share their work, so they have none.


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
