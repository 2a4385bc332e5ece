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
        self._first: int | None = None
        self._expected = self._failed_until = self._tag_bytes = self._tag_end = 0

    def note_failure(self, packet: av.Packet[av.AudioStream]) -> None:
        self._failed_until = (packet.pos or 0) + packet.size

    def before(self, packet: av.Packet[av.AudioStream], frame: av.AudioFrame, position: float) -> float:
        """Seconds missing before this packet, when `position` seconds have been delivered."""
        offset = packet.pos
        if offset is None:
            return 0.0
        if self._first is None:
            self._first = self._expected = offset
        gap = self._seconds_until(offset, position) if offset > self._expected else 0.0
        self._expected = offset + packet.size
        return gap

    def at_end(self, position: float) -> float:
        return self._seconds_until(self._failed_until, position) if self._failed_until > self._expected else 0.0

    def _seconds_until(self, offset: int, position: float) -> float:
        audio_bytes = self._expected - (self._first or 0) - self._tag_bytes
        resume = self._file.tell()
        self._file.seek(self._expected)
        head = self._file.read(138)
        self._file.seek(resume)
        at = 128 * head.startswith(b"TAG")  # One file's closing tag may precede the next one's opening tag.
        if head.startswith(b"ID3", at):
            self._tag_end = (
                self._expected + at + 10 + sum(byte << 7 * i for i, byte in enumerate(head[at + 6 : at + 10][::-1]))
            )
        elif at or head.startswith((b"APETAGEX", b"LYRICS")):
            self._tag_end = offset
        if self._expected < self._tag_end:
            self._tag_bytes += offset - self._expected
            return 0.0
        return min((offset - self._expected) * position / max(audio_bytes, 1), _LONGEST_GAP)
