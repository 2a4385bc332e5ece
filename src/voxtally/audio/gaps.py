"""Work out how much audio is missing between packets, so that later times stay right."""

from __future__ import annotations

from collections import deque
from typing import IO

import av

from voxtally.audio.files import peek
from voxtally.audio.transport import clock_runs

_SMALLEST_GAP = 0.08  # Seconds. Less is jitter in the container's clock.
_LONGEST_GAP = 3600.0  # A longer jump is a clock that was reset, with no audio missing.
_LONGEST_BROADCAST_GAP = 10.0  # MPEG streams reset their clock at every splice, so a longer gap needs proof.


class ClockGaps:
    """For containers that stamp each packet with its time."""

    def __init__(self, file: IO[bytes], container: av.container.InputContainer, stream: av.AudioStream) -> None:
        self._file, self._tick = file, float(stream.time_base or 0)
        self._origin = (container.start_time or 0) / av.time_base
        self._is_broadcast = container.format.name in ("mpegts", "mpeg")
        self._failed_seconds = 0.0
        self._lead = 0.0  # Of the clock over the samples, while it is too small to count as a gap.
        self._offsets = deque([0], 3)  # A muxer may hold the last packets back until a pause is over.
        self.was_reset = False

    def note_failure(self, packet: av.Packet[av.AudioStream]) -> None:
        self._failed_seconds += (packet.duration or 0) * self._tick

    def before(self, packet: av.Packet[av.AudioStream], frame: av.AudioFrame, position: float) -> float:
        """Seconds missing before this frame, when `position` seconds have been delivered."""
        failed, self._failed_seconds = self._failed_seconds, 0.0
        if (stamp := frame.pts) is None:
            return min(failed, _LONGEST_GAP)
        gap = stamp * self._tick - self._origin - position
        if self._is_broadcast or not -_SMALLEST_GAP < gap < _SMALLEST_GAP:
            gap = self._jump(packet, stamp, position)
        if gap > _SMALLEST_GAP or (failed and gap > 0):
            self._lead = 0.0
            return gap
        self._lead = gap
        return 0.0

    def follow(self, packet: av.Packet[av.AudioStream], stamp: int | None, position: float) -> float:
        """The time of a stamp by the clock alone, for when the samples before it were not counted."""
        self._failed_seconds = 0.0
        return position if stamp is None else position + self._jump(packet, stamp, position) - self._lead

    def time_of(self, stamp: int) -> float:
        return stamp * self._tick - self._origin - self._lead

    def stamp_of(self, time: float) -> int:
        return int((time + self._lead + self._origin) / self._tick)

    def _jump(self, packet: av.Packet[av.AudioStream], stamp: int, position: float) -> float:
        gap = stamp * self._tick - self._origin - position
        if not -_SMALLEST_GAP < gap <= _LONGEST_BROADCAST_GAP and not self._is_pause(packet, position, gap):
            self._origin += gap
            self.was_reset, self._lead, gap = True, 0.0, 0.0
        if self._is_broadcast and packet.pos:
            self._offsets.append(packet.pos)
        return gap

    def _is_pause(self, packet: av.Packet[av.AudioStream], position: float, gap: float) -> bool:
        if not 0 < gap <= _LONGEST_GAP:
            return False
        since = self._origin + position
        return not self._is_broadcast or clock_runs(self._file, self._offsets[0], packet.pos or 0, since, gap)

    def at_end(self, position: float) -> float:
        return min(self._failed_seconds, _LONGEST_GAP)


class ByteGaps:
    """For bare streams such as MP3: bytes that gave no audio stand for time, unless they are a tag."""

    was_reset = False

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._last: av.Packet[av.AudioStream] | None = None
        self._audio_bytes = self._failed_bytes = self._tag_end = self._shift = 0

    def note_failure(self, packet: av.Packet[av.AudioStream]) -> None:
        self._failed_bytes += packet.size

    def before(self, packet: av.Packet[av.AudioStream], frame: av.AudioFrame, position: float) -> float:
        """Seconds missing before this packet, when `position` seconds have been delivered."""
        gap = 0.0
        if self._failed_bytes and self._last is not None and packet.pos is not None:
            start = self.locate(self._last) + self._last.size
            gap = self._seconds_lost(start, self.locate(packet), position)
        self._last, self._failed_bytes = packet, 0
        self._audio_bytes += packet.size
        return gap

    def at_end(self, position: float) -> float:
        if not self._failed_bytes or self._last is None:
            return 0.0
        start = self.locate(self._last) + self._last.size
        return self._seconds_lost(start, start + self._failed_bytes, position)

    def note_leap(self, size: int, landing: av.Packet[av.AudioStream]) -> None:
        """That many bytes of good audio were passed over, up to the end of this packet."""
        self._audio_bytes += size
        self._last, self._shift = landing, 0

    def locate(self, packet: av.Packet[av.AudioStream]) -> int:
        """Where a packet really is: the offsets of AAC packets leave out the junk that FFmpeg skipped."""
        for reach in (0, 1 << 16, 1 << 21):
            if (
                found := peek(self._file, (packet.pos or 0) + self._shift, reach + packet.size).find(bytes(packet))
            ) >= 0:
                self._shift += found
                break
        return (packet.pos or 0) + self._shift

    def _seconds_lost(self, start: int, end: int, position: float) -> float:
        head = peek(self._file, start, 138)
        at = 128 * head.startswith(b"TAG")  # One file's closing tag may precede the next one's opening tag.
        if head.startswith(b"ID3", at):
            size = sum(byte << 7 * place for place, byte in enumerate(reversed(head[at + 6 : at + 10])))
            self._tag_end = start + at + 10 + size
        elif at or head.startswith((b"APETAGEX", b"LYRICS")):
            self._tag_end = end
        if start < self._tag_end:
            return 0.0
        return min(max(end - start, 0) * position / max(self._audio_bytes, 1), _LONGEST_GAP)
