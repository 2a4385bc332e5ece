"""Run the decision-tree paper's grid. On voice.csv this takes a second, and sets the results beside Spark's."""

from pathlib import Path

from corpus import SHARED
from publishing import Run

import voxtally
from voxtally.formats.tables import read_table
from voxtally.training.tree.tune import Candidate

GOLDEN = SHARED / "papers" / "golden"


def golden_rows(name: str, column: str) -> list[dict[str, str]]:
    table = read_table(GOLDEN / name, [column])
    return [dict(zip(table.columns, row.cells, strict=True)) for row in table]


def voice_table(run: Run) -> Path:
    """voice.csv with its column `split`. It has no licence, so it and its trees stay out of the repository."""
    pairs = zip(golden_rows("voice.csv", "label"), golden_rows("split.csv", "split"), strict=True)
    return run.write_table("voice.csv", [row | {"split": split["split"]} for row, split in pairs])


def cells(ours: Candidate, spark: dict[str, str] | None) -> list[str]:
    results = [(len(ours.tree), ours.validation_auc, ours.test_auc)]
    if spark:
        results.append((int(spark["nodes"]), float(spark["validation_auc"]), float(spark["test_auc"])))
    return [
        " / ".join("" if value is None else format(value, spec) for value in values)
        for spec, values in zip(("d", ".4f", ".4f"), zip(*results, strict=True), strict=True)
    ]


if __name__ == "__main__":
    run = Run.of_arguments(__doc__, data="A manifest with genders, or a table of the 20 acoustic features.")
    tuning = voxtally.tune(run.given.get("data") or voice_table(run), on_note=print)
    sparks = dict(zip(tuning.grid, golden_rows("spark-grid.csv", "nodes"), strict=True)) if run.is_for_docs else {}
    papers = voxtally.TreeSettings("entropy", 20, 100)
    shown = {
        "The paper's choice": next(one for one in tuning.grid if one.settings == papers),
        "Best on validation": tuning.best,
        "Worst": min(tuning.grid, key=lambda one: one.validation_auc),
    }
    rows = [[f"{name}: {one.settings}", *cells(one, sparks.get(one))] for name, one in shown.items()]
    header = ["voxtally / Spark" if sparks else "Tree", "Nodes", "Validation AUC", "Test AUC"]
    run.publish("papers.md", "spark", header, rows)
