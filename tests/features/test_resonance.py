import numpy as np
import parselmouth
import pytest
import soxr
from hypothesis import given, settings
from hypothesis import strategies as st
from parselmouth.praat import call
from scipy.signal import lfilter
from support import RATE

from voxtally.features.resonance import formants, resonance

TIMES = np.arange(0.1, 0.9, 0.04)


def voiced_times(samples):
    pitch = parselmouth.Sound(samples.astype(float), RATE).to_pitch(0.02)
    return pitch.xs()[pitch.selected_array["frequency"] > 0]


def vowel(pitch, scale):
    """A second of pulses through a tube, whose formants lie at 500, 1500, 2500 Hz and so on, times `scale`."""
    samples = lfilter([1], [1, -0.97], np.diff(np.arange(RATE + 1) * pitch // RATE))
    for hz in np.arange(500, 7900 / scale, 1000) * scale:
        pole = np.exp((-np.pi * (60 + hz / 30) + 2j * np.pi * hz) / RATE)
        samples = lfilter([1], np.poly([pole, pole.conjugate()]).real, samples)
    return samples - samples.mean()


@pytest.mark.parametrize(("voice", "ceiling"), [("female_samples", 5500), ("male_samples", 5000)])
def test_formants_and_their_height_are_praats(request, voice, ceiling):
    samples = request.getfixturevalue(voice)
    times = voiced_times(samples)
    praat = parselmouth.Sound(samples.astype(float), RATE).to_formant_burg(0.002, maximum_formant=ceiling)
    expected = np.array([[praat.get_value_at_time(number, time) for number in range(1, 5)] for time in times])
    assert np.nanmedian(np.abs(formants(samples, times, ceiling) / expected - 1), axis=0).max() < 0.02
    assert resonance(samples, times) == pytest.approx(np.exp(np.nanmean(np.log(expected))), rel=0.06)


def test_it_follows_formants_that_praat_shifts(male_samples):
    sound, ratios = parselmouth.Sound(male_samples.astype(float), RATE), np.array([0.85, 0.92, 1, 1.08, 1.16])
    shifted = [call(sound, "Change gender", 75, 600, ratio, 0, 1, 1).values[0] for ratio in ratios]
    heights = np.array([resonance(samples, voiced_times(male_samples)) for samples in shifted])
    assert heights / heights[2] == pytest.approx(ratios, abs=0.035)


@settings(max_examples=12)
@given(st.integers(90, 220), st.floats(0.9, 1.3), st.floats(1e-4, 1e4))
def test_it_is_that_of_the_tube_at_any_pitch_and_level(pitch, scale, gain):
    expected = scale * np.prod([500, 1500, 2500, 3500]) ** 0.25
    assert resonance(gain * vowel(pitch, scale), TIMES) == pytest.approx(expected, rel=0.05)


def test_what_cannot_be_measured_gets_none(female_samples):
    times = voiced_times(female_samples)
    telephone = soxr.resample(soxr.resample(female_samples, RATE, 8000), 8000, RATE)
    assert resonance(telephone, times) is None
    assert resonance(female_samples, times[:3]) is None
    assert resonance(np.zeros(RATE), TIMES) is None
