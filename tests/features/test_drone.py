import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import butter, sosfilt
from support import RATE

import voxtally
from voxtally.features.drone import drone_salience
from voxtally.features.frontend import FEATURE_COUNT, MEL_BANDS, clip_features


def drone_of(features):
    return drone_salience(features[..., :MEL_BANDS], features[..., MEL_BANDS:])


def buzz(hz, length, harmonics):
    return sum(np.sin(2 * np.pi * hz * k * np.arange(length) / RATE) / k for k in range(1, harmonics + 1))


def beside(speech, sound, decibels):
    return (speech + sound * speech.std() / sound.std() * 10 ** (decibels / 20)).astype(np.float32)


@pytest.mark.parametrize("seed", range(3))
def test_a_woman_in_a_car_keeps_her_label(female_samples, seed):
    noise = np.random.default_rng(seed).standard_normal(len(female_samples))
    in_car = beside(female_samples, sosfilt(butter(2, 120, fs=RATE, output="sos"), noise), 10)
    assert drone_of(clip_features(in_car)).any()
    clean, heard = (voxtally.segment(one, sample_rate=RATE).seconds["female"] for one in (female_samples, in_car))
    assert heard > 0.85 * clean > 0


def test_clean_speech_a_held_note_and_a_bass_line_are_no_drone(female_samples, male_samples):
    length = len(female_samples)
    bass = buzz(55, length, 3) * (np.arange(length) % RATE < RATE // 2)
    note = buzz(110, length, 40).astype(np.float32)
    for samples in (female_samples, male_samples, note, beside(female_samples, bass, 15)):
        assert not drone_of(clip_features(samples)).any()


@given(st.integers(2, 60), st.integers(0, 1000))
def test_a_batch_gives_what_each_window_gives_alone(frames, seed):
    rng = np.random.default_rng(seed)
    batch = rng.random((3, frames, FEATURE_COUNT), np.float32) * rng.random((3, frames, 1), np.float32)
    batch[0, :, :3] += 10
    batch[2] = 0
    assert np.allclose(drone_of(batch), list(map(drone_of, batch)), atol=1e-6)
    assert not drone_of(batch)[2].any()
