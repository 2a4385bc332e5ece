"""The library's calls on one recording."""

from voxtally.analysis.frames import Frames, iter_frames
from voxtally.analysis.smoothing import Smoothing
from voxtally.analysis.timelines import segment_audio
from voxtally.analysis.verdicts import classify_audio
from voxtally.analysis.windows import iter_windows
from voxtally.audio.reader import Audio, Progress, Source
from voxtally.defaults import CLIP_CONFIDENCE, MIN_PAUSE, MIN_SEGMENT, SEGMENT_CONFIDENCE
from voxtally.errors import AudioError
from voxtally.models.loading import ModelChoice, load_model
from voxtally.results import Clip, Timeline


def classify(
    source: Source,
    *,
    sample_rate: float | None = None,
    model: ModelChoice = None,
    confidence: float = CLIP_CONFIDENCE,
    singing: bool = False,
    start: float = 0.0,
    end: float | None = None,
    track: int = 0,
    progress: Progress | None = None,
) -> Clip:
    """Tell whether the voice in a clip sounds female or male.

    Args:
        source: A path, the bytes of a file, a binary file object, or a NumPy array.
        sample_rate: The rate of an array, in Hz.
        model: A shipped model's name, a model file, or the result of `load_model`.
        confidence: Below this probability, the label is `unsure`.
        singing: Judge a singer's voice too. Otherwise singing is music.
        start: Where to begin, in seconds.
        end: Where to stop, in seconds.
        track: Which audio track to use, counted from 0.
        progress: Called with the seconds read and the seconds expected, if known.

    Raises:
        AudioError: The audio cannot be read.
        ModelError: The model cannot be loaded.
    """
    audio = Audio(source, sample_rate, start, end, track, progress)
    (result,) = classify_audio([audio], load_model(model), Smoothing(confidence=confidence, singing=singing))
    if isinstance(result, AudioError):
        raise result
    return result


def segment(
    source: Source,
    *,
    sample_rate: float | None = None,
    model: ModelChoice = None,
    confidence: float = SEGMENT_CONFIDENCE,
    min_segment: float = MIN_SEGMENT,
    min_pause: float = MIN_PAUSE,
    start: float = 0.0,
    end: float | None = None,
    track: int = 0,
    progress: Progress | None = None,
) -> Timeline:
    """Find who speaks when, and for how long.

    A segment shorter than `min_segment` seconds joins a neighbour, and a pause shorter than
    `min_pause` belongs to the speech around it. The rest is as for `classify`.
    """
    audio = Audio(source, sample_rate, start, end, track, progress)
    return segment_audio(audio, load_model(model), Smoothing(min_segment, min_pause, confidence))


def frames(
    source: Source,
    *,
    sample_rate: float | None = None,
    model: ModelChoice = None,
    start: float = 0.0,
    end: float | None = None,
    track: int = 0,
    progress: Progress | None = None,
) -> Frames:
    """The unsmoothed probabilities, level and pitch of every 40 ms. Arguments are as for `classify`."""
    audio = Audio(source, sample_rate, start, end, track, progress)
    return Frames.join(list(iter_frames(iter_windows(audio), load_model(model))), start)
