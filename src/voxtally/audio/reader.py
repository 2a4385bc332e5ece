"""Open a path, a URL, bytes, a file object or an array, and read it in blocks."""

import math
from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass, field, replace
from itertools import chain, islice

import numpy as np

from voxtally.audio.chunks import CHUNK_SAMPLES, Chunk, Cursor, Resampler, channels_first, check_rate, full_scale
from voxtally.audio.decoding import decode
from voxtally.audio.files import can_reopen, naming_errors, open_seekable
from voxtally.audio.mixing import mix_down
from voxtally.audio.sources import Source, decode_samples, unwrap
from voxtally.errors import AudioError
from voxtally.options import WHOLE, Part
from voxtally.storage.sources import is_file_source

__all__ = ["Audio", "Progress", "Source", "read_audio"]

Progress = Callable[[float, float | None], None]
"""Called with the seconds read so far, and the expected total if known. Raise in it to cancel."""

_SHORTEST_READ_AHEAD = 300.0  # Seconds. For less, starting a process costs more than it saves.


@dataclass(eq=False)
class Audio:
    """A recording, or a part of one. Iterating decodes it to 16 kHz mono float32 blocks."""

    source: Source
    sample_rate: float | None = None  # For arrays, and files with no header.
    part: Part = WHOLE
    progress: Progress | None = None
    name: str = ""  # What errors call it; by default, its path.
    problem: AudioError | None = None  # Known already, and reported when it is read, as any other is.
    read_ahead: bool = False  # Whether a long compressed file may be decoded on a second core.
    duration: float = field(default=0.0, init=False)  # Of the blocks read so far.
    damaged_seconds: float = field(default=0.0, init=False)

    def __post_init__(self) -> None:
        self.source, name, self.sample_rate, channel = unwrap(self.source, self.sample_rate)
        self.name = self.name or name
        if channel is not None and self.part.channel is None:
            self.part = replace(self.part, channel=channel)

    def __iter__(self) -> Iterator[np.ndarray]:
        resampler, cursor = Resampler(), self.cursor()
        for chunk in self._counted(self._ahead(cursor) if self.read_ahead else self._chosen_part(cursor), cursor):
            yield resampler.push(self._mixed(chunk).samples[0], chunk.rate)
        yield resampler.flush()

    def chunks(self) -> Iterator[Chunk]:
        """The chosen part at the file's own rate, with the chosen channel or else all of them."""
        cursor = self.cursor()
        return self._counted(self._chosen_part(cursor), cursor)

    def cursor(self) -> Cursor:
        return Cursor(self.part.start, math.inf if self.part.end is None else self.part.end)

    def _mixed(self, chunk: Chunk) -> Chunk:
        with naming_errors(self.name):
            mono = mix_down(chunk.samples, chunk.rate, chunk.speakers) if chunk.seconds else chunk.samples[0]
        return Chunk(mono[None], chunk.rate, chunk.start, (), chunk.lost, chunk.missing)

    def decode(self, cursor: Cursor) -> Generator[Chunk, None, None]:
        """The recording with all its channels, from the cursor or some time before it."""
        if is_file_source(self.source):
            with ExitStack() as stack:
                yield from decode(open_seekable(self.source, stack), cursor, self.part.track, self.sample_rate)
            return
        source, rate = (
            (self.source, self.sample_rate or 0) if isinstance(self.source, np.ndarray) else decode_samples(self.source)  # type: ignore[arg-type]
        )
        samples = channels_first(source)
        check_rate(rate)
        cursor.stated_seconds = samples.shape[1] / rate
        for at in range(0, samples.shape[1], CHUNK_SAMPLES):
            yield Chunk(full_scale(samples[:, at : at + CHUNK_SAMPLES]), rate, at / rate)

    def _counted(self, chunks: Generator[Chunk, None, None], cursor: Cursor) -> Iterator[Chunk]:
        self.duration = self.damaged_seconds = 0.0
        with closing(chunks):
            for chunk in chunks:
                self.duration += chunk.seconds
                self.damaged_seconds += chunk.seconds * chunk.lost + chunk.missing
                if self.progress:
                    self.progress(self.duration, self._expected_seconds(cursor))
                if chunk.seconds:
                    yield chunk

    def _ahead(self, cursor: Cursor) -> Generator[Chunk, None, None]:
        """The chosen part, from another process if the first shows that this is worth it."""
        with closing(self._chosen_part(cursor)) as own:
            first = list(islice(own, 1))
            is_long = cursor.is_compressed and (self._expected_seconds(cursor) or 0) >= _SHORTEST_READ_AHEAD
            if is_long and can_reopen(self.source):
                from voxtally.audio import ahead

                twin = replace(self, source=str(self.source), progress=None)
                yield from ahead.take_over(twin._chosen_part, twin._mixed, cursor, chain(first, own))
            else:
                yield from chain(first, own)

    def _chosen_part(self, cursor: Cursor) -> Generator[Chunk, None, None]:
        start, end, position, missing = cursor.start, cursor.end, 0.0, 0.0
        with naming_errors(self.name), closing(self.decode(cursor)) as chunks:
            if self.problem:
                raise self.problem
            for whole in chunks:
                position, missing = whole.end, whole.missing
                yield self._chosen_channel(whole.cut(start, end))
                if position >= end:
                    return
            if start and start >= position:
                verb = "is cut off" if missing else "ends"
                cause = f"the audio {verb} at {position:.2f} s, before the start asked for, {start:g} s"
                raise AudioError(cause, kind="out_of_range")

    def _chosen_channel(self, chunk: Chunk) -> Chunk:
        channel, count = self.part.channel, len(chunk.samples)
        if channel is None or not chunk.seconds:
            return chunk
        if channel >= count:
            since = f" from {chunk.start:.2f} s" if self.duration else ""
            cause = f"there is no channel {channel}; the audio has {count}{since}, counted from 0"
            raise AudioError(cause, kind="no_track")
        return replace(chunk, samples=chunk.samples[channel : channel + 1], speakers=())

    def _expected_seconds(self, cursor: Cursor) -> float | None:
        if cursor.stated_seconds is None:
            return None
        return max(min(cursor.stated_seconds, cursor.end) - cursor.start, self.duration)


def read_audio(source: Source | Audio, sample_rate: float | None = None) -> np.ndarray:
    """A whole recording in memory, as mono float32 at 16 kHz."""
    return np.concatenate(list(source if isinstance(source, Audio) else Audio(source, sample_rate)))
