"""Adapt the shipped network to a corpus that it never saw, and measure gain and cost. Takes about two CPU minutes.

The corpus has four women, so there are four folds: each adapts to three quarters of the speakers and tests on the rest.
An argument names another network to start from.
"""

import sys

import numpy as np
from corpus import SHARED, adults, write_table
from publishing import percent, publish_table

import voxtally
from voxtally.audio.reader import read_audio
from voxtally.evaluation.clips import clip_error, score_clips
from voxtally.results import SPEECH_LABELS

CORPUS = "msc"
FOLDS = 4


def probabilities(model: voxtally.Model, recordings: list[np.ndarray]) -> np.ndarray:
    outcomes = voxtally.classify_many(recordings, sample_rate=16_000, model=model, jobs=1)
    return np.array([outcome.result.female_probability for outcome in outcomes], float)


def false_speech(model: voxtally.Model, recordings: list[np.ndarray]) -> float:
    found = [one.result for one in voxtally.segment_many(recordings, sample_rate=16_000, model=model, jobs=1)]
    return sum(one.seconds[label] for one in found for label in SPEECH_LABELS) / sum(one.duration for one in found)


def before_and_after(values: list[float]) -> list[str]:
    before, *after = 100 * np.array(values)
    return [f"{before:.1f}", f"{np.mean(after):.1f} (folds: {min(after):.1f} to {max(after):.1f})"]


if __name__ == "__main__":
    base = voxtally.load_model(*sys.argv[1:])
    clips, dev = [clip for clip in adults("train/speech") if clip["corpus"] == CORPUS], adults("dev/speech")
    female, dev_female = ([clip["gender"] == "female" for clip in rows] for rows in (clips, dev))
    speakers = [clip["speaker"] for clip in clips]
    in_order = sorted(set(zip(female, speakers, strict=True)))
    folds = np.array([in_order.index(pair) % FOLDS for pair in zip(female, speakers, strict=True)])
    audio, dev_audio = ([read_audio(clip["path"]) for clip in rows] for rows in (clips, dev))
    sounds = [read_audio(path) for path in sorted((SHARED / "data/dev/nonspeech").glob("*/*.opus"))]

    models, after = [base], np.zeros(len(clips))
    for fold in range(FOLDS):
        table = write_table("fold.csv", [clips[row] for row in np.flatnonzero(folds != fold)])
        models.append(voxtally.train(table, voxtally.AdaptSettings(base=base), hold_out=0, jobs=1).model)
        after[folds == fold] = probabilities(models[-1], [audio[row] for row in np.flatnonzero(folds == fold)])
    found = probabilities(base, audio), after
    rows = [
        [
            "Clip error on the corpus's other speakers",
            *(percent(score_clips(female, one, speakers).clip_error) for one in found),
        ],
        [
            "Clip error on `dev/speech`",
            *before_and_after([clip_error(dev_female, probabilities(one, dev_audio)) for one in models]),
        ],
        ["False speech on `dev/nonspeech`", *before_and_after([false_speech(one, sounds) for one in models])],
    ]
    publish_table("training.md", "adaptation", ["In %", "Before", "After"], rows)
