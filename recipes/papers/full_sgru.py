"""The SGRU with F0 for the paper's 18 whole epochs, beside its 97.5 %. On the docs' data: about 6 CPU minutes."""

from functools import partial
from itertools import compress

import numpy as np
from comparison import BUDGET, OPTIONS, training_data
from corpus import DEV, adults
from publishing import Run, name_of, percent

from voxtally import UtteranceSettings
from voxtally.evaluation.clips import score_clips
from voxtally.evaluation.intervals import Estimate
from voxtally.models.declarations import sigmoid
from voxtally.models.utterance import UtteranceModel
from voxtally.training.preparation import Prepared, add_values, mfcc_inputs
from voxtally.training.splits import hold_out
from voxtally.training.utterance.compare import TEST_SHARE, run_trial
from voxtally.training.utterance.models import load_trainer

RUNS = {
    "As in the tables above": BUDGET,
    "18 whole epochs, 38 static MFCCs": UtteranceSettings(layout="static", clip_seconds=1.5),
}


def accuracies(model: UtteranceModel, data: Prepared, chosen: np.ndarray, name: str) -> list[tuple[str, str]]:
    """Headed cells: for the chosen clips, and for those of them that a column `suspect` does not mark with 1."""
    clips = list(compress(data.examples, chosen))
    found = sigmoid(np.array([logits.mean() for logits in model.judge_inputs(list(compress(data.values, chosen)))]))

    def accuracy(rows: list[int]) -> str:
        female, speakers = [clips[row].female for row in rows], [clips[row].speaker for row in rows]
        error = score_clips(female, found[rows], speakers).clip_error
        return percent(Estimate(*(None if one is None else 1 - one for one in (error.value, error.high, error.low))))

    cells = [(name, accuracy(list(range(len(clips)))))]
    if "suspect" in clips[0].groups:
        plausible = [row for row, clip in enumerate(clips) if clip.groups["suspect"] != "1"]
        cells.append(("... without `suspect`", accuracy(plausible)))
    return cells


if __name__ == "__main__":
    run = Run.of_arguments(__doc__, **OPTIONS, test="A manifest of other speakers, to score on as well.")
    load_trainer(["sgru"])
    rows = []
    for name, settings in RUNS.items():
        data = training_data(run, settings.layout)
        trial = run_trial(data, run.budget(settings), run.work / "trials")
        model, tested = UtteranceModel(trial), hold_out(data.speakers, data.is_female, TEST_SHARE, settings.seed)
        cells = [("SGRU with F0, seed 0", name), *accuracies(model, data, tested, "Test speakers")]
        if manifest := run.source("test", DEV):
            add_values(test := adults(manifest), partial(mfcc_inputs, layout=settings.layout))
            cells += accuracies(model, test, np.ones(len(test.examples), bool), name_of(manifest))
        header, values = zip(*cells, ("CPU s", f"{trial.provenance['cpu_seconds']:.0f}"), strict=True)
        rows.append(values)
    run.publish("papers.md", "full-sgru", header, rows)
