"""Train the shipped `tree`, and draw the decision-tree paper's three figures. On the docs' data this takes a minute.

With other data, the tree and the figures go to the work folder.
"""

from dataclasses import replace

import numpy as np
from corpus import ROOT, TRAIN, adults, labels_of
from publishing import IMAGES, Run

import voxtally
from voxtally.evaluation.predictions import no_progress
from voxtally.features.acoustic import by_name
from voxtally.plots.style import save_figure
from voxtally.plots.tree import draw_tree
from voxtally.training.preparation import add_acoustic_features
from voxtally.training.tree.figures import draw_tuning

MOST_CLIPS = 4  # For each speaker, so that a few talkative ones do not shape the tree.
SPLITS = 10  # One split's best point is mostly luck.

if __name__ == "__main__":
    run = Run.of_arguments(__doc__, data="A manifest with genders and speakers, at least three of each gender.")
    data = adults(run.source("data", TRAIN), MOST_CLIPS)
    add_acoustic_features(data, "voicecsv", no_progress)
    rows = [by_name(row) | labels_of(clip) for clip, row in zip(data.examples, data.values, strict=True)]
    table = run.write_table("train-speech-features.csv", rows)
    tunings = [voxtally.tune(table, seed=seed) for seed in range(SPLITS)]
    means = np.mean([[one.validation_auc for one in tuning.grid] for tuning in tunings], axis=0)
    settings = tunings[0].grid[means.argmax()].settings
    print(f"{settings}: mean validation AUC {means.max():.4f}")

    weights, images = (ROOT / "src/voxtally/models/weights", IMAGES) if run.is_for_docs else (run.work, run.work)
    model = voxtally.train(table, settings, hold_out=0).model
    credit = {"corpora": sorted({clip.groups["corpus"] for clip in data.examples if clip.groups.get("corpus")})}
    replace(model.file, provenance=model.file.provenance | credit).save(weights / "tree.safetensors")
    title = f"The {'shipped' if run.is_for_docs else 'best'} tree: {settings}"
    for name, figure in (draw_tuning(tunings[0]) | {"tree": draw_tree(model.tree, title)}).items():
        save_figure(figure, images / f"paper-{name}.png")
    print(f"Wrote tree.safetensors to {weights}, and the figures to {images}")
