import numpy as np
import pytest
from support import RATE

import voxtally


def at_level(samples, decibels):
    return samples * 10 ** (decibels / 20) / samples.std()


def female_seconds(female_samples, male_samples, below, above_noise, apart=6):
    """A woman speaks alone in the model's windows, and a man some seconds later."""
    woman = np.pad(at_level(female_samples, -20 - below), (0, apart * RATE))
    samples = np.concatenate([woman, at_level(male_samples, -20)])
    samples += at_level(np.random.default_rng(0).normal(size=len(samples)), -20 - below - above_noise)
    timeline = voxtally.segment(samples, sample_rate=RATE)
    return sum(one.end - one.start for one in timeline if one.label == "female")


def test_a_voice_that_barely_leaks_in_is_not_counted(female_samples, male_samples):
    assert female_seconds(female_samples, male_samples, below=38, above_noise=12) == 0


@pytest.mark.parametrize(
    ("below", "above_noise", "apart"),
    [(22, 12, 6), (38, 40, 6), (38, 12, 30)],
    ids=["a quiet caller", "a clean recording at a low level", "far from louder speech"],
)
def test_other_quiet_voices_are_counted(female_samples, male_samples, below, above_noise, apart):
    assert female_seconds(female_samples, male_samples, below, above_noise, apart) > 2
