"""Inputs that break other tools, built from one clip, for the tests of every interface."""

import io
import struct

import av
import numpy as np
import soundfile
import soxr
from support import RATE, add_sound, encode


def wav(samples, rate=RATE, subtype="PCM_16", container="WAV"):
    file = io.BytesIO()
    if rate != RATE:
        samples = soxr.resample(samples, RATE, rate)
    soundfile.write(file, samples, rate, subtype, format=container)
    return file.getvalue()


def mp3(samples):
    return encode(samples, "mp3", "libmp3lame", rate=44_100)


def id3(frame_id, body):
    """An ID3v2.3 tag of one frame."""
    frame = frame_id + struct.pack(">IH", len(body), 0) + body
    return b"ID3\3\0\0" + bytes(len(frame) >> shift & 127 for shift in (21, 14, 7, 0)) + frame


def cover_art():
    """A tag whose picture is random bytes, so that it holds things that look like MP3 frames."""
    return id3(b"APIC", b"\0image/jpeg\0\3\0\xff\xd8" + np.random.default_rng(0).bytes(60_000))


def video(samples, container_format="mp4", codec="aac", start=0.0):
    """A film whose first stream is the picture. With no samples, it has no sound."""
    file = io.BytesIO()
    with av.open(file, "w", format=container_format) as container:
        picture = container.add_stream("mpeg4", rate=5)
        picture.codec_context.width = picture.codec_context.height = 64
        sound = list if samples is None else add_sound(container, samples, codec, start=start)
        for _ in range(10):
            container.mux(picture.encode(av.VideoFrame.from_ndarray(np.zeros((64, 64, 3), np.uint8))))
        container.mux([*picture.encode(None), *sound()])
    return file.getvalue()


def _halves(samples, container_format):
    first, second = np.array_split(samples, 2)
    return encode(first, container_format, "mp2", rate=48_000, layout="stereo") + encode(
        second, container_format, "mp2", rate=32_000
    )


def with_length(data, length):
    at = data.index(b"data") + 4
    return data[:4] + struct.pack("<I", length) + data[8:at] + struct.pack("<I", length) + data[at + 4 :]


def _as_samples(data):
    """Compressed audio in a WAV file that calls it 16-bit stereo."""
    file = io.BytesIO()
    soundfile.write(file, np.frombuffer(data, "<i2").reshape(-1, 2), 48_000, format="WAV")
    return file.getvalue()


def _on_channel(samples, channel, channels):
    return np.outer(samples, np.arange(channels) == channel)


