"""Anything playable, as 16 kHz mono blocks."""

from voxtally.audio.reader import Audio, Source, read_audio

__all__ = ["Audio", "Source", "read_audio"]
