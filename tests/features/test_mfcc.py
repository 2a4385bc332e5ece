import librosa
import numpy as np
import parselmouth
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import lfilter
from support import RATE

from voxtally.features import mfcc
from voxtally.features.mfcc import mfcc_frames


def _librosa_static(samples, count):
    # librosa centres a 410-sample window in 512 samples.
    emphasised = np.pad(lfilter([1, -0.97], 1, samples), 51)
    spectrum = {"n_fft": 512, "hop_length": 160, "window": np.hamming(410), "win_length": 410, "center": False}
    bands = {"n_mels": 40, "fmin": 20, "fmax": 7600, "htk": True, "norm": None}
    mel = librosa.feature.melspectrogram(y=emphasised, sr=RATE, **spectrum, **bands)
    return librosa.feature.mfcc(S=np.log(np.maximum(mel, 1e-10)), n_mfcc=count + 1)[1:]


def test_static_coefficients_equal_librosas(female_samples):
    found = mfcc_frames([female_samples], "static").mfcc
    np.testing.assert_allclose(found.T, _librosa_static(female_samples, 38), atol=5e-3)


def test_deltas_equal_librosas(male_samples):
    frames = librosa.util.frame(lfilter([1, -0.97], 1, male_samples), frame_length=410, hop_length=160)
    energy = np.log(np.maximum(np.square(frames.T * np.hamming(410)).sum(axis=1), 1e-10))
    static = np.vstack([_librosa_static(male_samples, 12), energy])
    slope = librosa.feature.delta(static, width=5, mode="nearest")
    expected = np.vstack([static[:12], slope, librosa.feature.delta(slope, width=5, mode="nearest")])
    np.testing.assert_allclose(mfcc_frames([male_samples]).mfcc.T, expected, atol=5e-3)


@pytest.mark.parametrize("clip", ["female_samples", "male_samples"])
def test_f0_agrees_with_praat(clip, request):
    samples = request.getfixturevalue(clip)
    frames = mfcc_frames([samples])
    pitch = parselmouth.Sound(samples.astype(float), RATE).to_pitch(0.01, 60, 500)
    theirs = np.array([pitch.get_value_at_time(time) for time in frames.times])
    gaps = np.abs(frames.f0 / theirs - 1)
    assert np.mean(np.isnan(frames.f0) == np.isnan(theirs)) > 0.85
    assert np.nanmedian(gaps) < 0.01
    assert np.mean(gaps[~np.isnan(gaps)] > 0.2) < 0.03


@given(st.floats(61, 490))
def test_f0_covers_its_range(hz):
    phase = 2 * np.pi * hz * np.arange(3200) / RATE
    f0 = mfcc_frames([sum(np.sin(order * phase) / order for order in range(1, 6))]).f0
    assert np.median(f0) == pytest.approx(hz, rel=0.005)


@given(st.lists(st.integers(0, 4000), max_size=6), st.integers(0, 4000))
def test_frames_do_not_depend_on_the_blocks(female_samples, cuts, length):
    samples = female_samples[RATE : RATE + length]
    whole, parts = mfcc_frames([samples]), mfcc_frames(np.split(samples, sorted(cuts)))
    assert whole.inputs.shape == (max((length - 410) // 160 + 1, 0), 39)
    np.testing.assert_allclose(parts.inputs, whole.inputs, atol=1e-3)


def test_log_f0_is_interpolated_and_missing_only_without_any_voice(male_samples):
    frames = mfcc_frames([male_samples])
    assert np.isnan(frames.f0).any() and np.isfinite(frames.inputs).all()
    silence = mfcc_frames([np.zeros(RATE)]).inputs
    assert np.isfinite(silence[:, :38]).all() and np.isnan(silence[:, 38]).all()


def test_a_long_recording_gives_the_same_frames_in_parts(male_samples, monkeypatch):
    samples = np.tile(male_samples, 5)
    whole = mfcc_frames([samples])
    monkeypatch.setattr(mfcc, "_PART_FRAMES", 400)
    parts = list(mfcc.iter_mfcc_frames([samples]))
    assert len(parts) == 3
    for name in ("times", "mfcc", "f0"):
        np.testing.assert_allclose(np.concatenate([getattr(part, name) for part in parts]), getattr(whole, name))
