"""A file's audio tracks, and the one that a player plays."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass

import av
from av.stream import Disposition

from voxtally.audio.containers import open_container
from voxtally.audio.files import naming_errors, open_seekable
from voxtally.errors import AudioError
from voxtally.storage.sources import FileSource, name_of

_SECONDARY = Disposition.visual_impaired | Disposition.hearing_impaired | Disposition.descriptions | Disposition.comment


@dataclass(frozen=True, slots=True)
class Track:
    """One audio track. What the file does not state is None."""

    index: int  # What to give as `track`.
    is_default: bool  # Whether it is the one that is used when `track` is not given.
    language: str | None
    title: str | None
    codec: str | None
    channels: int | None
    sample_rate: int | None


def list_tracks(source: FileSource) -> list[Track]:
    """The audio tracks of a file, which are none if it is a silent film. An open file is left at its start.

    Raises:
        AudioError: The file cannot be read.
    """
    with naming_errors(name_of(source)), ExitStack() as stack:
        file = open_seekable(source, stack)
        stack.callback(file.seek, 0)
        streams = stack.enter_context(open_container(file)).streams.audio
        return [_describe(stream, index, index == _default(streams)) for index, stream in enumerate(streams)]


def choose_track(container: av.container.InputContainer, track: int | None) -> av.AudioStream:
    """The track with that number, or else the default one. The file's other streams are not read from then on."""
    streams = container.streams.audio
    if not streams:
        raise AudioError("the file has no sound track", kind="no_track")
    if track is not None and track >= len(streams):
        cause = f"there is no audio track {track}; the file has {len(streams)}, counted from 0"
        raise AudioError(cause, kind="no_track")
    chosen = streams[_default(streams) if track is None else track]
    if chosen.codec_context is None:
        raise AudioError("the sound track is in a codec that FFmpeg cannot decode", kind="not_audio")
    for stream in container.streams:
        if stream.index != chosen.index:
            stream.discard = av.stream.Discard.all
    return chosen


def _default(streams: Sequence[av.AudioStream]) -> int:
    """The first that can be played and is flagged as the default. Without a flag, commentaries come last."""

    def merit(index: int) -> tuple[bool, ...]:
        decoder, flags = streams[index].codec_context, streams[index].disposition
        return bool(decoder and decoder.rate), Disposition.default in flags, not flags & _SECONDARY

    return max(range(len(streams)), key=merit)


def _describe(stream: av.AudioStream, index: int, is_default: bool) -> Track:
    language = None if stream.language == "und" else stream.language
    title = stream.metadata.get("title") or stream.metadata.get("name")
    if (decoder := stream.codec_context) is None:
        return Track(index, is_default, language, title, None, None, None)
    codec = decoder.codec.canonical_name
    return Track(index, is_default, language, title, codec, decoder.channels or None, decoder.rate or None)
