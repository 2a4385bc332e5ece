import contextlib
import io
import subprocess
import sys
import time
from functools import cache

import av
import numpy as np
import odd_files
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import RATE, encode

from voxtally import AudioError
from voxtally.audio import ffmpeg
from voxtally.audio.bare_streams import Run
from voxtally.audio.chunks import CHUNK_SAMPLES
from voxtally.audio.inputs import Input
from voxtally.audio.parts import iter_audio
from voxtally.audio.reader import Audio, read_audio
from voxtally.options import Part

SECONDS = 30
_TIME = np.arange(SECONDS * RATE) / RATE
# A rising tone, so that no two moments are alike. Bursts of noise make a variable rate vary.
SWEEP = 0.4 * np.sin(2 * np.pi * (100 * _TIME + 4 * _TIME**2))
SWEEP += np.random.default_rng(0).normal(0, 0.02, len(_TIME)) * (_TIME < 8)


def variable_rate_mp3():
    file = io.BytesIO()
    with av.open(file, "w", format="mp3") as container:
        stream = container.add_stream("libmp3lame", rate=RATE, layout="mono")
        stream.codec_context.qscale, stream.codec_context.global_quality = True, 4 * 118
        frame = av.AudioFrame.from_ndarray(SWEEP.astype(np.float32)[None], "flt", "mono")
        frame.rate = RATE
        packets = [*stream.encode(frame), *stream.encode(None)]
        assert len({packet.size for packet in packets}) > 3
        container.mux(packets)
    return file.getvalue()


