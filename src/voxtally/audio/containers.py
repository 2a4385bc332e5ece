"""Open a file with FFmpeg."""

from __future__ import annotations

from typing import IO

import av

from voxtally.audio.chunks import check_rate
from voxtally.audio.extents import Link
from voxtally.audio.transport import is_transport_stream
from voxtally.errors import AudioError

# FFmpeg reads only through our file object, so a playlist can open no other file or address.
_OPTIONS = {"protocol_whitelist": "none"}
_UNDECLARED_FORMATS = ("mpeg", "mpegts", "flv")  # A track may first show itself far into the file.
_LONG_LOOK = {"probesize": str(64 << 20), "analyzeduration": str(3600 * av.time_base)}
# FFmpeg knows these by their endings: .ul and .al, which are telephone audio, and .sb, .ub, .sw and .uw.
_HEADERLESS_RATES = {"mulaw": 8_000, "alaw": 8_000} | dict.fromkeys(("s8", "u8", "s16le", "u16le"), 0)
_COUNTED_FORMATS = ("aiff", "ape", "au", "flac", "mp3", "nistsphere", "tta", "wv")  # They state their samples.
_UNKNOWN_SIZE = 0x7E00_0000  # Bytes. A program that writes to a pipe states about 2 or 4 GB.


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


def open_link(link: Link, sample_rate: float | None) -> av.container.InputContainer:
    """`sample_rate` is that of a file with no header, for which FFmpeg would guess 44.1 kHz."""
    container = open_container(link.file, **{"ignore_length": "1"} if link.runs_on else {})
    if (name := container.format.name) not in _HEADERLESS_RATES:
        return container
    container.close()
    if not (rate := sample_rate or _HEADERLESS_RATES[name]):
        raise AudioError(
            "the file has no header, so its sample rate is unknown. Convert it to WAV at its true rate",
            kind="not_audio",
        )
    check_rate(rate)
    return open_container(link.file, sample_rate=str(round(rate)))


def promised_seconds(link: Link, container: av.container.InputContainer, stream: av.AudioStream) -> float | None:
    """The time at which the track should end, where the file states it well enough to show that it was cut off."""
    is_exact = container.format.name in _COUNTED_FORMATS and container.duration_estimation_method == "stream"
    is_plain = stream.codec_context.name.startswith("pcm_")
    if stream.frames and stream.time_base and {"avi": link.is_cut, "caf": is_plain}.get(container.format.name):
        return float(stream.frames * stream.time_base)  # FFmpeg shortens their duration to fit the file.
    if link.promised_seconds or not (link.is_cut or is_exact):
        return link.promised_seconds
    if not (stream.duration and stream.time_base):
        return (container.duration or 0) / av.time_base
    seconds = float(stream.duration * stream.time_base)
    if is_exact and is_plain:
        size = seconds * (stream.codec_context.bit_rate or 0) / 8
        return None if size > _UNKNOWN_SIZE else seconds
    late = float((stream.start_time or 0) * stream.time_base) - (container.start_time or 0) / av.time_base
    return seconds + late
