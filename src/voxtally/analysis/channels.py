"""The channels of one recording, heard apart in one pass."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, tee
from operator import itemgetter
from typing import TypeVar

import numpy as np

from voxtally.analysis.frames import Frames
from voxtally.audio.chunks import Chunk, Resampler
from voxtally.audio.files import naming_errors
from voxtally.audio.mixing import mix_down
from voxtally.audio.reader import Audio
from voxtally.errors import AudioError

MAX_PARTIES = 16  # Each holds a few minutes of audio in memory.
_Item = TypeVar("_Item")
_NEARBY_FRAMES = 6
_SAME_PITCH = 0.03
_SAME_LEVEL_DB = 3.0
_ECHO_DB = 8.0
_MUTED_DB = -140.0


def _unzip(rows: Iterator[Sequence[_Item]], count: int) -> list[Iterator[_Item]]:
    return [map(itemgetter(index), copy) for index, copy in enumerate(tee(rows, count))]


def in_step(streams: Sequence[Iterable[_Item]]) -> Sequence[Iterable[_Item]]:
    """The same streams, made to advance together, so that the audio that they share does not pile up."""
    return _unzip(zip(*streams, strict=True), len(streams)) if len(streams) > 1 else streams


class Channels:
    """Opens the audio, to count them."""

    def __init__(self, audio: Audio) -> None:
        self._name, chunks = audio.name, audio.chunks()
        head: list[Chunk] = []
        for chunk in chunks:
            head.append(chunk)
            if len(chunk.samples) > 1 or chunk.samples.any():  # What fills a gap has one silent channel.
                break
        self.count = len(head[-1].samples) if head else 1
        self._chunks = chain(head, chunks)

    def split(self, chosen: Sequence[int]) -> list[Iterator[np.ndarray]]:
        """The 16 kHz blocks of each chosen channel."""
        if len(chosen) > MAX_PARTIES:
            raise AudioError(self._name, f"more than the limit of {MAX_PARTIES} channels", kind="out_of_range")
        if max(chosen) >= self.count:
            cause = f"the turns name {max(chosen) + 1} channels, and the audio has {self.count}"
            raise AudioError(self._name, cause, kind="no_track")
        return _unzip(self._blocks(chosen), len(chosen))

    def _blocks(self, chosen: Sequence[int]) -> Iterator[list[np.ndarray]]:
        resamplers = [Resampler() for _ in chosen]
        for chunk in self._chunks:
            last = len(chunk.samples) - 1
            with naming_errors(self._name):  # Mixing one channel checks its samples.
                rows = [mix_down(chunk.samples[[min(channel, last)]], chunk.rate) for channel in chosen]
            yield [resampler.push(row, chunk.rate) for resampler, row in zip(resamplers, rows, strict=True)]
        yield [resampler.flush() for resampler in resamplers]


class Crosstalk:
    """A voice that is heard on several channels belongs to the one where it is loudest."""

    def __init__(self) -> None:
        self._voiced_frames = self._shared_frames = 0
        self._usual_peaks: dict[int, float] = {}  # Of each party's own speech, when last heard.

    @property
    def is_one_sound(self) -> bool:
        """Whether most of the speech so far was as loud on two channels, as in an ordinary stereo mix."""
        return self._shared_frames > self._voiced_frames / 2

    def mute(self, channels: Iterable[Iterable[Frames]]) -> list[Iterator[Frames]]:
        streams = list(channels)
        return _unzip(map(self._muted, zip(*streams, strict=True)), len(streams))

    def _muted(self, channels: Sequence[Frames]) -> Sequence[Frames]:
        pitch = np.array([frames.pitch for frames in channels])
        level = np.array([frames.level for frames in channels])
        is_voiced = ~np.isnan(pitch) & (np.array([frames.speech for frames in channels]) > 0.5)
        is_muted = self._is_leak(pitch, level, is_voiced) | self._is_echo(level, is_voiced)
        for frames, muted in zip(channels, is_muted, strict=True):
            frames.level[muted] = _MUTED_DB
        return channels

    def _is_leak(self, pitch: np.ndarray, level: np.ndarray, is_voiced: np.ndarray) -> np.ndarray:
        """Where a channel follows the pitch of a louder one."""
        level = _nearby(level, 1).max(axis=-1)
        loudest, below = level.argmax(axis=0)[None], level.max(axis=0) - level
        loudest_pitch = np.take_along_axis(pitch, loudest, 0)
        is_quieter = np.arange(len(level))[:, None] != loudest
        is_same = is_quieter & (np.abs(pitch / loudest_pitch - 1) < _SAME_PITCH)
        votes = np.where(is_same, 1, -1) * (is_quieter & ~np.isnan(pitch))
        is_leak = is_quieter & (_nearby(votes, _NEARBY_FRAMES).sum(axis=-1) > 0)
        self._voiced_frames += int(is_voiced.any(axis=0).sum())
        self._shared_frames += int((is_voiced & is_leak & (below < _SAME_LEVEL_DB)).any(axis=0).sum())
        return is_leak

    def _is_echo(self, level: np.ndarray, is_voiced: np.ndarray) -> np.ndarray:
        """An echo is too late for its pitch to match, but far below both its source and the party's own voice."""
        peak = _nearby(level, _NEARBY_FRAMES).max(axis=-1)
        source = _nearby(peak, _NEARBY_FRAMES).max(axis=(0, -1))
        is_faint = peak < source - _ECHO_DB
        for row, own in enumerate(is_voiced & ~is_faint):
            if own.sum() > _NEARBY_FRAMES:
                self._usual_peaks[row] = float(np.median(peak[row, own]))
            is_faint[row] &= peak[row] < self._usual_peaks.get(row, np.inf) - _ECHO_DB
        return is_faint


def _nearby(rows: np.ndarray, reach: int) -> np.ndarray:
    """For each frame of each row, the values within `reach` frames of it."""
    padded = np.pad(rows, ((0, 0), (reach, reach)), mode="edge")
    return np.lib.stride_tricks.sliding_window_view(padded, 2 * reach + 1, axis=1)