def damaged(data):
    at = len(data) // 3
    return data[:at] + bytes(len(data) // 30) + data[at + len(data) // 30 :]


def joined(*kind, between=b"", at=SECONDS // 2, **options):
    return between.join(encode(part, *kind, rate=RATE, **options) for part in np.split(SWEEP, [at * RATE]))


PLAIN = {
    "mp3": lambda: encode(SWEEP, "mp3", "libmp3lame", rate=44_100),
    "variable mp3": variable_rate_mp3,
    "mp2": lambda: encode(SWEEP, "mp2", "mp2", rate=32_000),
    "aac": lambda: encode(SWEEP, "adts", "aac", rate=8_000),
    "m4a": lambda: encode(SWEEP, "ipod", "aac", rate=8_000),
    "opus": lambda: encode(SWEEP, "ogg", "libopus", rate=8_000),
    "flac": lambda: encode(SWEEP, "flac", "flac", rate=RATE),
    "flac of no stated length": lambda: (data := build("flac"))[:22] + bytes(4) + data[26:],
    "mkv": lambda: encode(SWEEP, "matroska", "mp2", rate=32_000),
    "ts": lambda: encode(SWEEP, "mpegts", "mp2", rate=32_000, start=500),
    "aiff": lambda: odd_files.wav(SWEEP, container="AIFF"),
    "browser webm": lambda: encode(SWEEP, "webm", "libopus", options={"live": "1"}, rate=8_000),
}
ODD = {
    "damaged mp3": lambda: damaged(build("mp3")),
    "damaged aac": lambda: damaged(build("aac")),
    "damaged flac": lambda: damaged(build("flac")),
    "damaged opus": lambda: damaged(build("opus")),
    "joined mp3": lambda: joined("mp3", "libmp3lame", between=odd_files.cover_art()),
    "joined flac": lambda: joined("flac", "flac"),
    "joined flac, short first": lambda: joined("flac", "flac", at=1),
    "joined ogg": lambda: joined("ogg", "flac"),
    "ogg twice": lambda: 2 * encode(SWEEP[: 15 * RATE], "ogg", "libopus", rate=8_000),
    "joined mkv": lambda: joined("matroska", "flac"),
    "joined wav": lambda: joined("wav", "pcm_s16le"),
    "joined ts": lambda: joined("mpegts", "mp2"),
    "mp3 whose rate changes": lambda: build("variable mp3") + build("mp3"),
}


@cache
def build(name):
    return (PLAIN | ODD)[name]()


@cache
def whole(name):
    return read_audio(build(name))


def assert_is_cut_from(samples, full, start, most_lag=1):
    """The resampler's edges are left out."""
    first = round(start * RATE)
    errors = [
        np.abs(samples[200:-200] - full[first + lag + 200 : first + lag + len(samples) - 200]).max()
        for lag in range(-most_lag, most_lag + 1)
    ]
    assert min(errors) < 0.06


@pytest.mark.parametrize("name", PLAIN | ODD)
@pytest.mark.parametrize("start", [9.5, 13, 21.5, 28])
def test_a_leap_lands_where_decoding_would(name, start):
    samples = read_audio(Audio(build(name), part=Part(start, start + 1)))
    assert len(samples) == RATE
    is_in_milliseconds = any(word in name for word in ("mkv", "webm"))
    # A leap does not trim the padding of an MP3 file that has another joined to it.
    most_lag = 1200 if name == "joined mp3" else 16 if is_in_milliseconds else 1
    assert_is_cut_from(samples, whole(name), start, most_lag)


@pytest.mark.parametrize("name", PLAIN)
def test_the_end_is_reached_without_decoding_the_rest(name, monkeypatch):
    length, decoded, samples_of = len(whole(name)) / RATE, [], ffmpeg._samples_of
    monkeypatch.setattr(
        ffmpeg, "_samples_of", lambda frame: decoded.append(frame.samples / frame.rate) or samples_of(frame)
    )
    audio = Audio(build(name), part=Part(start=28))
    read_audio(audio)
    assert (audio.duration, audio.damaged_seconds) == (pytest.approx(length - 28, abs=0.002), 0)
    assert sum(decoded) < 6


@pytest.mark.parametrize("name", [*PLAIN, "joined flac", "joined wav"])
def test_a_start_past_the_end_names_the_end(name):
    with pytest.raises(AudioError, match=r"ends at [\d.]+ s") as caught:
        read_audio(Audio(build(name), part=Part(start=100)))
    assert caught.value.kind == "out_of_range"
    assert float(caught.value.cause.split()[4]) == pytest.approx(len(whole(name)) / RATE, abs=0.03)


@settings(max_examples=30)
@given(
    st.sampled_from(["variable mp3", "damaged mp3", "aac", "flac", "ts", "joined wav", "joined flac"]),
    st.lists(st.tuples(st.integers(0, 270), st.integers(1, 20)), min_size=2, max_size=5),
)
def test_parts_far_apart_come_from_one_pass(tmp_path_factory, name, parts):
    if not (path := tmp_path_factory.getbasetemp() / name).exists():
        path.write_bytes(build(name))
    items = [Input(str(path), name, Part(start / 10, (start + length) / 10)) for start, length in sorted(parts)]
    for item, audio in zip(items, iter_audio(items, None), strict=True):
        samples = read_audio(audio)
        assert len(samples) == pytest.approx((item.part.end - item.part.start) * RATE, abs=1)
        assert_is_cut_from(samples, whole(name), item.part.start, most_lag=int(item.part.start > 0))


@settings(max_examples=100)
@given(
    st.sampled_from([*PLAIN, "joined ogg", "joined flac", "joined ts"]),
    st.lists(st.tuples(st.floats(0, 0.999), st.binary(min_size=1, max_size=8)), max_size=10),
    st.floats(0.5, 1.5),
)
def test_a_leap_in_a_mangled_file_gives_audio_or_a_clear_error(name, edits, kept):
    data = bytearray(build(name))
    for where, junk in edits:
        at = int(where**4 * len(data))
        data[at : at + len(junk)] = junk
    with contextlib.suppress(AudioError):
        assert len(read_audio(Audio(data[: int(kept * len(data))], part=Part(20, 21)))) <= RATE + 2


def test_places_in_a_file_are_forgotten_when_it_changes(tmp_path):
    for name in ("variable mp3", "mp3"):
        (tmp_path / "show.mp3").write_bytes(build(name))
        for start in (25, 12):
            assert_is_cut_from(
                read_audio(Audio(tmp_path / "show.mp3", part=Part(start, start + 1))), whole(name), start
            )


class TestReadingAhead:
    @pytest.fixture
    def started(self, monkeypatch):
        processes, popen = [], subprocess.Popen
        monkeypatch.setattr("voxtally.audio.reader._SHORTEST_READ_AHEAD", 10)
        monkeypatch.setattr(subprocess, "Popen", lambda *a, **k: processes.append(popen(*a, **k)) or processes[-1])
        return processes

    @pytest.fixture
    def path(self, tmp_path):
        (tmp_path / "show.mp3").write_bytes(build("damaged mp3"))
        return str(tmp_path / "show.mp3")

    def test_another_process_gives_the_same_samples(self, started, path, monkeypatch):
        alone, calls = Audio(path, part=Part(5)), []
        expected = read_audio(alone)
        own_chunks, samples_of = [], ffmpeg._samples_of
        monkeypatch.setattr(ffmpeg, "_samples_of", lambda frame: own_chunks.append(1) or samples_of(frame))
        ahead = Input(path, "show", Part(5), read_ahead=True).audio(lambda *call: calls.append(call))
        assert np.array_equal(read_audio(ahead), expected)
        assert (ahead.duration, ahead.damaged_seconds) == (alone.duration, alone.damaged_seconds)
        assert calls[-1] == pytest.approx((25, 25), abs=0.1)
        assert (len(started), len(own_chunks)) == (1, 1)

    @pytest.mark.parametrize("layout", ["stereo", "5.1"])
    def test_it_does_not_matter_which_process_mixes_the_channels(self, started, tmp_path, layout):
        """A reader that pauses lets the other process get far ahead, and then that one mixes."""
        noise = np.random.default_rng(0).normal(0, 0.1, 200 * RATE)
        (path := tmp_path / "show.flac").write_bytes(encode(noise, "flac", "flac", rate=48_000, layout=layout))
        blocks = iter(Audio(path, read_ahead=True))
        first = next(blocks)
        expected = read_audio(path)
        time.sleep(1)
        assert np.array_equal(np.concatenate([first, *blocks]), expected)
        assert len(started) == 1

    def test_it_is_stopped_with_the_reader_and_replaced_if_it_dies(self, started, path):
        blocks = iter(Audio(path, read_ahead=True))
        next(blocks)
        blocks.close()
        assert started[0].returncode is not None
        dying = Audio(path, progress=lambda *_: started[1].kill(), read_ahead=True)
        assert np.array_equal(read_audio(dying), whole("damaged mp3"))

    def test_a_decoder_that_is_far_ahead_waits(self, started, tmp_path):
        samples = np.random.default_rng(0).integers(-3, 3, 110 * CHUNK_SAMPLES).astype(np.int16)
        (tmp_path / "long").write_bytes(odd_files.wav(samples, container="FLAC") + odd_files.wav(samples[:200_000]))
        blocks = iter(Audio(tmp_path / "long", read_ahead=True))
        first = next(blocks)
        time.sleep(0.5)
        assert np.array_equal(np.concatenate([first, *blocks]) * 32768, np.r_[samples, samples[:200_000]])
        assert len(started) == 1

    def test_its_error_is_the_usual_one(self, started, tmp_path):
        (tmp_path / "show").write_bytes(build("flac") + odd_files.video(None))
        with pytest.raises(AudioError, match=r"show: another file is joined on at 30\.00 s") as caught:
            read_audio(Audio(tmp_path / "show", read_ahead=True))
        assert (len(started), caught.value.kind) == (1, "damaged")

    def test_nothing_is_started_in_vain(self, started, path, monkeypatch):
        for source, part in ((path, Part(end=5)), (build("mp3"), Part()), (build("aiff"), Part())):
            read_audio(Audio(source, part=part, read_ahead=True))
        monkeypatch.setattr(sys, "executable", "/no/such/python")
        assert np.array_equal(read_audio(Audio(path, read_ahead=True)), whole("damaged mp3"))
        assert not started


@given(st.lists(st.tuples(st.integers(2, 8000), st.booleans()), min_size=1, max_size=80), st.integers(0, 100))
def test_aac_frames_are_counted_past_sound_that_looks_like_a_header(frames, wanted):
    def header(size):
        return b"\xff\xf1\x50" + (0x80 << 24 | size << 13 | 0x1FFC).to_bytes(4)

    frames = [
        header(size + 7) + (bytes(1) + header(size) * is_lookalike).ljust(size, b"a")[:size]
        for size, is_lookalike in frames
    ]
    file, number = io.BytesIO(b"".join(frames)), min(wanted, len(frames) - 1)
    assert Run.at(file, 0).find(file, wanted) == (number, sum(map(len, frames[:number])))
