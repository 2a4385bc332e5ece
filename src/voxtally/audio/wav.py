"""The quick way through WAV files: libsndfile starts sooner than FFmpeg, and seeks exactly."""

import math
import re
from collections.abc import Iterator
from contextlib import ExitStack
from typing import IO

import numpy as np
import soundfile

from voxtally.audio.chunks import CHUNK_SAMPLES, Chunk, Cursor, full_scale
from voxtally.audio.files import peek

# AC-3 and DTS are passed off as 16-bit samples on their way to an amplifier. FFmpeg can tell.
_DISGUISED = (b"\x72\xf8\x1f\x4e", b"\xff\x1f\x00\xe8", b"\xfe\x7f\x01\x80", b"\x7f\xfe\x80\x01")
_SNIFFED_BYTES = 1 << 13


def decode(file: IO[bytes], origin: float, cursor: Cursor, stack: ExitStack) -> Iterator[Chunk] | None:
    """The chunks of a file that begins at the time `origin`; or None if FFmpeg must do it."""
    file.seek(0)
    try:
        sound = stack.enter_context(soundfile.SoundFile(file))
    except soundfile.SoundFileError:
        return None
    if not sound.frames or not sound.subtype.startswith(("PCM", "FLOAT", "DOUBLE", "ULAW", "ALAW")):
        return None
    head = peek(file, file.tell(), _SNIFFED_BYTES)
    if sound.subtype == "PCM_16" and (head.startswith(b"\x0b\x77") or any(sync in head for sync in _DISGUISED)):
        return None
    cursor.stated_seconds, cursor.is_compressed = origin + sound.frames / sound.samplerate, False
    return _chunks(sound, origin, cursor, _speakers(file, sound.channels) if sound.channels > 2 else ())


def _speakers(file: IO[bytes], channels: int) -> tuple[str, ...]:
    """From the header's channel mask, which soundfile does not tell. Only the first three speakers need names."""
    found = re.search(rb"fmt .{4}\xfe\xff.{18}(.{4})", peek(file, 0, _SNIFFED_BYTES), re.DOTALL)
    if not (mask := int.from_bytes(found[1], "little") if found else 0):
        return ()
    front = [name for bit, name in enumerate(("FL", "FR", "FC")) if mask >> bit & 1]
    return (*front, *[""] * (channels - len(front)))


def _chunks(sound: soundfile.SoundFile, origin: float, cursor: Cursor, speakers: tuple[str, ...]) -> Iterator[Chunk]:
    dtype, rate, at = "int16" if sound.subtype == "PCM_16" else "float32", sound.samplerate, 0
    while True:
        if (wanted := min(int((cursor.start - origin) * rate), sound.frames)) > at:
            at = sound.seek(wanted)
        count = min(4 * CHUNK_SAMPLES // sound.channels, max((cursor.end - origin) * rate - at, 0) + 2)
        block: np.ndarray = sound.read(math.floor(count), dtype, always_2d=True)
        yield Chunk(full_scale(block).T, rate, origin + at / rate, speakers)
        if not len(block) or (at := at + len(block)) >= sound.frames:
            return
