"""Work out how much audio is missing between packets, so that later times stay right."""

from __future__ import annotations

from typing import IO

import av

_SMALLEST_GAP = 0.08  # Seconds. Less is jitter in the container's clock.
_LONGEST_GAP = 3600.0  # A longer jump is a clock that was reset, with no audio missing.
_LONGEST_BROADCAST_GAP = 10.0  # MPEG streams reset their clock at every splice.


class ClockGaps:
    """For containers that stamp each packet with its time."""

    def __init__(self, container: av.container.InputContainer, stream: av.AudioStream) -> None:
        self._tick = float(stream.time_base or 0)
        self._origin = (container.start_time or 0) / av.time_base
        self._longest = _LONGEST_BROADCAST_GAP if container.format.name in ("mpegts", "mpeg") else _LONGEST_GAP
        self._failed_seconds = 0.0

    def note_failure(self, packet: av.Packet[av.AudioStream]) -> None:
        self._failed_seconds += (packet.duration or 0) * self._tick

    def before(self, packet: av.Packet[av.AudioStream], frame: av.AudioFrame, position: float) -> float:
        """Seconds missing before this frame, when `position` seconds have been delivered."""
        failed, self._failed_seconds = self._failed_seconds, 0.0
        if frame.pts is None:
            return min(failed, self._longest)
        gap = frame.pts * self._tick - self._origin - position
        if not -_SMALLEST_GAP < gap <= self._longest:
            self._origin += gap
            return 0.0
        return gap if gap > _SMALLEST_GAP or (failed and gap > 0) else 0.0

    def at_end(self, position: float) -> float:
        return min(self._failed_seconds, self._longest)


class ByteGaps:
    """For bare streams such as MP3: bytes that gave no audio stand for time, unless they are a tag."""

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
            start = self._locate(self._last) + self._last.size
            gap = self._seconds_lost(start, self._locate(packet), position)
        self._last, self._failed_bytes = packet, 0
        self._audio_bytes += packet.size
        return gap

    def at_end(self, position: float) -> float:
        if not self._failed_bytes or self._last is None:
            return 0.0
        start = self._locate(self._last) + self._last.size
        return self._seconds_lost(start, start + self._failed_bytes, position)

    def _locate(self, packet: av.Packet[av.AudioStream]) -> int:
        """Where a packet really is: the offsets of AAC packets leave out the junk that FFmpeg skipped."""
        for reach in (0, 1 << 16, 1 << 21):
            if (found := self._peek((packet.pos or 0) + self._shift, reach + packet.size).find(bytes(packet))) >= 0:
                self._shift += found
                break
        return (packet.pos or 0) + self._shift

    def _seconds_lost(self, start: int, end: int, position: float) -> float:
        head = self._peek(start, 138)
        at = 128 * head.startswith(b"TAG")  # One file's closing tag may precede the next one's opening tag.
        if head.startswith(b"ID3", at):
            size = sum(byte << 7 * place for place, byte in enumerate(reversed(head[at + 6 : at + 10])))
            self._tag_end = start + at + 10 + size
        elif at or head.startswith((b"APETAGEX", b"LYRICS")):
            self._tag_end = end
        if start < self._tag_end:
            return 0.0
        return min(max(end - start, 0) * position / max(self._audio_bytes, 1), _LONGEST_GAP)

    def _peek(self, offset: int, count: int) -> bytes:
        resume = self._file.tell()
        self._file.seek(offset)
        data = self._file.read(count)
        self._file.seek(resume)
        return data
