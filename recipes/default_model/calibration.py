"""Fit the two numbers that turn a voice's mean output into honest odds, on held-out speakers."""

from collections import Counter

import numpy as np
from scipy.optimize import minimize

from voxtally.analysis.verdicts import iter_evidence
from voxtally.audio.chunks import SAMPLE_RATE
from voxtally.audio.reader import Audio
from voxtally.models.base import STEP_SECONDS, Model
from voxtally.options import Options
from voxtally.training.augmentation import backgrounds
from voxtally.training.augmentation.acoustics import at_level, log_uniform, transmit
from voxtally.training.augmentation.corpus import Corpus, Voice
from voxtally.training.augmentation.voice_changes import VoiceChanges, speak

_CLIPS_PER_SPEAKER = 3


def labelled_voices(held: Corpus) -> list[Voice]:
    """A few clips of each adult, so that no speaker dominates."""
    counts: Counter[str] = Counter()
    voices = []
    for voice in held.voices:
        counts[voice.speaker] += 1
        if voice.female is not None and counts[voice.speaker] <= _CLIPS_PER_SPEAKER:
            voices.append(voice)
    return voices


def roughened(voice: Voice, held: Corpus, rng: np.random.Generator) -> np.ndarray:
    """A part of the clip, perhaps at another pitch, over music or noise and through some channel."""
    samples = speak(voice, log_uniform(rng, 0.6, 5), VoiceChanges(swapped=0), rng).samples
    background = backgrounds.noise if rng.random() < 0.6 else backgrounds.music
    samples = samples + at_level(background(held, len(samples), rng), -rng.uniform(3, 40))
    return at_level(transmit(samples, rng), -26)


def fit_calibration(model: Model, held: Corpus) -> dict[str, float]:
    """Minimise the log loss on the clips as they are and roughened, with the genders weighted equally."""
    rng = np.random.default_rng(0)
    voices = labelled_voices(held)
    clips = [voice.samples for voice in voices] + [roughened(voice, held, rng) for voice in voices]
    heard = iter_evidence((Audio(clip, SAMPLE_RATE) for clip in clips), model, Options())
    signs, logits, seconds = np.array(
        [
            (1 if voice.female else -1, evidence.weighted_logits / evidence.weight, evidence.weight * STEP_SECONDS)
            for voice, (_, evidence) in zip(voices * 2, heard, strict=True)
            if evidence.weight
        ]
    ).T

    def loss(guess: np.ndarray) -> float:
        losses = np.logaddexp(0, -signs * guess[0] * logits * seconds / (seconds + guess[1]))
        return losses[signs > 0].mean() + losses[signs < 0].mean()

    scale, half_trust_seconds = minimize(loss, [1, 0.2], bounds=[(0.1, 5), (0, 5)]).x.round(3).tolist()
    return {"scale": scale, "half_trust_seconds": half_trust_seconds}
