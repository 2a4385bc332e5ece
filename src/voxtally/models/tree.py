"""A binary decision tree on the 20 acoustic features, and the model that runs it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from voxtally.audio.chunks import SAMPLE_RATE
from voxtally.errors import AudioError
from voxtally.features import acoustic
from voxtally.models.base import STEP_SECONDS, Window
from voxtally.models.file import ModelFile
from voxtally.models.gender_only import GenderOnlyModel

KIND = "tree"
MAX_DEPTH = 30
LEAF = -1


@dataclass(frozen=True, eq=False)
class Tree:
    """An entry for each node. The root is node 0, and children come after their parent."""

    feature: np.ndarray  # An index into the features' names, or LEAF.
    threshold: np.ndarray  # A row goes left when its value is at most this.
    children: np.ndarray  # (nodes, 2): left, right.
    counts: np.ndarray  # (nodes, 2): female and male training rows.

    def __post_init__(self) -> None:
        nodes = len(self.feature)
        shapes = [array.shape for array in (self.feature, self.threshold, self.children, self.counts)]
        kinds = "".join(array.dtype.kind for array in (self.feature, self.threshold, self.children, self.counts))
        if not nodes or shapes != [(nodes,), (nodes,), (nodes, 2), (nodes, 2)] or kinds != "ifii":
            raise ValueError("the tree's arrays do not match")
        if self.feature.min() < LEAF or self.feature.max() >= len(acoustic.NAMES) or self.counts.min() < 0:
            raise ValueError("a feature or a count is out of range")
        parents = np.flatnonzero(self.feature != LEAF)
        children = self.children[parents]
        has_one_parent = np.array_equal(np.sort(children, axis=None), np.arange(1, nodes))
        if not has_one_parent or (children <= parents[:, None]).any() or self.depth > MAX_DEPTH:
            raise ValueError(f"the nodes do not form a tree of depth {MAX_DEPTH} or less")

    def __len__(self) -> int:
        return len(self.feature)

    @cached_property
    def depth(self) -> int:
        level, depth = np.zeros(1, int), 0
        while depth <= MAX_DEPTH and len(level := self.children[level[self.feature[level] != LEAF]].ravel()):
            depth += 1
        return depth

    def paths(self, rows: np.ndarray) -> np.ndarray:
        """Each row's node at each depth, shaped (depth + 1, rows). A row stays in its leaf."""
        if np.isnan(rows).any():
            raise ValueError("A tree cannot judge a row with a missing feature.")
        paths = np.zeros((self.depth + 1, len(rows)), int)
        for level, nodes in enumerate(paths[:-1], 1):
            side = rows[np.arange(len(rows)), self.feature[nodes]] > self.threshold[nodes]
            paths[level] = np.where(self.feature[nodes] == LEAF, nodes, self.children[nodes, side.astype(int)])
        return paths

    def female_share(self, node: int) -> float:
        """Of the training rows that reached the node."""
        return float(self.counts[node, 0] / max(self.counts[node].sum(), 1))

    def female_logits(self, rows: np.ndarray) -> np.ndarray:
        """The log odds in each row's leaf. At 0 and above the class is female."""
        female, male = self.counts[self.paths(rows)[-1]].T
        return np.log((female + 0.5) / (male + 0.5))

    def to_file(self, variant: str) -> ModelFile:
        weights = {name: getattr(self, name) for name in self.__dataclass_fields__}
        return ModelFile(
            KIND, "tree", {"variant": variant, "features": list(acoustic.NAMES), "calibration": {"female": {}}}, weights
        )


class TreeModel(GenderOnlyModel):
    clip_window_steps = round(acoustic.SECONDS / STEP_SECONDS)

    def __init__(self, file: ModelFile) -> None:
        super().__init__(file)
        self.tree, self.variant = Tree(**file.weights), file.settings["variant"]
        acoustic.check_variant(self.variant)
        if file.settings["features"] != list(acoustic.NAMES):
            raise ValueError("it needs other features")

    def measure(self, window: Window) -> np.ndarray | str:
        """The window's features, or the reason why it lacks some."""
        try:
            values = acoustic.measure(window.samples, SAMPLE_RATE, self.variant)
        except AudioError as error:
            return str(error)
        return acoustic.why_missing(values) or values

    def female_logits(self, windows: Sequence[Window]) -> list[np.ndarray]:
        rows = map(self.measure, windows)
        return [np.zeros(1) if isinstance(row, str) else self.tree.female_logits(row[None]) for row in rows]
