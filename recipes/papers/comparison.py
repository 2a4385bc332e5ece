"""The SGRU paper's two tables. On the docs' data this takes about 20 CPU minutes, and resumes."""

from functools import partial

from corpus import TRAIN, adults
from publishing import Run

from voxtally import UtteranceSettings
from voxtally.training.preparation import Prepared, add_values, mfcc_inputs
from voxtally.training.utterance.compare import COMPARED, Standing, compare_prepared
from voxtally.training.utterance.models import load_trainer

MOST_CLIPS = 4  # For each speaker.
LONGEST_FRAMES = 600
BUDGET = UtteranceSettings(epochs=5, epoch_clips=900, clip_seconds=1.5)
PUBLISHED = {"sgru": (94.6, 97.5), "gru": (89.5, 91.8), "lstm": (90.2, 92.3), "cnn": (91.5, 93.1), "knn": (87.2, 88.3)}
TABLES = {"recurrent": ("sgru", "gru", "lstm"), "baselines": ("sgru", "cnn", "knn")}
OPTIONS = {
    "data": "A manifest with genders and speakers, at least three of each gender.",
    "quick": "Train tiny networks for a moment, to see that everything runs.",
}


def training_data(run: Run, layout: str) -> Prepared:
    data = adults(run.source("data", TRAIN), MOST_CLIPS)
    add_values(data, partial(mfcc_inputs, layout=layout))
    data.values = [frames[:LONGEST_FRAMES] for frames in data.values]
    return data


def row(plain: Standing, with_f0: Standing) -> list[str]:
    accuracies = (f"{100 * one.accuracy:.1f} ± {100 * one.deviation:.1f}" for one in (plain, with_f0))
    seconds = f"{(plain.cpu_seconds + with_f0.cpu_seconds) / 2:.1f}"
    return [plain.architecture.upper(), *accuracies, seconds, " / ".join(map(str, PUBLISHED[plain.architecture]))]


if __name__ == "__main__":
    run = Run.of_arguments(__doc__, **OPTIONS)
    load_trainer(COMPARED)
    data = training_data(run, BUDGET.layout)
    standings = compare_prepared(data, COMPARED, range(3), run.budget(BUDGET), run.work / "trials", print)
    for name, architectures in TABLES.items():
        rows = [row(*(one for one in standings if one.architecture == wanted)) for wanted in architectures]
        run.publish("papers.md", name, ["Classifier", "MFCC", "MFCC + F0", "Training, CPU s", "The paper"], rows)
