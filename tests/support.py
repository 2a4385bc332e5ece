"""Paths and helpers that many tests share."""

import io
import subprocess
import sys
from pathlib import Path

import av
import numpy as np
import soxr

ROOT = Path(__file__).parent.parent
SHARED = ROOT.parent / "shared"
FEMALE_CLIP = ROOT / "examples" / "first.wav"
MALE_CLIP = ROOT / "examples" / "second.wav"
RATE = 16_000
COMMAND = [sys.executable, "-m", "voxtally"]


def run_command(*arguments, stdin=b"", **options):
    """Run voxtally as a user would. Its output comes back as text."""
    done = subprocess.run([*COMMAND, *map(str, arguments)], input=stdin, capture_output=True, timeout=300, **options)
    done.stdout, done.stderr = (text.decode(errors="surrogateescape") for text in (done.stdout, done.stderr))
    assert "Traceback" not in done.stderr, done.stderr
    return done


def add_sound(container, samples, codec, rate=48_000, layout="mono", start=0.0):
    """Add a track of 16 kHz mono samples to a container, and return its packets."""
    stream = container.add_stream(codec, rate=rate, layout=layout)
    if codec == "wmav2":  # It has no usual bit rate.
        stream.codec_context.bit_rate = 48_000
    channels = np.tile(soxr.resample(samples.astype(np.float32), RATE, rate), (av.AudioLayout(layout).nb_channels, 1))
    frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(channels.T).reshape(1, -1), "flt", layout)
    frame.rate, frame.pts = rate, round(start * rate)
    return lambda: [*stream.encode(frame), *stream.encode(None)]


def encode(samples, container_format, codec, options=None, **sound):
    """16 kHz mono samples as the bytes of a file, such as ("mp3", "libmp3lame") or ("ipod", "aac")."""
    file = io.BytesIO()
    with av.open(file, "w", format=container_format, options=options) as container:
        container.mux(add_sound(container, samples, codec, **sound)())
    return file.getvalue()
