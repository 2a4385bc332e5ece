"""Decode with FFmpeg, through PyAV, keeping time across damage and changes of format."""

from __future__ import annotations

import io
from collections.abc import Iterator
from contextlib import ExitStack
from typing import IO

import av
import numpy as np

from voxtally.audio.chunks import CHUNK_SAMPLES, RIFF_LIMIT, Chunk, check_rate, full_scale
from voxtally.audio.containers import open_container
from voxtally.audio.gaps import ByteGaps, ClockGaps
from voxtally.audio.tracks import choose_track
from voxtally.errors import AudioError

_UNTIMED_FORMATS = ("mp3", "aac", "ac3", "eac3")  # Their clock counts packets, so only bytes show a loss.
_READ_ATTEMPTS = 100


def decode(file: IO[bytes], track: int | None, stack: ExitStack) -> tuple[float | None, Iterator[Chunk]]:
    """The length that the file states, if it does, and its chunks."""
    size = file.seek(0, io.SEEK_END)
    file.seek(0)
    options = {"ignore_length": "1"} if size >= RIFF_LIMIT and file.read(4) == b"RIFF" else {}
    container = stack.enter_context(open_container(file, **options))
    stream = choose_track(container, track)
    gaps = ByteGaps(file) if container.format.name in _UNTIMED_FORMATS else ClockGaps(container, stream)
    seconds = container.duration / av.time_base if container.duration else None
    return seconds, _chunks(container, stream, gaps)


def _packets(container: av.container.InputContainer, stream: av.AudioStream) -> Iterator[av.Packet[av.AudioStream]]:
    """Every packet that can be read. A demuxer that stumbles often finds its feet on the next try."""
    failures = 0
    while True:
        try:
            for packet in container.demux(stream):
                failures = 0
                yield packet
            return
        except av.FFmpegError as error:
            failures += 1
            if failures == _READ_ATTEMPTS:
                raise AudioError("the file is damaged, and cannot be read to its end") from error


def _chunks(
    container: av.container.InputContainer, stream: av.AudioStream, gaps: ByteGaps | ClockGaps
) -> Iterator[Chunk]:
    decoder = stream.codec_context
    decoder.thread_count = 1
    fifo = av.AudioFifo()
    position, rate, failed = 0.0, 0, False
    for packet in _packets(container, stream):
        try:
            frames = decoder.decode(packet)
        except av.FFmpegError:
            failed = True
            gaps.note_failure(packet)
            continue
        if not frames:
            continue
        if gap := gaps.before(packet, frames[0], position):
            yield from _drain(fifo)
            yield from _silence(gap, rate or frames[0].rate, lost=failed or position > 0)
            position += gap
        for frame in frames:
            rate, frame.pts = frame.rate, None
            position += frame.samples / rate
            try:
                fifo.write(frame)
            except ValueError:  # The rate or the channels have changed.
                yield from _drain(fifo)
                fifo = av.AudioFifo()
                fifo.write(frame)
        if fifo.samples >= CHUNK_SAMPLES:
            yield from _drain(fifo)
    if failed and not rate:
        raise AudioError("none of the sound track can be decoded")
    yield from _drain(fifo)
    if rate:
        yield from _silence(gaps.at_end(position), rate, lost=True)


def _drain(fifo: av.AudioFifo) -> Iterator[Chunk]:
    if frame := fifo.read():
        samples = frame.to_ndarray()
        if not frame.format.is_planar:
            samples = samples.reshape(frame.samples, -1).T
        yield Chunk(full_scale(samples), frame.rate)


def _silence(seconds: float, rate: int, lost: bool) -> Iterator[Chunk]:
    check_rate(rate)
    count = round(seconds * rate)
    for start in range(0, count, CHUNK_SAMPLES):
        yield Chunk(np.zeros((1, min(CHUNK_SAMPLES, count - start)), np.float32), rate, lost)
