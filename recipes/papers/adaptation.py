"""Adapt the shipped network to a corpus that it never saw, and measure gain and cost. About two CPU minutes.

The docs' corpus has four women, so there are four folds: each adapts to three quarters of the speakers, and is tested
on the rest.
"""

from itertools import compress
from pathlib import Path

import numpy as np
from corpus import DEV, SHARED, TRAIN, adults, probabilities, row_of
from publishing import Run, name_of, percent

import voxtally
from voxtally.analysis.pipeline import Pipeline
from voxtally.evaluation.clips import clip_error, score_clips
from voxtally.results import SPEECH_LABELS

CORPUS = "msc"
FOLDS = 4


def false_speech(model: voxtally.Model, folder: Path) -> float:
    found = [one.result for one in voxtally.segment_many(folder, model=model, jobs=1) if one.result]
    if not found:
        raise voxtally.FormatError(folder, "there is no audio")
    return sum(one.seconds[label] for one in found for label in SPEECH_LABELS) / sum(one.duration for one in found)


def before_and_after(values: list[float]) -> list[str]:
    before, *after = 100 * np.array(values)
    return [f"{before:.1f}", f"{np.mean(after):.1f} (folds: {min(after):.1f} to {max(after):.1f})"]


if __name__ == "__main__":
    run = Run.of_arguments(
        __doc__,
        data="A manifest to adapt to, with genders and speakers, at least two of each gender.",
        test="A manifest of other speech, to see what adapting costs there.",
        sounds="A folder of recordings without speech, to see how much of them passes for speech.",
        model="The network to start from. Default: the shipped one.",
        quick="Adapt for one step, to see that everything runs.",
    )
    base = voxtally.load_model(run.given.get("model"))
    settings = voxtally.AdaptSettings(base=base, **({"steps": 1} if "quick" in run.given else {}))
    data = adults(run.source("data", TRAIN), corpus=None if "data" in run.given else CORPUS)
    voices = [(clip.female, clip.speaker) for clip in data.examples]
    fold_of = {voice: number % FOLDS for number, voice in enumerate(sorted(set(voices)))}
    folds = np.array([fold_of[voice] for voice in voices])

    models, after = [base], np.zeros(len(voices))
    for fold in range(FOLDS):
        table = run.write_table("fold.csv", list(map(row_of, compress(data.examples, folds != fold))))
        models.append(voxtally.train(table, settings, hold_out=0, jobs=1).model)
        after[folds == fold] = probabilities(Pipeline(models[-1]), list(compress(data.examples, folds == fold)))
    found = probabilities(Pipeline(base), data.examples), after
    errors = [percent(score_clips(data.is_female, one, data.speakers).clip_error) for one in found]
    rows = [["Clip error on the corpus's other speakers", *errors]]
    if manifest := run.source("test", DEV):
        test = adults(manifest)
        errors = [clip_error(test.is_female, probabilities(Pipeline(one), test.examples)) for one in models]
        rows.append([f"Clip error on {name_of(manifest)}", *before_and_after(errors)])
    if sounds := run.source("sounds", SHARED / "data/dev/nonspeech"):
        shares = [false_speech(one, sounds) for one in models]
        rows.append([f"False speech on {name_of(sounds)}", *before_and_after(shares)])
    run.publish("training.md", "adaptation", ["In %", "Before", "After"], rows)
