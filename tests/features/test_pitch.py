import numpy as np
import parselmouth
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import RATE

import voxtally
from voxtally.audio.reader import read_audio
from voxtally.features.frontend import clip_features
from voxtally.features.pitch import pitch_curves


def octaves_from_praat(samples):
    frames, praat = (
        voxtally.frames(samples, sample_rate=RATE),
        parselmouth.Sound(samples, RATE).to_pitch(pitch_floor=60),
    )
    octaves = np.log2(frames.pitch / [praat.get_value_at_time(time + 0.01) for time in frames.times])[
        frames.speech > 0.5
    ]
    return np.abs(octaves[~np.isnan(octaves)])


def test_the_curve_follows_praats(female_samples, male_samples):
    for samples in (female_samples, male_samples):
        octaves = octaves_from_praat(samples)
        assert len(octaves) > 15
        assert np.median(octaves) < 0.03
        assert np.mean(octaves > 0.3) < 0.05


def test_a_strong_formant_is_not_taken_for_the_pitch(shared):
    frames = voxtally.frames(read_audio(next(shared.glob("data/*/speech/librispeech/27bd2f72.opus"))), sample_rate=RATE)
    pitch = frames.pitch[(frames.speech > 0.5) & ~np.isnan(frames.pitch)]
    assert np.mean(pitch > 250) < 0.01


def buzz(hz, seconds):
    phase = 2 * np.pi * hz * np.arange(int(seconds * RATE)) / RATE
    return sum(np.sin(order * phase) / order for order in range(1, 11)).astype(np.float32)


@given(st.floats(70, 600), st.floats(70, 600))
def test_a_real_change_of_voice_is_followed(first, second):
    curve = pitch_curves([clip_features(np.r_[buzz(first, 0.6), buzz(second, 0.6)])[::2]])
    assert curve[[2, 12, 18, 27]] == pytest.approx([first, first, second, second], rel=0.04)


@given(st.lists(st.integers(1, 80), min_size=1, max_size=5))
def test_a_window_gets_the_same_curve_in_any_company(male_samples, lengths):
    windows = [clip_features(male_samples)[::2][-length:] for length in lengths]
    alone = np.concatenate([pitch_curves([window]) for window in windows])
    assert np.mean(np.isclose(pitch_curves(windows), alone, equal_nan=True)) > 0.95  # Ties may fall either way.
