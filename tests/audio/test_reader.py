import contextlib
import io

import av
import numpy as np
import odd_files
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import RATE, add_sound, encode

from voxtally import AudioError
from voxtally.audio.reader import Audio, read_audio
from voxtally.options import Part

NOISE = np.random.default_rng(0).integers(-9000, 9000, 5 * RATE).astype(np.int16)
FILES = [odd_files.wav(NOISE), odd_files.wav(NOISE, container="FLAC")]


@given(st.sampled_from([8_000, 11_025, 16_000, 44_100, 96_000]), st.floats(100, 3000), st.integers(1, 3))
def test_a_tone_keeps_its_pitch_level_and_length_at_any_rate(rate, hz, channels):
    tone = np.sin(2 * np.pi * hz * np.arange(2 * rate) / rate)
    samples = read_audio(np.stack([tone] * channels, axis=1), rate)
    assert len(samples) == 2 * RATE
    assert np.abs(samples - np.sin(2 * np.pi * hz * np.arange(2 * RATE) / RATE))[500:-500].max() <= 0.03


@given(st.sampled_from([*FILES, NOISE]), st.integers(0, 4999), st.integers(0, 6000))
def test_a_part_is_exactly_those_samples(source, start_ms, length_ms):
    audio = Audio(source, RATE, Part(start_ms / 1000, (start_ms + length_ms) / 1000))
    expected = NOISE[start_ms * 16 : (start_ms + length_ms) * 16] / 32768
    assert np.array_equal(read_audio(audio), expected)
    assert audio.duration == pytest.approx(len(expected) / RATE)


@pytest.mark.parametrize("source", FILES, ids=["wav", "flac"])
def test_a_start_past_the_end_is_an_error(source):
    with pytest.raises(AudioError, match=r"ends at 5\.00 s"):
        read_audio(Audio(source, part=Part(start=6)))


@pytest.mark.parametrize(
    "array",
    [NOISE, NOISE.astype(np.int32) << 16, NOISE.astype(np.int64), NOISE / 32768, NOISE[None], np.c_[NOISE, NOISE]],
)
def test_arrays_of_any_type_and_layout_agree(array):
    assert read_audio(array, RATE) == pytest.approx(NOISE / 32768)


def test_misuse_says_what_is_needed():
    with pytest.raises(ValueError, match="sample_rate"):
        read_audio(NOISE)
    with pytest.raises(TypeError, match="binary file"):
        read_audio(io.StringIO("text"))
    with pytest.raises(AudioError, match="shape"):
        read_audio(np.zeros((2, 3, 4)), RATE)


def test_tracks_are_counted_from_zero():
    file = io.BytesIO()
    with av.open(file, "w", format="matroska") as container:
        tracks = [add_sound(container, np.zeros(seconds * RATE), "flac") for seconds in (1, 2)]
        container.mux([packet for track in tracks for packet in track()])
    assert [round(len(read_audio(Audio(file.getvalue(), part=Part(track=track)))) / RATE) for track in (0, 1)] == [1, 2]
    with pytest.raises(AudioError, match="no audio track 2; the file has 2"):
        read_audio(Audio(file.getvalue(), part=Part(track=2)))


def test_progress_reaches_the_total_and_can_cancel():
    calls = []
    read_audio(Audio(FILES[1], progress=lambda *call: calls.append(call)))
    assert calls[-1] == pytest.approx((5, 5))

    def cancel(done, total):
        raise ConnectionResetError

    with pytest.raises(ConnectionResetError):
        read_audio(Audio(FILES[1], progress=cancel))


_SHORT = NOISE[:4000] / 32768
_KINDS = [("mp3", "libmp3lame"), ("ipod", "aac"), ("webm", "libopus"), ("mpegts", "mp2"), ("wav", "pcm_s16le")]
_KINDS += [("flac", "flac"), ("ogg", "libopus"), ("adts", "aac")]


@settings(max_examples=300)
@given(
    st.sampled_from([encode(_SHORT, *kind) for kind in _KINDS]),
    st.lists(st.tuples(st.floats(0, 0.999), st.integers(0, 255)), min_size=1, max_size=20),
    st.floats(0.2, 1.5),
)
def test_mangled_files_give_audio_or_a_clear_error(data, edits, kept):
    data = bytearray(data)
    for where, value in edits:
        data[int(where**3 * len(data))] = value
    with contextlib.suppress(AudioError):
        assert np.isfinite(read_audio(Audio(data[: int(kept * len(data))], part=Part(end=30)))).all()
