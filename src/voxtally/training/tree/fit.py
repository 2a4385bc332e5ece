"""Grow the binned decision tree exactly as Spark MLlib 3.5 does.

Rounding decides between splits that tie on paper, so the order of the arithmetic here must not change.
"""

import math
from dataclasses import dataclass

import numpy as np

from voxtally.features.acoustic import check_variant
from voxtally.models.tree import LEAF, MAX_DEPTH, Tree

IMPURITIES = ("gini", "entropy")
MAX_BINS = 1000


@dataclass(frozen=True, slots=True)
class TreeSettings:
    impurity: str = "gini"
    max_depth: int = 5
    max_bins: int = 50
    # How the rows are gathered, before `fit_tree` gets them.
    variant: str = "voicecsv"
    balance: bool = True  # Repeat the rarer class's rows until the classes are equal.

    def __post_init__(self) -> None:
        if (
            self.impurity not in IMPURITIES
            or not 0 <= self.max_depth <= MAX_DEPTH
            or not 2 <= self.max_bins <= MAX_BINS
        ):
            raise ValueError(
                f"impurity must be gini or entropy, max_depth 0 to {MAX_DEPTH}, and max_bins 2 to {MAX_BINS}."
            )
        check_variant(self.variant)

    def __str__(self) -> str:
        return f"{self.impurity}, depth {self.max_depth}, {self.max_bins} bins"


@dataclass(frozen=True, slots=True)
class Node:
    counts: tuple[int, int]  # Female, male.
    feature: int = LEAF
    threshold: float = 0.0
    gain: float = 0.0
    children: tuple["Node", ...] = ()


def candidate_thresholds(values: np.ndarray, max_bins: int) -> np.ndarray:
    """Midpoints between distinct values, chosen so that the bins hold about equally many rows."""
    distinct, counts = np.unique(values, return_counts=True)
    middles, bins = (distinct[:-1] + distinct[1:]) / 2, min(max_bins, len(values))
    if len(distinct) <= bins:
        return middles
    totals = np.cumsum(counts).tolist()
    target = stride = len(values) / bins
    chosen = []
    for index in range(len(middles)):
        if abs(totals[index] - target) < abs(totals[index + 1] - target):
            chosen.append(index)
            target += stride
    return middles[chosen]


def impurity(kind: str, counts: np.ndarray) -> np.ndarray:
    """Of female and male counts along the first axis."""
    shares = counts / np.maximum(counts[0] + counts[1], 1)
    if kind == "gini":
        return (1 - shares[0] * shares[0]) - shares[1] * shares[1]
    terms = shares * (np.log(np.where(shares > 0, shares, 1)) / math.log(2))
    return (0 - terms[0]) - terms[1]


class BinnedRows:
    """Training rows with each value replaced by its bin. Many trees can grow from one binning."""

    def __init__(self, rows: np.ndarray, is_female: np.ndarray, max_bins: int) -> None:
        if not len(rows) or not np.isfinite(rows).all():
            raise ValueError("A tree needs at least one row, and no missing features.")
        self._thresholds = [candidate_thresholds(column, max_bins) for column in rows.T]
        self._bins = np.column_stack(list(map(np.searchsorted, self._thresholds, rows.T)))
        self._shape = (2, rows.shape[1], max(map(len, self._thresholds)) + 1)
        self._is_male = ~np.asarray(is_female, bool)
        self._cells = (self._is_male[:, None] * rows.shape[1] + np.arange(rows.shape[1])) * self._shape[2] + self._bins

    def grow(self, kind: str, depth: int, rows: np.ndarray | None = None) -> Node:
        """The unpruned tree. Its top levels are the tree of any lesser depth."""
        rows = np.arange(len(self._bins)) if rows is None else rows
        male = int(np.count_nonzero(self._is_male[rows]))
        counts = (len(rows) - male, male)
        if not depth or not all(counts):
            return Node(counts)
        left = np.bincount(self._cells[rows].ravel(), minlength=math.prod(self._shape)).reshape(self._shape).cumsum(2)
        gains = impurity(kind, np.array(counts))
        for side in (left, left[..., -1:] - left):
            size = side[0] + side[1]
            gains = np.where(size > 0, gains - size / len(rows) * impurity(kind, side), -np.inf)
        feature, last_left = divmod(int(gains.argmax()), self._shape[2])
        if (gain := float(gains[feature, last_left])) <= 0:
            return Node(counts)
        goes_left = self._bins[rows, feature] <= last_left
        children = tuple(self.grow(kind, depth - 1, rows[side]) for side in (goes_left, ~goes_left))
        return Node(counts, feature, float(self._thresholds[feature][last_left]), gain, children)


def prune(node: Node, depth: int) -> Node:
    """Cut at `depth`, and merge sister leaves of one class."""
    children = tuple(prune(child, depth - 1) for child in node.children) if depth else ()
    classes = {child.counts[0] >= child.counts[1] for child in children}
    if len(classes) < 2 and not any(child.children for child in children):
        return Node(node.counts)
    return Node(node.counts, node.feature, node.threshold, node.gain, children)


def flatten(root: Node) -> Tree:
    nodes, children = [root], []
    for node in nodes:  # Grows as it goes, level by level.
        children.append((len(nodes), len(nodes) + 1) if node.children else (0, 0))
        nodes += node.children
    feature, counts = (np.array([getattr(node, name) for node in nodes], np.int64) for name in ("feature", "counts"))
    return Tree(feature, np.array([node.threshold for node in nodes]), np.array(children, np.int64), counts)


def fit_tree(rows: np.ndarray, is_female: np.ndarray, settings: TreeSettings) -> Tree:
    """`rows` is shaped (recordings, features)."""
    root = BinnedRows(rows, is_female, settings.max_bins).grow(settings.impurity, settings.max_depth)
    return flatten(prune(root, settings.max_depth))
