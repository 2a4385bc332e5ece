"""The library's call on a recording whose turns or subtitles are known."""

import os
from collections.abc import Iterable

from voxtally.analysis.smoothing import Smoothing
from voxtally.analysis.speakers import judge_turns
from voxtally.audio.inputs import Input
from voxtally.audio.reader import Audio, Progress, Source
from voxtally.defaults import CLIP_CONFIDENCE
from voxtally.errors import FormatError
from voxtally.formats.text import decode_text, read_text
from voxtally.formats.turns import choose_turns, parse_turns
from voxtally.models.loading import ModelChoice, load_model
from voxtally.storage.outputs import StrPath
from voxtally.turns import Speakers, Turn


def classify_speakers(
    source: Source,
    turns: StrPath | bytes | Iterable[Turn],
    *,
    sample_rate: float | None = None,
    model: ModelChoice = None,
    confidence: float = CLIP_CONFIDENCE,
    singing: bool = False,
    track: int = 0,
    recording: str | None = None,
    encoding: str | None = None,
    progress: Progress | None = None,
) -> Speakers:
    """Judge each speaker, pooled over their turns, and each turn or cue. Overlapping speech is left out.

    Args:
        turns: An RTTM, SRT or VTT file, as a path or as its bytes; or the turns themselves.
        recording: Which recording of an RTTM file to use, if it holds several and none is named like the audio.
        encoding: Of a file that is neither Unicode nor Windows-1252.

    The other arguments are as for `classify`.

    Raises:
        FormatError: The turns cannot be read.
        AudioError: The audio cannot be read.
    """
    name = os.fspath(turns) if isinstance(turns, str | os.PathLike) else "the turns"
    if isinstance(turns, str | os.PathLike | bytes):
        text = decode_text(name, turns, encoding) if isinstance(turns, bytes) else read_text(name, encoding)
        if (parsed := parse_turns(name, text)) is None:
            raise FormatError(f"{name}: not an RTTM, SRT or WebVTT file")
        turns = parsed
    audio = Input(source, Audio(source, sample_rate).name, track=track, sample_rate=sample_rate).audio(progress)
    chosen = choose_turns(name, turns, recording, audio.name)
    return judge_turns(audio, chosen, load_model(model), Smoothing(confidence=confidence, singing=singing))
