"""What FFmpeg does not tell of an MPEG transport stream."""

import re
import zlib
from typing import IO

from voxtally.audio.files import peek
from voxtally.audio.frame_sync import PACKET_BYTES, PACKET_SPACINGS

_PACKETS = re.compile(b"|".join(rb"G[^G](?:.{%d}G[^G]){5}" % (one - 2) for one in PACKET_SPACINGS), re.DOTALL)
_FIRST_TABLE = rb"G\x40\0[\x10-\x1f]\0\0[\xb0-\xb3]"  # A packet that lists the programmes.
_STAMPS = rb"(?s)\0\0\x01[\xbd\xc0-\xef]..(?:[\x80-\xbf][\x80-\xff].|\xff{0,16}(?:[\x40-\x7f].)?)([\x21-\x3f]....)"
_CLOCK_RATE, _CLOCK_WRAP = 90_000, 1 << 33
_PROBES = 8
_PROBE_BYTES = (1 << 15, 1 << 21)  # Tables are repeated at least twice a second.
_SOUND_TYPES = b"\x03\x04\x06\x0f\x11\x80\x81\x82\x83\x84\x85\x86\x87"
_MIRRORED = bytes(int(f"{byte:08b}"[::-1], 2) for byte in range(256))

_Programmes = dict[tuple[int, int], list[int]]


def is_transport_stream(file: IO[bytes]) -> bool:
    """A recording may begin in mid-packet."""
    return bool(_PACKETS.search(peek(file, 0, 6 * max(PACKET_SPACINGS) + 2)))


def clock_runs(file: IO[bytes], first: int, last: int, since: float, seconds: float) -> bool:
    """Whether other streams between two offsets are stamped well within that time. At a splice, none is."""
    for probe in range(_PROBES):
        offset = first + (last - first) * probe // _PROBES
        for stamp in re.findall(_STAMPS, peek(file, offset, max(min(last - offset, 1 << 18), 0))):
            bits = int.from_bytes(stamp)
            ticks = (bits >> 33 & 7) << 30 | (bits >> 17 & 0x7FFF) << 15 | bits >> 1 & 0x7FFF
            if 0.3 < (ticks - since * _CLOCK_RATE) % _CLOCK_WRAP / _CLOCK_RATE / seconds < 0.7:
                return True
    return False


def end_of_programmes(file: IO[bytes], size: int) -> int:
    """Where the stream changes to other programmes or sound codecs, which FFmpeg would not follow; else `size`."""
    if (first := _tables(file, 0)) is None:
        return size

    def change_at(offset: int) -> int | None:
        found = _tables(file, offset)
        return found[0] if found and not _continues(first[1], found[1]) else None

    low = 0
    for high in sorted(
        [*range(0, size, size // _PROBES + 1), max(size - _PROBE_BYTES[0], 0), max(size - (1 << 21), 0)]
    ):
        if (change := change_at(high)) is not None:
            while high - low > PACKET_BYTES:
                middle = (low + high) // 2
                if (earlier := change_at(middle)) is None:
                    low = middle
                else:
                    high, change = middle, earlier
            return change
        low = high
    return size


def _continues(old: _Programmes, new: _Programmes) -> bool:
    """Whether a programme is still there, with the same kinds of stream up to its first sound."""
    return any(
        not (old[key] and new[key]) or old[key] == new[key]  # A table that was not found may well be the same.
        for key in old.keys() & new.keys()
    )


def _tables(file: IO[bytes], offset: int) -> tuple[int, _Programmes] | None:
    """The offset of the next list of programmes, and for each its kinds of stream up to its first sound."""
    for count in _PROBE_BYTES:
        data = peek(file, offset, count)
        if not (listing := re.search(_FIRST_TABLE, data)):
            continue
        entries, programmes = _body(data, listing.start()), {}
        for at in range(0, len(entries) - 3, 4):
            number, pid = entries[at : at + 2], int.from_bytes(entries[at + 2 : at + 4]) & 0x1FFF
            table = b"G%b[\x10-\x1f]\0\2..%b" % (re.escape((0x4000 | pid).to_bytes(2)), re.escape(number))
            found = re.compile(table, re.DOTALL).search(data, listing.start())
            if any(number):  # Number 0 is the network's own table.
                programmes[int.from_bytes(number), pid] = _stream_types(_body(data, found.start())) if found else []
        if any(programmes.values()):
            return offset + listing.start(), programmes
    return None


def _body(data: bytes, packet: int) -> bytes:
    """What lies between a table's header and its checksum; nothing if it is damaged or fills several packets."""
    table = data[packet + 5 : packet + 8 + (int.from_bytes(data[packet + 6 : packet + 8]) & 0xFFF)]
    return table[8:-4] if len(table) <= PACKET_BYTES - 5 and _checksum(table) == 0 else b""


def _checksum(table: bytes) -> int:
    """MPEG's CRC-32 is zlib's, with each byte's bits in the other order."""
    return zlib.crc32(table.translate(_MIRRORED)) ^ 0xFFFFFFFF


def _stream_types(body: bytes) -> list[int]:
    types: list[int] = []
    at = 4 + (int.from_bytes(body[2:4]) & 0xFFF)
    while at < len(body) and not (types and types[-1] in _SOUND_TYPES):
        types.append(body[at])
        at += 5 + (int.from_bytes(body[at + 3 : at + 5]) & 0xFFF)
    return types
