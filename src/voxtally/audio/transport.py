"""What FFmpeg does not tell of an MPEG transport stream."""

import re
from typing import IO

from voxtally.audio.files import peek

# A recording may begin in mid-packet. Blu-ray puts four more bytes before each packet, and some tuners 16 after.
_PACKETS = re.compile(rb".{0,204}?(?:(?:G[^G].{186}){5}|(?:G[^G].{190}){5}|(?:G[^G].{202}){5})", re.DOTALL)


def is_transport_stream(file: IO[bytes]) -> bool:
    return bool(_PACKETS.match(peek(file, 0, 2048)))
