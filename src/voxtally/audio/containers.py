"""Open a file with FFmpeg."""

from __future__ import annotations

from typing import IO

import av

from voxtally.audio.transport import is_transport_stream
from voxtally.errors import AudioError

# FFmpeg reads only through our file object, so a playlist can open no other file or address.
_OPTIONS = {"protocol_whitelist": "none"}
_UNDECLARED_FORMATS = ("mpeg", "mpegts", "flv")  # A track may first show itself far into the file.
_LONG_LOOK = {"probesize": str(64 << 20), "analyzeduration": str(3600 * av.time_base)}


def open_container(file: IO[bytes], **options: str) -> av.container.InputContainer:
    if is_transport_stream(file):
        options["merge_pmt_versions"] = "1"  # Follow a track when it moves to another packet id.
    container = _open(file, options)
    if not container.streams.audio and container.format.name in _UNDECLARED_FORMATS:
        container.close()
        return _open(file, options | _LONG_LOOK)
    return container


def _open(file: IO[bytes], options: dict[str, str]) -> av.container.InputContainer:
    file.seek(0)
    try:
        return av.open(file, "r", container_options=_OPTIONS | options)
    except (av.FFmpegError, OSError, ValueError) as error:
        raise AudioError("this is not an audio or video file, or its header is damaged", kind="not_audio") from error
