"""The quick way through WAV files: libsndfile starts sooner than FFmpeg, and seeks exactly."""

import io
from collections.abc import Iterator
from contextlib import ExitStack
from typing import IO

import soundfile

from voxtally.audio.chunks import CHUNK_SAMPLES, RIFF_LIMIT, Chunk, full_scale


def decode(file: IO[bytes], start: float, stack: ExitStack) -> tuple[float, float, Iterator[Chunk]] | None:
    """The file's length, the time of the first chunk, and the chunks; or None if FFmpeg must do it."""
    if file.seek(0, io.SEEK_END) >= RIFF_LIMIT:
        return None
    file.seek(0)
    try:
        sound = stack.enter_context(soundfile.SoundFile(file))
        # A recorder that was cut off leaves a length of 0 in the header.
        if not sound.frames or not sound.subtype.startswith(("PCM", "FLOAT", "DOUBLE", "ULAW", "ALAW")):
            return None
        first = sound.seek(min(int(start * sound.samplerate), sound.frames)) if start else 0
    except soundfile.SoundFileError:
        return None
    return sound.frames / sound.samplerate, first / sound.samplerate, _chunks(sound)


def _chunks(sound: soundfile.SoundFile) -> Iterator[Chunk]:
    dtype = "int16" if sound.subtype == "PCM_16" else "float32"
    while len(block := sound.read(max(4 * CHUNK_SAMPLES // sound.channels, 1), dtype, always_2d=True)):
        yield Chunk(full_scale(block).T, sound.samplerate)
