import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from support import RATE

from voxtally.audio.pcm import ENCODINGS, LiveAudio
from voxtally.errors import AudioError

_WRITERS = {
    "u8": lambda steps: (steps + 128).astype("u1"),
    "s16le": lambda steps: (steps << 8).astype("<i2"),
    "s32le": lambda steps: (steps << 24).astype("<i4"),
    "f32le": lambda steps: (steps / 128).astype("<f4"),
}


def convert(pieces, *settings):
    audio = LiveAudio(*settings)
    return np.concatenate([*(block for piece in pieces for block in audio.push(piece)), audio.flush()])


@given(
    arrays(np.int64, st.integers(0, 2000), elements=st.integers(-128, 127)),
    st.sampled_from(list(ENCODINGS)),
    st.integers(1, 999),
)
def test_every_encoding_reads_back(steps, encoding, size):
    data = _WRITERS[encoding](steps).tobytes()
    pieces = [data[at : at + size] for at in range(0, len(data), size)]
    assert np.array_equal(convert(pieces, RATE, 1, encoding), steps / 128)


@given(st.binary(max_size=4000), st.sampled_from(list(ENCODINGS)), st.integers(1, 64), st.floats(2000, 768_000))
def test_any_bytes_give_finite_samples_or_a_clear_error(data, encoding, channels, rate):
    try:
        assert np.isfinite(convert([data], rate, channels, encoding)).all()
    except AudioError as error:
        assert "NaN" in str(error)


@pytest.mark.parametrize("rate", [8000, 11_025, 44_100, 96_000])
def test_a_tone_keeps_its_pitch_and_length(rate):
    tone = convert([np.sin(2 * np.pi * 200 * np.arange(rate) / rate)], rate, 1, "s16le")
    assert len(tone) == RATE
    assert np.abs(np.fft.rfft(tone)).argmax() == 200
