"""Run the grid on voice.csv, and set it beside Spark's. Takes a second."""

import csv
from pathlib import Path

from corpus import SHARED, write_table
from publishing import publish_table

import voxtally

GOLDEN = SHARED / "papers" / "golden"


def golden_rows(name: str) -> list[dict[str, str]]:
    return list(csv.DictReader((GOLDEN / name).read_text().splitlines()))


def voice_table() -> Path:
    """voice.csv with its column `split`. It has no licence, so it and its trees stay out of the repository."""
    pairs = zip(golden_rows("voice.csv"), golden_rows("split.csv"), strict=True)
    return write_table(
        "voice.csv",
        [
            {name: float(cell) for name, cell in row.items() if name != "label"}
            | {"label": row["label"], "split": split["split"]}
            for row, split in pairs
        ],
    )


if __name__ == "__main__":
    tuning = voxtally.tune(voice_table())
    sparks = dict(zip(tuning.grid, golden_rows("spark-grid.csv"), strict=True))
    shown = {
        "The paper's choice": next(
            one for one in tuning.grid if one.settings == voxtally.TreeSettings("entropy", 20, 100)
        ),
        "Best on validation": tuning.best,
        "Worst": min(tuning.grid, key=lambda one: one.validation_auc),
    }
    rows = [
        [
            f"{name}: {one.settings}",
            f"{len(one.tree)} / {sparks[one]['nodes']}",
            f"{one.validation_auc:.4f} / {float(sparks[one]['validation_auc']):.4f}",
            f"{one.test_auc:.4f} / {float(sparks[one]['test_auc']):.4f}",
        ]
        for name, one in shown.items()
    ]
    publish_table("papers.md", "spark", ["voxtally / Spark", "Nodes", "Validation AUC", "Test AUC"], rows)
