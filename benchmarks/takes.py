"""What the figures of a take rest on: typical voices, agreement with Praat, and how position follows a shift."""

import csv
import random

import numpy as np
import parselmouth
from inputs import ROOT, SHARED
from measure import table
from pages import publish
from parselmouth.praat import call
from scipy.stats import spearmanr

import voxtally
from voxtally.analysis.takes import Take, judge_take
from voxtally.audio.chunks import SAMPLE_RATE
from voxtally.audio.reader import Audio, read_audio
from voxtally.models.base import STEP_SECONDS

DATA = SHARED / "data"
PRAAT_CEILINGS = {"male": 5000, "female": 5500}  # As its manual advises.
MODEL = voxtally.load_model()


def take_of(samples: np.ndarray) -> Take:
    return judge_take(MODEL, Audio(samples, SAMPLE_RATE))


def voices(folder: str, gender: str, count: int) -> list[tuple[np.ndarray, Take]]:
    """One clip each of adults whose resonance can be measured."""
    with open(DATA / folder / "speech.csv", encoding="utf-8") as file:
        rows = [row for row in csv.DictReader(file) if row["gender"] == gender and 3 < float(row["duration"]) < 8]
    adults = [row for row in rows if row["age"] != "teens" and not (row["age"].isdigit() and int(row["age"]) < 18)]
    paths = list({row["speaker"]: row["path"] for row in adults if row["suspect"] == "0"}.values())
    clips = [read_audio(DATA / folder / path) for path in random.Random(0).sample(paths, min(count, len(paths)))]
    return [(clip, take) for clip in clips if (take := take_of(clip)).position is not None]


def praat_resonance(samples: np.ndarray, take: Take, ceiling: int) -> float:
    found = parselmouth.Sound(samples.astype(float), SAMPLE_RATE).to_formant_burg(maximum_formant=ceiling)
    times = (np.flatnonzero(take.pitch) + 0.5) * STEP_SECONDS
    return np.exp(np.nanmean(np.log([[found.get_value_at_time(n, time) for n in range(1, 5)] for time in times])))


def rank_correlation(samples: np.ndarray) -> float:
    sound, pitches = parselmouth.Sound(samples.astype(float), SAMPLE_RATE), np.linspace(113, 169, 20)
    takes = [take_of(call(sound, "Change gender", 75, 600, 1, hz, 1, 1).values[0]) for hz in pitches]
    return spearmanr(pitches, np.array([take.position for take in takes], float), nan_policy="omit").statistic


def figures(gender: str) -> dict[str, str]:
    typical, held_out = [take for _, take in voices("train", gender, 100)], voices("dev", gender, 40)
    gaps = [abs(take.resonance / praat_resonance(clip, take, PRAAT_CEILINGS[gender]) - 1) for clip, take in held_out]
    parselmouth.praat.run("random_initializeWithSeedUnsafelyButPredictably(0)")  # Its resynthesis is partly random.
    ranks = [rank_correlation(clip) for clip, _ in held_out[5:20]]  # The figure was designed on the first five.
    low, high = np.percentile([take.position for _, take in held_out], [10, 90])
    return {
        "Median pitch, training speakers": f"{np.median([take.clip.median_f0 for take in typical]):.0f} Hz",
        "Median resonance, training speakers": f"{np.median([take.resonance for take in typical]):,.0f} Hz",
        "Position of the middle 80 % of other speakers": f"{low:.0f} to {high:.0f}",
        "Resonance against Praat's at its advised ceiling: median difference": f"{np.median(gaps):.1%}",
        "Voices whose position follows 20 shifts of pitch from 113 to 169 Hz, with a rank correlation of 0.9": (
            f"{sum(rank >= 0.9 for rank in ranks)} of {len(ranks)}"
        ),
    }


if __name__ == "__main__":
    men, women = map(figures, PRAAT_CEILINGS)
    rows = [(name, men[name], women[name]) for name in men]
    publish(ROOT / "docs" / "web.md", "takes", table(("Measure", "Men", "Women"), rows))