# Each must get the clean clip's label, and its duration within 0.1 s.
SAME = {
    "8k.wav": lambda x: wav(x, 8_000),
    "11k.wav": lambda x: wav(x, 11_025),
    "44k.wav": lambda x: wav(x, 44_100),
    "96k.wav": lambda x: wav(x, 96_000),
    "unsigned.wav": lambda x: wav(x, subtype="PCM_U8"),
    "24-bit.wav": lambda x: wav(x, subtype="PCM_24"),
    "float.wav": lambda x: wav(x, subtype="FLOAT"),
    "float-in-integer-units.wav": lambda x: wav(x * 32768, subtype="FLOAT"),
    "mu-law.wav": lambda x: wav(x, 8_000, "ULAW"),
    "adpcm.wav": lambda x: wav(x, subtype="IMA_ADPCM"),
    "unsigned.aiff": lambda x: wav(x, subtype="PCM_U8", container="AIFF"),
    "large.rf64": lambda x: wav(x, container="RF64"),
    "24-bit.flac": lambda x: wav(x, subtype="PCM_24", container="FLAC"),
    "quiet.wav": lambda x: wav(x / 100),
    "offset.wav": lambda x: wav(x / 2 + 0.4),
    "clipped.wav": lambda x: wav(np.clip(x * 6 / np.abs(x).max(), -1, 1)),
    "right-only.wav": lambda x: wav(_on_channel(x, 1, 2)),
    "opposite-phase.wav": lambda x: wav(np.stack([x, -x], axis=1)),
    "opposite-offsets.wav": lambda x: wav(np.stack([x + 0.1, x - 0.1], axis=1)),
    "64-bit.wav": lambda x: encode(x, "wav", "pcm_s64le"),
    "ac3.wav": lambda x: encode(x, "wav", "ac3"),
    "ac3-as-samples.wav": lambda x: _as_samples(encode(x, "ac3", "ac3")),
    "spdif.wav": lambda x: _as_samples(encode(x, "spdif", "ac3", layout="stereo")),
    "length-stale.wav": lambda x: with_length(wav(x), 4000),
    "joined.wav": lambda x: wav(x[:RATE]) + wav(x[RATE:], 44_100),
    "surround.wav": lambda x: wav(_on_channel(x, 2, 6)),
    "surround.ac3": lambda x: encode(x, "ac3", "ac3", layout="5.1"),
    "eight-channels.m4a": lambda x: encode(x, "ipod", "aac", layout="7.1"),
    "voice.opus": lambda x: encode(x, "ogg", "libopus"),
    "memo.m4a": lambda x: encode(x, "ipod", "aac"),
    "format-change.ts": lambda x: _halves(x, "mpegts"),
    "format-change.mp2": lambda x: _halves(x, "mp2"),
    "format-change.aac": lambda x: (
        encode(x[:RATE], "adts", "aac", layout="stereo") + encode(x[RATE:], "adts", "aac", rate=44_100)
    ),
    "late-clock.ts": lambda x: encode(x, "mpegts", "aac", start=40_000),
    "latin-1-tag.wav": lambda x: wav(x)[:36] + b"LIST\x14\0\0\0INFOINAM\x08\0\0\0caf\xe9\xff\xfe\0\0" + wav(x)[36:],
    "latin-1-tag.mp3": lambda x: id3(b"TIT2", b"\3caf\xe9 \xff") + mp3(x),
    "cover-art.mp3": lambda x: cover_art() + mp3(x),
    "film.mp4": video,
    "browser.webm": lambda x: encode(x, "webm", "libopus", options={"live": "1"}),
    "length-zero.wav": lambda x: with_length(wav(x), 0),
    "length-unknown.wav": lambda x: with_length(wav(x), 0xFFFFFFFF),
    "really-mp3.wav": mp3,
    "really-wav.mp3": wav,
    "really-mp3.txt": mp3,
    "no-extension": mp3,
    "LOUD.WAV": wav,
    "take [1]: café %d.mp3": mp3,
}

_TIME = np.arange(4 * RATE) / RATE
NO_SPEECH = {
    "no-samples.wav": lambda: wav(np.zeros(0)),
    "one-sample.wav": lambda: wav(np.full(1, 0.5)),
    "silence.wav": lambda: wav(np.zeros(4 * RATE)),
    "offset-alone.wav": lambda: wav(np.full(4 * RATE, 0.3)),
    "white-noise.wav": lambda: wav(np.random.default_rng(0).normal(0, 0.1, 4 * RATE)),
    "hum.wav": lambda: wav(sum(0.2 / k * np.sin(2 * np.pi * 50 * k * _TIME) for k in range(1, 12))),
    "low-tone.wav": lambda: wav(0.5 * np.sin(2 * np.pi * 120 * _TIME)),
    "high-tone.wav": lambda: wav(0.5 * np.sin(2 * np.pi * 220 * _TIME)),
}

# Each with words that its error must hold. The playlists name `voice.wav`, which a test may put beside them.
BAD = {
    "empty.wav": (lambda: b"", "empty"),
    "notes.mp3": (lambda: b"These are notes, not sound.\n" * 200, "not an audio"),
    "mute.mp4": (lambda: video(None), "no sound"),
    "nan.wav": (lambda: wav(np.array([0.1, np.nan] * RATE), subtype="FLOAT"), "NaN"),
    "header-only.wav": (lambda: b"RIFF\0\0\0\0WAVE", "header is damaged"),
    "one-hertz.wav": (lambda: wav(np.zeros(RATE))[:24] + struct.pack("<II", 1, 2) + wav(np.zeros(RATE))[32:], "rate"),
    "concat.mp3": (lambda: b"ffconcat version 1.0\nfile voice.wav\n", "not an audio"),
    "playlist.mp3": (
        lambda: b"#EXTM3U\n#EXT-X-TARGETDURATION:9\n#EXTINF:3,\nvoice.wav\n#EXT-X-ENDLIST\n",
        "not an audio",
    ),
}
