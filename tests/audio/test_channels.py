import io

import av
import numpy as np
import odd_files
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import RATE, encode

import voxtally
from voxtally import AudioError
from voxtally.audio.inputs import Input
from voxtally.audio.mixing import mix_down
from voxtally.audio.parts import iter_audio
from voxtally.audio.reader import Audio, read_audio
from voxtally.options import Part

_TIME = np.arange(RATE) / RATE
VOICE, MUSIC = (0.2 * np.sin(2 * np.pi * hz * _TIME) for hz in (400, 1000))


def level(samples, hz):
    return np.abs(np.fft.rfft(samples[RATE // 4 :][: RATE // 2]))[hz // 2] / (RATE / 4)


def surround(layout, container_format, codec, voiced="FC"):
    """A voice in one speaker, and music 12 dB lower in each of the rest."""
    channels = [VOICE if one.name == voiced else MUSIC / 4 for one in av.AudioLayout(layout).channels]
    file = io.BytesIO()
    with av.open(file, "w", format=container_format) as container:
        stream = container.add_stream(codec, rate=48_000, layout=layout)
        frame = av.AudioFrame.from_ndarray(np.array(channels, np.float32).T.reshape(1, -1), "flt", layout)
        frame.rate = RATE
        container.mux([*stream.encode(frame), *stream.encode(None)])
    return file.getvalue()


@pytest.mark.parametrize(
    "kind",
    [
        ("5.1", "wav", "pcm_s16le"),
        ("5.1(side)", "ac3", "ac3"),
        ("5.1", "ipod", "aac"),
        ("5.1", "ogg", "libopus"),
        ("7.1", "flac", "flac"),
        ("3.0", "wav", "pcm_s24le"),
        ("5.1", "matroska", "pcm_s16le"),  # This one names no speakers.
    ],
    ids=str,
)
def test_the_centre_keeps_its_lead_over_the_rest(kind):
    samples = read_audio(surround(*kind))
    assert level(samples, 400) > 3 * level(samples, 1000)


def test_without_a_centre_all_channels_count_alike_and_none_is_ever_dropped():
    assert level(read_audio(surround("quad", "wav", "pcm_s16le", "BL")), 400) == pytest.approx(0.05, rel=0.01)
    assert level(read_audio(surround("5.1", "flac", "flac", "LFE")), 400) > 0.01


_HUM = 0.3 * np.sin(2 * np.pi * 50 * _TIME)


@pytest.mark.parametrize("rate", [8_000, RATE, 48_000])
@pytest.mark.parametrize("opposite", [0.3, _HUM, 0.5 * _TIME], ids=["offset", "hum", "drift"])
def test_what_is_opposite_beside_a_voice_does_not_cancel_it(opposite, rate):
    data = odd_files.wav(np.stack([VOICE + opposite, VOICE - opposite], axis=1), rate)
    assert level(read_audio(data), 400) == pytest.approx(0.2, rel=0.02)


def test_a_voice_in_opposite_phase_survives_a_common_offset():
    assert level(read_audio(np.stack([VOICE + 0.4, 0.4 - VOICE]), RATE), 400) == pytest.approx(0.2, rel=0.02)


@given(st.lists(st.floats(0, 1), min_size=2, max_size=5), st.integers(0, 3000))
def test_channels_in_phase_are_averaged(gains, length):
    channels = np.outer(gains, VOICE[:length]).astype(np.float32)
    assert mix_down(channels, RATE) == pytest.approx(channels.mean(axis=0), abs=1e-6)


@pytest.fixture(scope="module")
def call(tmp_path_factory, female_samples, male_samples):
    path, length = tmp_path_factory.mktemp("call") / "call.flac", min(len(female_samples), len(male_samples))
    path.write_bytes(odd_files.wav(np.c_[female_samples[:length], male_samples[:length]], container="FLAC"))
    return path


def test_each_party_to_a_call_is_heard_alone(call, male_samples):
    assert [voxtally.classify(call, channel=channel).label for channel in (0, 1)] == ["female", "male"]
    right = read_audio(Audio(call, part=Part(channel=1)))
    assert np.array_equal(right, male_samples[: len(right)])
    for resample in (False, True):
        features = voxtally.acoustic_features(call, channel=1, resample=resample)
        assert features == voxtally.acoustic_features(right, sample_rate=RATE, resample=resample)


def test_parts_of_either_channel_come_from_one_pass(call):
    items = [Input(str(call), "call", Part(start / 2, start / 2 + 1, channel=start % 2)) for start in range(4)]
    for item, audio in zip(items, iter_audio(items, None), strict=True):
        assert np.array_equal(read_audio(audio), read_audio(item.audio()))


def test_a_channel_that_is_not_there_is_an_error_even_in_silence():
    with pytest.raises(AudioError, match="no channel 1; the audio has 1, counted") as caught:
        read_audio(Audio(odd_files.wav(np.zeros(RATE)), part=Part(channel=1)))
    assert caught.value.kind == "no_track"
    changing = encode(VOICE, "mp2", "mp2", layout="stereo") + encode(VOICE, "mp2", "mp2")
    assert len(read_audio(Audio(changing, part=Part(end=0.5, channel=1)))) == RATE // 2
    with pytest.raises(AudioError, match=r"the audio has 1 from 1\.0\d s"):
        read_audio(Audio(changing, part=Part(channel=1)))
