"""The SGRU with F0 for the paper's 18 whole epochs, beside its 97.5 %. Takes about 6 CPU minutes the first time."""

from itertools import compress

import numpy as np
from comparison import BUDGET, LONGEST_FRAMES, MOST_CLIPS
from corpus import WORK, adults, mfcc_inputs, static_inputs
from publishing import percent, publish_table
from voxtally.training.utterance.trials import TEST_SHARE, run_trial

from voxtally import UtteranceSettings
from voxtally.analysis.frames import sigmoid
from voxtally.evaluation.clips import score_clips
from voxtally.evaluation.intervals import Estimate
from voxtally.models.utterance import UtteranceModel
from voxtally.training.splits import hold_out
from voxtally.training.utterance.models import load_trainer

RUNS = {
    "As in the tables above": (BUDGET, mfcc_inputs),
    "18 whole epochs, 38 static MFCCs": (UtteranceSettings(layout="static", clip_seconds=1.5), static_inputs),
}


def accuracy(clips: list[dict[str, str]], probabilities: np.ndarray) -> str:
    female, speakers = [clip["gender"] == "female" for clip in clips], [clip["speaker"] for clip in clips]
    error = score_clips(female, probabilities, speakers).clip_error
    return percent(Estimate(1 - error.value, 1 - error.high, 1 - error.low))


def accuracies(model: UtteranceModel, clips: list[dict[str, str]], inputs: list[np.ndarray]) -> list[str]:
    """On all the clips, and without those whose label conflicts grossly with their pitch."""
    probabilities = sigmoid(np.array([logits.mean() for logits in model.judge_inputs(inputs)]))
    plausible = np.array([clip["suspect"] != "1" for clip in clips])
    return [accuracy(clips, probabilities), accuracy(list(compress(clips, plausible)), probabilities[plausible])]


if __name__ == "__main__":
    clips, dev = adults("train/speech", MOST_CLIPS), adults("dev/speech")
    female, speakers = np.array([clip["gender"] == "female" for clip in clips]), [clip["speaker"] for clip in clips]
    load_trainer(["sgru"])
    rows = []
    for name, (settings, measure) in RUNS.items():
        inputs = [frames[:LONGEST_FRAMES] for frames in measure([clip["path"] for clip in clips])]
        trial = run_trial(inputs, female, speakers, settings, WORK / "trials")
        tested = hold_out(speakers, female, TEST_SHARE, settings.seed)
        on_test = accuracies(trial.model, list(compress(clips, tested)), list(compress(inputs, tested)))
        rows.append(
            [
                name,
                *on_test,
                *accuracies(trial.model, dev, measure([clip["path"] for clip in dev])),
                f"{trial.cpu_seconds:.0f}",
            ]
        )
    header = [
        "SGRU with F0, seed 0",
        "Test speakers",
        "... without `suspect`",
        "`dev/speech`",
        "... without `suspect`",
        "CPU s",
    ]
    publish_table("papers.md", "full-sgru", header, rows)
