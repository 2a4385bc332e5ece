"""Train the shipped `tree` on `data/train`, and draw the decision-tree paper's three figures. Takes a minute."""

from dataclasses import replace

import numpy as np
from corpus import ROOT, acoustic_rows, adults, write_table
from publishing import IMAGES

import voxtally
from voxtally.features.acoustic import by_name
from voxtally.plots.style import save_figure
from voxtally.plots.tree import draw_tree
from voxtally.training.tree.figures import draw_tuning

MOST_CLIPS = 4  # For each speaker, so that a few talkative ones do not shape the tree.
SPLITS = 10  # One split's best point is mostly luck.

if __name__ == "__main__":
    clips = adults("train/speech", MOST_CLIPS)
    features = acoustic_rows([clip["path"] for clip in clips])
    rows = [
        by_name(row) | {name: clip[name] for name in ("gender", "speaker")}
        for clip, row in zip(clips, features, strict=True)
    ]
    table = write_table("train-speech-features.csv", rows)
    tunings = [voxtally.tune(table, seed=seed) for seed in range(SPLITS)]
    means = np.mean([[one.validation_auc for one in tuning.grid] for tuning in tunings], axis=0)
    settings = tunings[0].grid[means.argmax()].settings
    print(f"{settings}: mean validation AUC {means.max():.4f}")

    model = voxtally.train(table, settings, hold_out=0).model
    credit = {"corpora": sorted({clip["corpus"] for clip in clips})}
    replace(model.file, provenance=model.file.provenance | credit).save(
        ROOT / "src/voxtally/models/weights/tree.safetensors"
    )
    figures = draw_tuning(tunings[0]) | {"tree": draw_tree(model.tree, f"The shipped tree: {settings}")}
    for name, figure in figures.items():
        save_figure(figure, IMAGES / f"paper-{name}.png")
