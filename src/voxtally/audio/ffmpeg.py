"""Decode with FFmpeg, through PyAV, keeping time across damage, leaps and changes of format."""

from __future__ import annotations

import math
from collections.abc import Generator, Iterator
from contextlib import ExitStack
from typing import TYPE_CHECKING

import av
import numpy as np

from voxtally.audio.chunks import CHUNK_SAMPLES, SAMPLE_RATE, Chunk, Cursor, check_rate, full_scale
from voxtally.audio.containers import open_link, promised_seconds
from voxtally.audio.extents import Link
from voxtally.audio.gaps import ByteGaps, ClockGaps
from voxtally.audio.openings import FILES, FILES_AND_TAGS, find_opening
from voxtally.audio.seeking import ClockSeeker, FrameSeeker
from voxtally.audio.tracks import choose_track
from voxtally.errors import AudioError

if TYPE_CHECKING:
    _Packet = av.Packet[av.AudioStream]

_UNTIMED_FORMATS = ("mp3", "aac", "ac3", "eac3")  # Their clock counts packets, so only bytes show a loss.
_UNTAGGED_FORMATS = ("flac", "ogg", "aiff", "caf", "w64")  # In the others, an ID3 tag may stand amid the sound.
_READ_ATTEMPTS = 100
_RUN_UP = 0.6  # Seconds that are decoded before a wanted time, since each frame builds on those before it.
_SHORTEST_LEAP = 2.0  # Seconds. Less is quicker to decode.
_SETTLING_PACKETS = 4  # Are decoded between leaps. A stream's first ones may be trimmed.
_OGG_PAGE_PACKETS = 255  # At most. A Vorbis file that was cut from another shows its true clock on its second page.
_RETRY_PACKETS = 200  # Are decoded after a leap that got nowhere.
_PACKETS_PER_REPORT = 10_000
_LONGEST_PADDING = 0.1  # Seconds.
_LONGEST_SCAN = 1 << 22  # Bytes after the last sound, in which another file is looked for.


