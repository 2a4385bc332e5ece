import numpy as np
import parselmouth
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import RATE

from voxtally.features.frontend import LEVELLINGS, clip_features, frame_power, network_input
from voxtally.features.pitch import median_pitch, track_pitch

TIME = np.arange(RATE // 2) / RATE


@given(st.tuples(st.floats(75, 600), st.just(1)) | st.tuples(st.floats(95, 600), st.just(2)))
def test_the_pitch_of_a_buzz_is_found_even_without_its_fundamental(case):
    hz, first_harmonic = case
    buzz = sum(np.sin(2 * np.pi * hz * k * TIME) / k for k in range(first_harmonic, int(7000 / hz)))
    assert median_pitch(track_pitch(clip_features(buzz.astype(np.float32)))) == pytest.approx(hz, rel=0.02)


def test_median_pitch_agrees_with_praat(female_samples, male_samples):
    for samples in (female_samples, male_samples):
        praat = parselmouth.Sound(samples.astype(float), RATE).to_pitch().selected_array["frequency"]
        ours = median_pitch(track_pitch(clip_features(samples)))
        assert ours == pytest.approx(np.median(praat[praat > 0]), rel=0.04)


def test_noise_and_silence_have_no_pitch():
    for samples in (np.random.default_rng(0).standard_normal(RATE, np.float32), np.zeros(RATE, np.float32)):
        assert median_pitch(track_pitch(clip_features(samples))) is None


@given(st.floats(-50, 60), st.sampled_from(list(LEVELLINGS)))
def test_the_network_does_not_see_gain(male_samples, decibels, levelling):
    scaled = male_samples * np.float32(10 ** (decibels / 20))
    expected = network_input(clip_features(male_samples), levelling)
    assert np.abs(network_input(clip_features(scaled), levelling) - expected).mean() < 0.002


def test_power_is_that_of_the_samples():
    samples = np.random.default_rng(0).standard_normal(RATE, np.float32)
    assert 10 * np.log10(frame_power(clip_features(samples)).mean()) == pytest.approx(0, abs=2)
