"""Open a path, a URL, bytes, a file object or an array, and read it in blocks."""

import math
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from typing import IO

import numpy as np

from voxtally.audio.chunks import CHUNK_SAMPLES, Chunk, Resampler, channels_first, check_rate, full_scale, mix_down
from voxtally.errors import AudioError
from voxtally.options import WHOLE, Part
from voxtally.storage.sources import FileSource, is_file_source, name_of, open_binary

Source = FileSource | np.ndarray
Progress = Callable[[float, float | None], None]
"""Called with the seconds read so far, and the expected total if known. Raise in it to cancel."""


@dataclass(eq=False)
class Audio:
    """A recording, or a part of one. Iterating decodes it to 16 kHz mono float32 blocks."""

    source: Source
    sample_rate: float | None = None  # For arrays only.
    part: Part = WHOLE
    progress: Progress | None = None
    name: str = ""  # What errors call it; by default, its path.
    problem: str | None = None  # Known already, and reported when it is read, as any other is.
    read_ahead: bool = False  # Whether a long compressed file may be decoded on a second core.
    duration: float = field(default=0.0, init=False)  # Of the blocks read so far.
    damaged_seconds: float = field(default=0.0, init=False)
    _stated_seconds: float | None = field(default=None, init=False)

    def __post_init__(self) -> None:
        if isinstance(self.source, np.ndarray) and self.sample_rate is None:
            raise ValueError("An array needs sample_rate=, in Hz.")
        if not (is_file_source(self.source) or isinstance(self.source, np.ndarray)):
            kind = type(self.source).__name__
            raise TypeError(f"Audio must be a path, bytes, a binary file or a NumPy array, not {kind}.")
        self.name = self.name or name_of(self.source)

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
            if self.problem:
                raise AudioError(self.problem)
            position, chunks = self._decode(stack)
            for whole in chunks:
                check_rate(whole.rate)
                first = max(round((self.part.start - position) * whole.rate), 0)
                last = None if self.part.end is None else max(round((self.part.end - position) * whole.rate), 0)
                position += whole.seconds
                yield Chunk(self._chosen_channels(whole)[:, first:last], whole.rate, whole.lost)
                if self.part.end is not None and position >= self.part.end:
                    return
            if self.part.start and self.part.start >= position:
                raise AudioError(
                    f"the audio ends at {position:.2f} s, before the start asked for, {self.part.start:g} s"
                )

    def _chosen_channels(self, chunk: Chunk) -> np.ndarray:
        channel, count = self.part.channel, len(chunk.samples)
        if channel is None or (count == 1 and not chunk.samples.any()):  # What fills a gap has one channel.
            return chunk.samples
        if channel >= count:
            raise AudioError(f"there is no channel {channel}; the audio has {count}, counted from 0")
        return chunk.samples[channel : channel + 1]

    def _expected_seconds(self) -> float | None:
        if self._stated_seconds is None:
            return None
        return max(min(self._stated_seconds, self.part.end or math.inf) - self.part.start, self.duration)

    def _decode(self, stack: ExitStack) -> tuple[float, Iterator[Chunk]]:
        """The time at which the chunks begin, and the chunks."""
        if isinstance(self.source, np.ndarray):
            samples, rate = channels_first(self.source), self.sample_rate or 0
            check_rate(rate)
            self._stated_seconds = samples.shape[1] / rate
            starts = range(0, samples.shape[1], CHUNK_SAMPLES)
            return 0.0, (Chunk(full_scale(samples[:, at : at + CHUNK_SAMPLES]), rate) for at in starts)

        file = _seekable(stack.enter_context(open_binary(self.source)), stack)
        magic = file.read(4)
        file.seek(0)
        if not magic:
            raise AudioError("the file is empty")
        if magic == b"RIFF" and not self.part.track:
            from voxtally.audio import wav

            if opened := wav.decode(file, self.part.start, stack):
                self._stated_seconds, position, chunks = opened
                return position, chunks
        from voxtally.audio import ffmpeg

        self._stated_seconds, chunks = ffmpeg.decode(file, self.part.track, stack)
        return 0.0, chunks

    @contextmanager
    def _naming_errors(self) -> Iterator[None]:
        try:
            yield
        except AudioError as error:
            raise error.within(self.name) from None
        except OSError as error:
            raise AudioError(self.name, f"cannot be read ({error.strerror or error})") from None


def _seekable(source: IO[bytes], stack: ExitStack) -> IO[bytes]:
    """The source as a file that starts at offset 0. Pipes are copied, since MP4 cannot be read without seeking."""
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
