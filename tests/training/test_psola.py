import numpy as np
import parselmouth
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.signal import lfilter, welch
from support import RATE

from voxtally.training.augmentation.formants import move_first_formant
from voxtally.training.augmentation.psola import CONTOUR_HOP, find_cycles, overlap_add

FORMANT_HZ = 700


def vowel(pitch_hz):
    harmonics = np.arange(pitch_hz, RATE / 2, pitch_hz)
    pulses = np.cos(2 * np.pi * harmonics[:, None] * np.arange(RATE) / RATE).mean(axis=0)
    pole = 0.97 * np.exp(2j * np.pi * FORMANT_HZ / RATE)
    return lfilter([0.05], np.poly([pole, pole.conjugate(), 0.9]).real, pulses).astype(np.float32)


@settings(max_examples=15)
@given(st.floats(90, 260))
def test_cycles_are_one_period_long(pitch_hz):
    centres, lengths = find_cycles(vowel(pitch_hz))
    assert len(centres) > 0.9 * pitch_hz
    assert np.median(lengths) == pytest.approx(RATE / pitch_hz, abs=1)


@pytest.mark.parametrize(("source_hz", "target_hz"), [(110, 230), (220, 125), (120, 80)])
def test_the_pitch_moves_and_the_formant_stays(source_hz, target_hz):
    source = vowel(source_hz)
    times = np.arange(0, RATE, CONTOUR_HOP)
    moved = overlap_add(source, *find_cycles(source), times, np.full(len(times), float(target_hz)))

    pitch = parselmouth.Sound(moved.astype(float), RATE).to_pitch(pitch_floor=60).selected_array["frequency"]
    assert np.median(pitch[pitch > 0]) == pytest.approx(target_hz, rel=0.02)
    hz, spectrum = welch(np.diff(moved), RATE, nperseg=96, nfft=1024)
    assert hz[spectrum.argmax()] == pytest.approx(FORMANT_HZ, abs=100)


@pytest.mark.parametrize("ratio", [0.85, 1, 1.3])
def test_the_first_formant_moves_alone(ratio):
    source = vowel(100)
    moved = move_first_formant(source, ratio, 100)
    hz, spectrum = welch(np.diff(moved), RATE, nperseg=1600)
    assert hz[spectrum.argmax()] == round(FORMANT_HZ * ratio, -2)
    assert np.allclose(moved, source, atol=1e-4) == (ratio == 1)
