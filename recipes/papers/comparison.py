"""The SGRU paper's two tables, on `data/train`. Takes about 20 CPU minutes, and resumes."""

import numpy as np
from corpus import WORK, adults, mfcc_inputs
from publishing import publish_table

from voxtally import UtteranceSettings
from voxtally.training.utterance.compare import COMPARED, Standing, compare
from voxtally.training.utterance.models import load_trainer

MOST_CLIPS = 4  # For each speaker.
LONGEST_FRAMES = 600
BUDGET = UtteranceSettings(epochs=5, epoch_clips=900, clip_seconds=1.5)
PUBLISHED = {"sgru": (94.6, 97.5), "gru": (89.5, 91.8), "lstm": (90.2, 92.3), "cnn": (91.5, 93.1), "knn": (87.2, 88.3)}
TABLES = {"recurrent": ("sgru", "gru", "lstm"), "baselines": ("sgru", "cnn", "knn")}


def row(plain: Standing, with_f0: Standing) -> list[str]:
    accuracies = (f"{100 * one.accuracy:.1f} ± {100 * one.deviation:.1f}" for one in (plain, with_f0))
    seconds = f"{(plain.cpu_seconds + with_f0.cpu_seconds) / 2:.1f}"
    return [plain.architecture.upper(), *accuracies, seconds, " / ".join(map(str, PUBLISHED[plain.architecture]))]


if __name__ == "__main__":
    clips = adults("train/speech", MOST_CLIPS)
    inputs = [frames[:LONGEST_FRAMES] for frames in mfcc_inputs([clip["path"] for clip in clips])]
    female, speakers = np.array([clip["gender"] == "female" for clip in clips]), [clip["speaker"] for clip in clips]
    load_trainer(COMPARED)
    standings = compare(inputs, female, speakers, COMPARED, range(3), BUDGET, WORK / "trials", print)
    for name, architectures in TABLES.items():
        rows = [row(*(one for one in standings if one.architecture == wanted)) for wanted in architectures]
        publish_table("papers.md", name, ["Classifier", "MFCC", "MFCC + F0", "Training, CPU s", "The paper"], rows)