class Decoder:
    """Of one link. Its own times are counted from the link's start."""

    def __init__(
        self, link: Link, cursor: Cursor, track: int | None, sample_rate: float | None, stack: ExitStack
    ) -> None:
        self._link, self._cursor = link, cursor
        self._container = container = stack.enter_context(open_link(link, sample_rate))
        self._stream = stream = choose_track(container, track)
        stream.codec_context.thread_count = 1
        self._gaps: ByteGaps | ClockGaps
        self._seeker: FrameSeeker | ClockSeeker
        if container.format.name in _UNTIMED_FORMATS:
            self._gaps = ByteGaps(link.file)
            self._seeker = FrameSeeker(link.file, container, self._gaps)
        else:
            self._gaps = ClockGaps(link.file, container, stream)
            self._seeker = ClockSeeker(link, container, stream, self._gaps)
        link.promised_seconds = promised_seconds(link, container, stream)
        cursor.stated_seconds = link.origin + container.duration / av.time_base if container.duration else None
        cursor.is_compressed = not stream.codec_context.name.startswith("pcm_")
        self._fifo = av.AudioFifo()
        self._last: _Packet | None = None  # That gave sound.
        self._scanned = 0  # No other file begins before this offset.
        self._stumbled = False

    def chunks(self) -> Iterator[Chunk]:
        decoder, gaps, cursor, origin = self._stream.codec_context, self._gaps, self._cursor, self._link.origin
        position, failed, has_leapt, is_adrift = 0.0, False, False, False
        settled = -_OGG_PAGE_PACKETS if decoder.name == "vorbis" else 0
        # After a FLAC file's last frame, FFmpeg gives frames of the next file, and some of them twice.
        last_sample = (self._link.promised_seconds or math.inf) - 1e-6 if decoder.name == "flac" else math.inf
        frame, fifo, size = None, self._fifo, self._link.size
        end, leap_before = cursor.end - origin, cursor.start - origin - _SHORTEST_LEAP
        packets = self._packets()
        for packet in packets:
            try:
                frames = decoder.decode(packet)
            except av.FFmpegError:
                if self._meets_next_link(packet):
                    break
                failed, settled = True, 0
                gaps.note_failure(packet)
                continue
            if len(frames) != 1:
                if not frames:
                    continue
                if position + frames[0].samples / frames[0].rate > last_sample:
                    del frames[1:]
            if is_adrift and isinstance(gaps, ClockGaps):
                position, is_adrift = gaps.follow(packet, frames[0].pts, position), False
            gap = gaps.before(packet, frames[0], position)
            if (gap or gaps.was_reset or self._stumbled or position > last_sample) and self._meets_next_link(packet):
                break
            if gap:
                yield from self._drain(position)
                yield from self._silence(frame or frames[0], position, gap, lost=failed or position > 0)
                position += gap
            for frame in frames:
                frame.pts = None
                try:
                    fifo.write(frame)
                except ValueError:  # The rate or the channels have changed.
                    yield from self._drain(position)
                    fifo = self._fifo = av.AudioFifo()
                    fifo.write(frame)
                position += frame.samples / frame.rate
            self._last = packet
            if fifo.samples >= CHUNK_SAMPLES or position >= end:
                yield from self._drain(position)
                end, leap_before = cursor.end - origin, cursor.start - origin - _SHORTEST_LEAP
            if position < leap_before and (settled := settled + 1) > _SETTLING_PACKETS:
                yield from self._drain(position)
                seconds = sum(one.samples / one.rate for one in frames)
                landing = yield from self._leap(packets, seconds, position)
                if has_moved := landing != position:
                    position, has_leapt, is_adrift = landing, True, True
                    yield self._nothing(position)
                if self._link.size < size:
                    break
                settled = 0 if has_moved else -_RETRY_PACKETS
        if frame is None:
            if failed:
                raise AudioError("none of the sound track can be decoded", kind="damaged")
            return
        for chunk in self._drain(position):
            # After a leap by bytes, FFmpeg no longer knows where an MP3 file's padding begins.
            is_padded = has_leapt and 0 < position - (self._link.promised_seconds or 0) < _LONGEST_PADDING
            yield chunk.cut(0, origin + (self._link.promised_seconds or 0)) if is_padded else chunk
        yield from self._silence(frame, position, gaps.at_end(position), lost=True)

    def _packets(self) -> Iterator[_Packet]:
        """Every packet that can be read. A demuxer that stumbles often finds its feet on the next try."""
        failures = 0
        while True:
            try:
                for packet in self._container.demux(self._stream):
                    failures = 0
                    yield packet
                if not self._link.has_stated_size:
                    self._meets_next_link(None)
                return
            except av.FFmpegError as error:
                failures, self._stumbled = failures + 1, True
                if failures == _READ_ATTEMPTS:
                    if self._meets_next_link(None) or self._link.is_cut:
                        return
                    raise AudioError("the file is damaged, and cannot be read to its end", kind="damaged") from error

    def _meets_next_link(self, packet: _Packet | None) -> bool:
        """Whether another file begins between the last sound and this packet. If so, this link ends there."""
        self._stumbled = self._gaps.was_reset = False
        if self._last is None or (packet and packet.pos is None):
            return False
        first = max(self._scanned, (self._last.pos or 0) + 1)
        last = min((packet.pos or 0) + packet.size if packet else first + _LONGEST_SCAN, self._link.size)
        kinds = FILES_AND_TAGS if self._container.format.name in _UNTAGGED_FORMATS else FILES
        if (opening := find_opening(self._link.file, first, last, kinds)) is None:
            self._scanned = max(first, last)
            return False
        self._link.size = opening
        return True

    def _leap(self, packets: Iterator[_Packet], seconds: float, position: float) -> Generator[Chunk, None, float]:
        """Get nearer to the cursor without decoding, from a packet of that many seconds. Gives the new position."""
        assert self._last
        gaps, seeker, target = self._gaps, self._seeker, self._cursor.start - self._link.origin - _RUN_UP
        if isinstance(seeker, FrameSeeker):
            return seeker.leap(self._last, seconds, position, target)
        assert isinstance(gaps, ClockGaps)
        target = seeker.reach(target)
        position = seeker.leap(position, target)
        tick, count = float(self._stream.time_base or 0), 0
        while position < target and (packet := next(packets, None)) and packet.size:
            start = gaps.follow(packet, packet.pts, position)
            if (gaps.was_reset or self._stumbled) and self._meets_next_link(packet):
                break
            position, self._last = start + (packet.duration or 0) * tick, packet
            if (count := count + 1) % _PACKETS_PER_REPORT == 0:
                yield self._nothing(position)
        if count:
            self._stream.codec_context.flush_buffers()
        return position

    def _nothing(self, position: float) -> Chunk:
        """A chunk that only tells the time."""
        return Chunk(np.zeros((1, 0), np.float32), SAMPLE_RATE, self._link.origin + position)

    def _drain(self, position: float) -> Iterator[Chunk]:
        if frame := self._fifo.read():
            speakers = tuple(channel.name for channel in frame.layout.channels) if frame.layout.nb_channels > 2 else ()
            start = self._link.origin + position - frame.samples / frame.rate
            yield Chunk(_samples_of(frame), frame.rate, start, speakers if "FL" in speakers else ())

    def _silence(self, like: av.AudioFrame, position: float, seconds: float, lost: bool) -> Iterator[Chunk]:
        check_rate(rate := like.rate)
        count = round(seconds * rate)
        for first in range(0, count, CHUNK_SAMPLES):
            samples = np.zeros((like.layout.nb_channels, min(CHUNK_SAMPLES, count - first)), np.float32)
            yield Chunk(samples, rate, self._link.origin + position + first / rate, lost=lost)


def _samples_of(frame: av.AudioFrame) -> np.ndarray:
    samples: np.ndarray
    if frame.format.name.startswith("s64"):  # PyAV has no array for these.
        count = frame.samples * frame.layout.nb_channels // len(frame.planes)
        samples = np.stack([np.frombuffer(plane, np.int64, count) for plane in frame.planes]) * 2.0**-63
    else:
        samples = frame.to_ndarray(copy=len(frame.planes) > 1)
    return full_scale(samples if frame.format.is_planar else samples.reshape(frame.samples, -1).T)
