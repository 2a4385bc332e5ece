"""Search a decision tree's settings on labelled data."""

from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from voxtally.evaluation.progress import StageProgress, no_progress
from voxtally.features import acoustic
from voxtally.models.tree import TreeModel
from voxtally.storage.outputs import StrPath
from voxtally.training.preparation import Prepared, Reading, add_acoustic_features, prepare
from voxtally.training.splits import balanced_rows
from voxtally.training.tree.search import Candidate, Rows, search_grid, sweep

_TIE = 1e-12


@dataclass(frozen=True, slots=True, eq=False)
class Tuning:
    grid: list[Candidate]
    sweeps: dict[str, list[Candidate]]
    winners: list[Candidate]  # All that tie for the best validation AUC. The first is chosen.
    model: TreeModel  # The chosen tree.
    scored: Rows = field(repr=False)  # The test rows, or without them the validation rows.
    notes: list[str]

    @property
    def best(self) -> Candidate:
        return self.winners[0]


def tune(
    data: StrPath,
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
    if output is not None:
        model.save(output)
    return Tuning(grid, sweep(*parts), winners, model, parts[1 if winners[0].test_auc is None else 2], prepared.notes)


def tree_rows(data: Prepared, split: str, balance: bool = False) -> Rows:
    rows = data.rows_of(split)
    if balance:
        rows = rows[balanced_rows(data.is_female[rows])]
    return np.reshape(data.values, (-1, len(acoustic.NAMES)))[rows], data.is_female[rows]
