"""All of a file is read, at the right times, or the loss is told."""

import io
import struct

import av
import numpy as np
import odd_files
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import RATE, add_sound, encode

import voxtally
from voxtally import AudioError
from voxtally.audio.frame_sync import find_stream
from voxtally.audio.openings import find_opening
from voxtally.audio.reader import Audio, read_audio
from voxtally.options import Part


def tone(hz, seconds=2):
    return 0.5 * np.sin(2 * np.pi * hz * np.arange(round(seconds * RATE)) / RATE)


def pitch_at(samples, seconds):
    return 4 * np.abs(np.fft.rfft(samples[round(seconds * RATE) :][: RATE // 4])).argmax()


def read(source, **part):
    audio = Audio(source, part=Part(**part))
    return read_audio(audio), audio


KINDS = {
    "wav": ("wav", "pcm_s16le"),
    "rf64": ("wav", "pcm_s16le", {"rf64": "always"}),
    "aiff": ("aiff", "pcm_s16be"),
    "au": ("au", "pcm_s16be"),
    "caf": ("caf", "pcm_s16le"),
    "w64": ("w64", "pcm_s16le"),
    "flac": ("flac", "flac"),
    "mp3": ("mp3", "libmp3lame"),
    "m4a": ("ipod", "aac"),
    "opus": ("ogg", "libopus"),
    "oga": ("ogg", "flac"),
    "mkv": ("matroska", "flac"),
    "browser webm": ("webm", "libopus", {"live": "1"}),
    "avi": ("avi", "pcm_s16le"),
    "mp2": ("mp2", "mp2"),
    "ts": ("mpegts", "mp2"),
}
_MIXED = "wav+mp3 mp3+wav m4a+wav flac+wav flac+mp3 opus+mp3 opus+oga mp3+m4a wav+ts wav+mp2 aiff+mp3 caf+mp3 w64+mp3"


@pytest.mark.parametrize("kinds", [*(f"{kind}+{kind}" for kind in KINDS), *_MIXED.split()])
@pytest.mark.parametrize("second", [{"rate": RATE}, {"rate": 48_000, "layout": "stereo"}], ids=["alike", "unlike"])
def test_joined_files_are_read_whole(kinds, second):
    one, other = (KINDS[kind] for kind in kinds.split("+"))
    samples, audio = read(encode(tone(300), *one, rate=RATE) + encode(tone(500), *other, **second))
    assert (audio.duration, audio.damaged_seconds) == (pytest.approx(4, abs=0.15), 0)
    assert (pitch_at(samples, 1.6), pitch_at(samples, 2.2), pitch_at(samples, 3.6)) == (300, 500, 500)


@pytest.mark.parametrize(
    "second",
    [
        ("mp2", {"mpegts_start_pid": "300"}),
        ("mp2", {"mpegts_start_pid": "300", "mpegts_service_id": "5", "mpegts_pmt_start_pid": "500"}),
        ("aac", {}),
    ],
    ids=["packet id", "programme", "codec"],
)
def test_a_broadcast_is_followed_through_a_change(second):
    first = encode(tone(300), "mpegts", "mp2")
    samples, audio = read(first + encode(tone(500), "mpegts", *second) + first)
    assert (audio.duration, audio.damaged_seconds) == (pytest.approx(6, abs=0.1), 0)
    assert [pitch_at(samples, time) for time in (1, 3, 5)] == [300, 500, 300]


def piped(hz, rate, kind="wav"):
    """As a program writes it that cannot go back to fill in the length."""
    data = bytearray(encode(tone(hz), *KINDS[kind], rate=rate))
    at, width = (8, 4) if kind == "au" else (data.index(b"data") + 4, 8 if kind == "caf" else 4)
    data[at : at + width] = b"\xff" * width
    return bytes(data)


@pytest.mark.parametrize("second", ["wav", "flac", "mp3", "opus", "m4a"])
@pytest.mark.parametrize("first", ["wav", "au", "caf", "stale"])
def test_a_file_of_no_stated_length_ends_where_the_next_begins(first, second):
    data = odd_files.with_length(odd_files.wav(tone(300)), 8000) if first == "stale" else piped(300, RATE, first)
    data += encode(tone(500), *KINDS[second], rate=48_000)
    samples, audio = read(data)
    assert (audio.duration, audio.damaged_seconds) == (pytest.approx(4, abs=0.05), 0)
    assert (pitch_at(samples, 1.7), pitch_at(samples, 2.1)) == (300, 500)
    end, audio = read(data, start=3.5)
    assert (audio.duration, pitch_at(end, 0.1)) == (pytest.approx(0.5, abs=0.05), 500)


_BARE = {
    "aac": ("adts", "aac"),
    "mp2": KINDS["mp2"],
    "ts": KINDS["ts"],
    "mp3": ("mp3", "libmp3lame", {"id3v2_version": "0"}),
    "ac3": ("ac3", "ac3"),
    "eac3": ("eac3", "eac3"),
}


@pytest.mark.parametrize("rate", [44_100, 48_000])
@pytest.mark.parametrize("second", _BARE)
def test_a_bare_stream_after_a_piped_wav_file_is_not_taken_for_samples(second, rate):
    data = piped(300, RATE) + encode(tone(500, 6), *_BARE[second], rate=rate)
    samples, audio = read(data + encode(tone(700), *KINDS["wav"]) * (second == "mp3"))
    assert (audio.duration, audio.damaged_seconds) == (pytest.approx(10 if second == "mp3" else 8, abs=0.1), 0)
    assert (pitch_at(samples, 1.7), pitch_at(samples, 2.1), pitch_at(samples, 7.6)) == (300, 500, 500)
    assert pitch_at(read(data, start=2.2, end=2.6)[0], 0) == 500


@pytest.mark.parametrize("padding", [0, 9])
@pytest.mark.parametrize(("before", "after"), [(4, 0), (0, 16)], ids=["Blu-ray", "tuner"])
def test_longer_packets_after_a_piped_wav_file_are_not_taken_for_samples(before, after, padding):
    plain, empty = encode(tone(500, 6), *KINDS["ts"], rate=48_000), b"G\x1f\xff\x10".ljust(188, b"\xff")
    sound = [plain[at : at + 188] for at in range(0, len(plain), 188)]
    packets = (bytes(before) + packet + bytes(after) for one in sound for packet in (one, *[empty] * padding))
    samples, audio = read(piped(300, RATE) + b"".join(packets))
    assert audio.duration == pytest.approx(8, abs=0.1)
    assert (pitch_at(samples, 1.7), pitch_at(samples, 2.1), pitch_at(samples, 7.6)) == (300, 500, 500)


@pytest.mark.parametrize("middle", [KINDS["mp3"], *_BARE.values()], ids=["tagged", *_BARE])
def test_a_short_stream_between_two_files_is_not_skipped(middle):
    outer = encode(tone(300), *KINDS["wav"])
    samples, audio = read(outer + encode(tone(500, 1), *middle, rate=48_000) + outer)
    assert audio.duration == pytest.approx(5, abs=0.1)
    assert [pitch_at(samples, time) for time in (1, 2.5, 4)] == [300, 500, 300]


@given(st.integers(0, 300_000), st.sampled_from(list(_BARE)), st.sampled_from([3, 300, 10_000]))
def test_a_bare_stream_is_found_at_any_offset(offset, kind, level):
    samples = np.random.default_rng(offset).normal(0, level, offset).astype("<i2").tobytes()[:offset]
    data = samples + encode(tone(300, 1), *_BARE[kind], rate=48_000)
    found = find_stream(io.BytesIO(data), 0, len(data))
    # Samples may pass for a packet or two more, but no frame of the stream is left behind.
    assert offset - 400 < found <= offset
    assert find_stream(io.BytesIO(data), 0, offset) is None


@given(st.sampled_from([250, 400, 440, 500, 1000, 2000]), st.integers(2, 32_000), st.sampled_from([1, 2]))
def test_a_test_tone_is_no_stream(hz, level, channels):
    data = (level * np.sin(2 * np.pi * hz * np.arange(24_000) / 48_000)).round().astype("<i2").repeat(channels)
    assert find_stream(io.BytesIO(data.tobytes()), 0, data.nbytes) is None


@pytest.mark.parametrize("level", [18_200, 18_300, 30_000])
def test_a_dithered_line_up_tone_is_no_stream(level):
    samples = level * np.sin(2 * np.pi * np.arange(9000) / 48) + np.random.default_rng(0).normal(0, 0.6, 9000)
    data = samples.round().astype("<i2").repeat(2).tobytes()
    assert find_stream(io.BytesIO(data), 0, len(data)) is None


def test_mp3_inside_a_piped_wav_file_is_no_join():
    data = encode(np.random.default_rng(0).normal(0, 0.1, 2 * RATE), "wav", "libmp3lame")
    at = data.index(b"data") + 4
    assert read(data[:at] + b"\xff" * 4 + data[at + 4 :])[1].duration == pytest.approx(2, abs=0.1)


@given(st.integers(0, 300_000), st.sampled_from(["wav", "flac", "m4a"]))
def test_an_opening_is_found_at_any_offset(offset, kind):
    noise = np.random.default_rng(offset).bytes(offset)
    data = io.BytesIO(noise + encode(tone(300, 0.1), *KINDS[kind]))
    assert find_opening(data, 0, offset + 100) == offset
    assert find_opening(data, 0, offset) is None


def test_a_long_piped_wav_file_loses_and_repeats_nothing_at_a_join():
    first = odd_files.wav(np.random.default_rng(0).normal(0, 0.1, 40 * RATE))
    second = encode(tone(500), "flac", "flac", rate=RATE)
    joined = read_audio(odd_files.with_length(first, 0xFFFF_FFFF) + second)
    assert np.array_equal(joined, np.concatenate([read_audio(first), read_audio(second)]))


def test_wav_files_that_were_written_to_a_pipe_and_joined_keep_their_own_rates():
    samples, audio = read(piped(300, RATE) + piped(500, 44_100) + piped(400, 8000))
    assert (audio.duration, audio.damaged_seconds) == (pytest.approx(6, abs=0.01), 0)
    assert [pitch_at(samples, time) for time in (1, 3, 5)] == [300, 500, 400]


def test_no_frame_of_a_joined_flac_file_is_read_twice():
    noise = np.random.default_rng(0).normal(0, 0.01, 6 * RATE)
    files = [
        encode(noise, "flac", "flac", rate=44_100, layout="stereo"),
        odd_files.wav(noise, 22_050, container="FLAC"),
    ]
    assert read(b"".join(files))[1].duration == pytest.approx(12, abs=0.001)


def test_a_joined_file_that_cannot_be_read_is_an_error_and_a_tag_is_not():
    clip = odd_files.wav(tone(300))
    with pytest.raises(AudioError, match=r"joined on at 2\.00 s, and is left unread: the file has no sound"):
        read_audio(clip + odd_files.video(None))
    notes = b"LIST" + struct.pack("<I", 9000) + b"INFO" + b"note" * 2249
    for trailer in (odd_files.cover_art(), b"TAG" + bytes(125), notes, notes + odd_files.cover_art(), bytes(100)):
        assert np.array_equal(read_audio(clip + trailer), read_audio(clip))


def test_sound_past_a_damaged_size_is_still_read(tmp_path):
    data = streamable_m4a(tone(300), tmp_path)
    at = data.index(b"mdat") - 4
    assert np.array_equal(read_audio(data[:at] + struct.pack(">I", 500) + data[at + 4 :]), read_audio(data))


def streamable_m4a(samples, folder):
    with av.open(folder / "memo.m4a", "w", options={"movflags": "faststart"}) as container:
        container.mux(add_sound(container, samples, "aac", rate=RATE)())
    return (folder / "memo.m4a").read_bytes()


_STATING_THEIR_LENGTH = {
    kind: KINDS[kind] for kind in ("wav", "rf64", "aiff", "au", "flac", "mp3", "mkv", "m4a", "avi")
} | {
    "caf": ("caf", "pcm_s16be"),
    "w64": ("w64", "pcm_s16le"),
    "wma": ("asf", "wmav2"),
    "flv": ("flv", "aac"),
}


@pytest.mark.parametrize("codec", ["alac", "libmp3lame"])
def test_a_whole_compressed_caf_file_has_no_damage(codec):
    assert read(encode(tone(300, 20), "caf", codec, rate=RATE))[1].damaged_seconds == 0


@pytest.mark.parametrize("kind", _STATING_THEIR_LENGTH)
def test_a_file_that_was_cut_off_reports_what_is_missing(kind, tmp_path):
    noise = np.random.default_rng(0).normal(0, 0.1, 20 * RATE)
    data = streamable_m4a(noise, tmp_path) if kind == "m4a" else encode(noise, *_STATING_THEIR_LENGTH[kind], rate=RATE)
    assert read(data)[1].damaged_seconds == 0
    cut = data[: len(data) // 2]
    audio = read(cut)[1]
    assert audio.duration == pytest.approx(10, abs=0.7)
    assert audio.damaged_seconds == pytest.approx(10, abs=0.7)
    assert [read(cut, start=5, end=end)[1].damaged_seconds for end in (8, 15)] == pytest.approx([0, 5], abs=0.7)
    with pytest.raises(AudioError, match="is cut off at"):
        read(cut, start=15)


def test_the_loss_reaches_the_result(female_samples):
    data = odd_files.wav(np.tile(female_samples, 4))
    clip = voxtally.classify(data[: len(data) // 4])
    assert (clip.label, clip.damaged_seconds) == ("female", pytest.approx(3 * len(female_samples) / RATE, abs=0.01))


@given(
    st.integers(0, 3 * RATE) | st.sampled_from([0x7FFF_F000, 0x7FFF_FFFF, 0x8000_0000, 0xFFFF_FFFF]),
    st.sampled_from(["PCM_16", "PCM_24"]),
)
def test_a_wav_file_is_read_past_a_stale_length(length, subtype):
    data = odd_files.wav(np.random.default_rng(0).normal(0, 0.1, 2 * RATE), subtype=subtype)
    samples, audio = read(odd_files.with_length(data, length))
    assert np.array_equal(samples, read_audio(data))
    assert audio.damaged_seconds == 0


def film(container_format, codec, *sounds):
    """Twenty seconds of picture, with a tone of a second at each of those times."""
    file = io.BytesIO()
    with av.open(file, "w", format=container_format) as container:
        picture = container.add_stream("mpeg2video", rate=25)
        picture.codec_context.width = picture.codec_context.height = 32
        packets = add_sound(container, tone(300, len(sounds)), codec)()
        for index, packet in enumerate(packets):
            turn = index * len(sounds) // len(packets)
            packet.pts = packet.dts = packet.pts + (sounds[turn] - turn) * 48_000
        frames = (av.VideoFrame.from_ndarray(np.zeros((32, 32, 3), np.uint8)) for _ in range(500))
        packets += [packet for frame in (*frames, None) for packet in picture.encode(frame)]
        container.mux(sorted(packets, key=lambda packet: packet.dts * packet.time_base))
    return file.getvalue()


@pytest.mark.parametrize("container_format", ["mpegts", "mpeg", "vob", "matroska"])
def test_sound_that_begins_long_after_the_picture_keeps_its_time(container_format):
    data = film(container_format, "mp2", 15)
    samples, audio = read(data)
    assert (np.argmax(np.abs(samples) > 0.2) / RATE, audio.damaged_seconds) == (pytest.approx(15, abs=0.1), 0)
    assert len(read(data, channel=0)[0]) == len(samples)


def test_a_pause_in_a_broadcast_is_told_from_a_splice():
    samples, audio = read(film("mpegts", "mp2", 0, 17))
    assert (pitch_at(samples, 17.6), audio.damaged_seconds) == (300, pytest.approx(16, abs=0.1))
    spliced = encode(tone(300), "mpegts", "mp2") + encode(tone(500), "mpegts", "mp2", start=100)
    assert read(spliced)[1].duration == pytest.approx(4, abs=0.1)


def test_a_file_with_no_header_is_telephone_audio_or_needs_its_rate(tmp_path):
    for name, kind in {"call.ul": "mulaw", "call.al": "alaw", "call.sw": "s16le"}.items():
        (tmp_path / name).write_bytes(encode(tone(300), kind, f"pcm_{kind}", rate=8_000))
        assert pitch_at(read_audio(tmp_path / name, 16_000), 0.5) == 600
    assert [pitch_at(read_audio(tmp_path / name), 1.5) for name in ("call.ul", "call.al")] == [300, 300]
    with pytest.raises(AudioError, match="its sample rate is unknown"):
        read_audio(tmp_path / "call.sw")


@pytest.mark.parametrize("kind", ["pcm_s64le", "pcm_s32le", "pcm_f64le"])
def test_wide_samples_keep_their_level(kind):
    data = encode(tone(300), "wav", kind, rate=RATE, layout="stereo")
    assert read_audio(data) == pytest.approx(tone(300), abs=1e-4)
