"""Leap towards a time in compressed audio, and arrive knowing the time as exactly as decoding would."""

from __future__ import annotations

import sys
from contextlib import suppress
from functools import cached_property
from itertools import islice, pairwise
from typing import IO

import av

from voxtally.audio.bare_streams import Run
from voxtally.audio.containers import open_container
from voxtally.audio.extents import OGG_PAGE, OGG_PAGE_BYTES, Link
from voxtally.audio.files import peek
from voxtally.audio.gaps import ByteGaps, ClockGaps
from voxtally.errors import AudioError

_INDEXED_FORMATS = ("mov", "matroska")
_PLAIN_FORMATS = ("wav", "w64", "aiff", "au", "caf")
_LAST_FRAMES = 3
_BACK_OFF = (0, 5, 50)  # Seconds, for a demuxer that lands too late.
_PROBED_SHARES = (0.0, 0.11, 0.23, 0.37, 0.47, 0.59, 0.71, 0.83, 0.93)  # Uneven, so that equal links do not hide.


class FrameSeeker:
    """For bare streams. It leaps over regular frames only, and leaves tags and damage to the decoder."""

    def __init__(self, file: IO[bytes], container: av.container.InputContainer, gaps: ByteGaps) -> None:
        self._file, self._container, self._gaps = file, container, gaps
        self._run: Run | None = None
        self._run_start = self._frame_seconds = 0.0

    def leap(self, packet: av.Packet[av.AudioStream], seconds: float, position: float, target: float) -> float:
        """The new position. `packet` gave the last `seconds` before `position`."""
        if packet.pos is None:
            return position
        here = self._gaps.locate(packet) + packet.size
        if self._run is None:
            self._run, self._run_start, self._frame_seconds = Run.at(self._file, here), position, seconds
        wanted = int((target - self._run_start) / self._frame_seconds)
        number, offset = self._run.find(self._file, wanted)
        if number < wanted:  # The decoder must see how the run ends.
            (number, offset), self._run = self._run.find(self._file, max(number - _LAST_FRAMES, 0)), None
        if offset <= here:
            return position
        try:
            self._container.seek(offset, unsupported_byte_offset=True)
            # FFmpeg takes this packet for the file's first, and would trim the encoder's delay from it again.
            landing = next(self._container.demux(audio=0))
        except av.FFmpegError as error:
            raise AudioError("the file is damaged before the start asked for", kind="damaged") from error
        self._gaps.note_leap(offset + landing.size - here, landing)
        return self._run_start + (number + 1) * self._frame_seconds


class ClockSeeker:
    """For containers that stamp each packet with its time."""

    def __init__(
        self, link: Link, container: av.container.InputContainer, stream: av.AudioStream, gaps: ClockGaps
    ) -> None:
        self._link, self._container, self._stream, self._gaps = link, container, stream, gaps
        self._format = container.format.name.partition(",")[0]

    def reach(self, target: float) -> float:
        """How far towards the target the stamps can be trusted without decoding."""
        if self._is_steady:  # Only a decoder sees how the last packets are trimmed.
            return min(target, (self._container.duration or sys.maxsize) / av.time_base - 1)
        return 0.0 if self._format in ("ogg", "flac") else target  # FFmpeg may read on into another file.

    def leap(self, position: float, target: float) -> float:
        """The new position, which is the old one where the demuxer cannot be trusted to seek."""
        if not self._is_steady or target <= position:
            return position
        for aim in (*(target - back for back in _BACK_OFF if target - back > position), position):
            with suppress(av.FFmpegError):
                self._container.seek(self._gaps.stamp_of(aim), stream=self._stream)
                landing = next(self._container.demux(self._stream))
                if landing.pts is not None and self._gaps.time_of(landing.pts) <= target:
                    return self._gaps.time_of(landing.pts + (landing.duration or 0))
        return position

    @cached_property
    def _is_steady(self) -> bool:
        """Whether the clock runs forwards from end to end."""
        codec = self._stream.codec_context.codec.canonical_name
        if self._format == "ogg":  # After a seek, FFmpeg stamps a page of any other codec wrongly.
            return codec in ("opus", "vorbis") and _rises(_ogg_stamps(self._link))
        if self._format == "flac":
            return _rises([*_flac_stamps(self._link), self._stream.duration or sys.maxsize])
        if self._format in _INDEXED_FORMATS:
            return self._link.has_stated_size and not self._link.is_cut
        return self._format in _PLAIN_FORMATS and codec.startswith("pcm_")


def _rises(stamps: list[int | None]) -> bool:
    return all(early is not None and late is not None and early <= late for early, late in pairwise(stamps))


def _probed_offsets(link: Link, tail: int) -> list[int]:
    return sorted([*(int(share * link.size) for share in _PROBED_SHARES), max(link.size - tail, 0)])


def _ogg_stamps(link: Link) -> list[int | None]:
    """The clock of the pages at several places. It is None for a page of another stream than the first."""
    serial, pages = peek(link.file, 14, 4), {}
    for offset in _probed_offsets(link, OGG_PAGE_BYTES):
        for page in OGG_PAGE.finditer(peek(link.file, offset, OGG_PAGE_BYTES)):
            if (stamp := int.from_bytes(page[1], "little", signed=True)) >= 0:
                pages[offset + page.start()] = stamp if page[2] == serial else None
    return [pages[offset] for offset in sorted(pages)]


def _flac_stamps(link: Link) -> list[int | None]:
    resume = link.file.tell()
    stamps: dict[int, int | None] = {}
    try:
        with open_container(link.file) as container:
            for offset in _probed_offsets(link, 1 << 16):
                container.seek(offset, unsupported_byte_offset=True)
                # The rest of a broken frame comes first, with no stamp.
                packets = islice(container.demux(audio=0), 2)
                stamps |= {packet.pos or 0: packet.pts for packet in packets if packet.pts is not None}
    except (av.FFmpegError, AudioError):
        return [None]
    finally:
        link.file.seek(resume)
    return [stamps[offset] for offset in sorted(stamps)]
