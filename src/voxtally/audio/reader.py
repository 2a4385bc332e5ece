"""Open a path, bytes, a file object or an array, and read it in blocks."""

import io
import math
import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from typing import IO

import numpy as np

from voxtally.audio.chunks import (
    CHUNK_SAMPLES,
    Chunk,
    Resampler,
    channels_first,
    check_rate,
    full_scale,
    mix_down,
)
from voxtally.errors import AudioError

Source = str | os.PathLike[str] | bytes | bytearray | memoryview | IO[bytes] | np.ndarray
Progress = Callable[[float, float | None], None]
"""Called with the seconds read so far, and the expected total if known. Raise in it to cancel."""


@dataclass(eq=False)
class Audio:
    """A recording, or a part of one. Iterating decodes it to 16 kHz mono float32 blocks.

    Times count from the start of the file, and `track` counts audio tracks from 0.
    """

    source: Source
    sample_rate: float | None = None  # For arrays only.
    start: float = 0.0
    end: float | None = None
    track: int = 0
    progress: Progress | None = None
    name: str = ""  # What errors call it; by default, its path.
    duration: float = field(default=0.0, init=False)  # Of the blocks read so far.
    damaged_seconds: float = field(default=0.0, init=False)
    _stated_seconds: float | None = field(default=None, init=False)

    def __post_init__(self) -> None:
        if isinstance(self.source, np.ndarray) and self.sample_rate is None:
            raise ValueError("An array needs sample_rate=, in Hz.")
        is_binary_file = hasattr(self.source, "read") and not isinstance(self.source, io.TextIOBase)
        if not (
            is_binary_file or isinstance(self.source, (str, os.PathLike, bytes, bytearray, memoryview, np.ndarray))
        ):
            kind = type(self.source).__name__
            raise TypeError(f"Audio must be a path, bytes, a binary file or a NumPy array, not {kind}.")
        if not 0 <= self.start < math.inf or (self.end is not None and not self.start <= self.end < math.inf):
            raise ValueError(f"start and end must be seconds with 0 <= start <= end, not {self.start} and {self.end}.")
        self.name = self.name or _name_of(self.source)

    def __iter__(self) -> Iterator[np.ndarray]:
        resampler = Resampler()
        for chunk in self.chunks():
            with self._naming_errors():
                block = resampler.push(mix_down(chunk.samples), chunk.rate)
            yield block
        yield resampler.flush()

    def chunks(self) -> Iterator[Chunk]:
        """The chosen part at the file's own rate, with all of its channels."""
        self.duration = self.damaged_seconds = 0.0
        for chunk in self._chosen_part():
            self.duration += chunk.seconds
            self.damaged_seconds += chunk.seconds * chunk.lost
            if self.progress:
                self.progress(self.duration, self._expected_seconds())
            if chunk.seconds:
                yield chunk

    def _chosen_part(self) -> Iterator[Chunk]:
        with self._naming_errors(), ExitStack() as stack:
            position, chunks = self._decode(stack)
            for whole in chunks:
                check_rate(whole.rate)
                first = max(round((self.start - position) * whole.rate), 0)
                last = None if self.end is None else max(round((self.end - position) * whole.rate), 0)
                position += whole.seconds
                yield Chunk(whole.samples[:, first:last], whole.rate, whole.lost)
                if self.end is not None and position >= self.end:
                    return
            if self.start and self.start >= position:
                raise AudioError(f"the audio ends at {position:.2f} s, before the start asked for, {self.start:g} s")

    def _expected_seconds(self) -> float | None:
        if self._stated_seconds is None:
            return None
        return max(min(self._stated_seconds, self.end or math.inf) - self.start, self.duration)

    def _decode(self, stack: ExitStack) -> tuple[float, Iterator[Chunk]]:
        """The time at which the chunks begin, and the chunks."""
        if isinstance(self.source, np.ndarray):
            samples, rate = channels_first(self.source), self.sample_rate or 0
            check_rate(rate)
            self._stated_seconds = samples.shape[1] / rate
            starts = range(0, samples.shape[1], CHUNK_SAMPLES)
            return 0.0, (Chunk(full_scale(samples[:, at : at + CHUNK_SAMPLES]), rate) for at in starts)

        file = _seekable(self.source, stack)
        magic = file.read(4)
        file.seek(0)
        if not magic:
            raise AudioError("the file is empty")
        if magic == b"RIFF" and self.track == 0:
            from voxtally.audio import wav

            if opened := wav.decode(file, self.start, stack):
                self._stated_seconds, position, chunks = opened
                return position, chunks
        from voxtally.audio import ffmpeg

        self._stated_seconds, chunks = ffmpeg.decode(file, self.track, stack)
        return 0.0, chunks

    @contextmanager
    def _naming_errors(self) -> Iterator[None]:
        try:
            yield
        except AudioError as error:
            raise AudioError(f"{self.name}: {error}") from None
        except OSError as error:
            raise AudioError(f"{self.name}: cannot be read ({error.strerror or error})") from None


def _name_of(source: Source) -> str:
    if isinstance(source, str | os.PathLike):
        return os.fspath(source)
    name = getattr(source, "name", None)
    return name if isinstance(name, str) else f"<{type(source).__name__}>"


def _seekable(source: Source, stack: ExitStack) -> IO[bytes]:
    """The source as a file that starts at offset 0. Pipes are copied, since MP4 cannot be read without seeking."""
    if isinstance(source, bytes | bytearray | memoryview):
        return io.BytesIO(source)
    assert not isinstance(source, np.ndarray)
    if isinstance(source, str | os.PathLike):
        if "\0" in os.fspath(source):
            raise AudioError("a file name cannot hold a null character")
        source = stack.enter_context(open(source, "rb"))  # noqa: SIM115
    if hasattr(source, "seekable") and source.seekable() and source.tell() == 0:
        return source
    import shutil
    import tempfile

    copy = stack.enter_context(tempfile.SpooledTemporaryFile(8 << 20))  # noqa: SIM115
    shutil.copyfileobj(source, copy)
    copy.seek(0)
    return copy


def read_audio(source: Source | Audio, sample_rate: float | None = None) -> np.ndarray:
    """A whole recording in memory, as mono float32 at 16 kHz."""
    return np.concatenate(list(source if isinstance(source, Audio) else Audio(source, sample_rate)))
