"""The library's calls on one recording. Those that need more than the pipeline import it when they are called."""

from __future__ import annotations

from typing import TYPE_CHECKING

from voxtally.analysis.frames import Frames
from voxtally.analysis.measures import measure_acoustic
from voxtally.analysis.pipeline import Pipeline
from voxtally.analysis.timelines import build_timeline
from voxtally.analysis.verdicts import iter_verdicts
from voxtally.audio.reader import Audio, Progress, Source
from voxtally.errors import AudioError
from voxtally.features import acoustic
from voxtally.features.mfcc import MfccFrames, mfcc_frames
from voxtally.models.loading import ModelChoice
from voxtally.options import CLIP_CONFIDENCE, Options, Part
from voxtally.results import Clip, Timeline
from voxtally.speaker_results import Speakers
from voxtally.storage.locations import StrPath
from voxtally.storage.outputs import refuse_overwrite

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from voxtally.analysis.explanations import Explanation
    from voxtally.formats.turns import TurnSource


def classify(
    source: Source,
    *,
    sample_rate: float | None = None,
    model: ModelChoice = None,
    confidence: float = CLIP_CONFIDENCE,
    singing: bool = Options.singing,
    start: float = Part.start,
    end: float | None = Part.end,
    track: int | None = Part.track,
    channel: int | None = Part.channel,
    progress: Progress | None = None,
) -> Clip:
    """Tell whether the voice in a clip sounds female or male.

    Args:
        source: A path, a URL, the bytes of a file, a binary file object, an array, a tensor, or an audio dictionary
            of Hugging Face or pyannote.
        sample_rate: The rate of an array or a tensor, in Hz.
        model: A shipped model's name, a model file, or the result of `load_model`.
        confidence: Below this probability, the label is `unsure`.
        singing: Judge a singer's voice too. Otherwise singing is music.
        start: Where to begin, in seconds.
        end: Where to stop, in seconds.
        track: Which audio track to use, counted from 0. By default, the one that players play.
        channel: Use only this channel, counted from 0.
        progress: Called with the seconds read and the seconds expected, if known.

    Raises:
        AudioError: The audio cannot be read.
        ModelError: The model cannot be loaded.
    """
    audio = Audio(source, sample_rate, Part(start, end, track, channel), progress)
    (result,) = iter_verdicts(Pipeline(model, Options(confidence=confidence, singing=singing)), [audio])
    if isinstance(result, AudioError):
        raise result
    return result.clip


def segment(
    source: Source,
    *,
    sample_rate: float | None = None,
    model: ModelChoice = None,
    confidence: float = Options.confidence,
    min_segment: float = Options.min_segment,
    min_pause: float = Options.min_pause,
    start: float = Part.start,
    end: float | None = Part.end,
    track: int | None = Part.track,
    channel: int | None = Part.channel,
    progress: Progress | None = None,
) -> Timeline:
    """Find when each kind of voice speaks, and for how long.

    A segment shorter than `min_segment` seconds joins a neighbour, and a pause shorter than
    `min_pause` belongs to the speech around it. The rest is as for `classify`.
    """
    audio = Audio(source, sample_rate, Part(start, end, track, channel), progress)
    pipeline = Pipeline(model, Options(min_segment, min_pause, confidence))
    return build_timeline(pipeline, pipeline.frames(audio, with_pitch=False), audio)


def frames(
    source: Source,
    *,
    sample_rate: float | None = None,
    model: ModelChoice = None,
    start: float = Part.start,
    end: float | None = Part.end,
    track: int | None = Part.track,
    channel: int | None = Part.channel,
    progress: Progress | None = None,
) -> Frames:
    """The unsmoothed probabilities, level and pitch of every 40 ms. Arguments are as for `classify`."""
    pipeline = Pipeline(model)
    return pipeline.join(pipeline.frames(Audio(source, sample_rate, Part(start, end, track, channel), progress)), start)


def classify_speakers(
    source: Source,
    turns: TurnSource | None = None,
    *,
    sample_rate: float | None = None,
    model: ModelChoice = None,
    confidence: float = CLIP_CONFIDENCE,
    singing: bool = Options.singing,
    track: int | None = Part.track,
    channel: int | None = Part.channel,
    recording: str | None = None,
    tier: str | None = None,
    encoding: str | None = None,
    progress: Progress | None = None,
) -> Speakers:
    """Judge each speaker, pooled over their turns, and each turn or cue. Overlapping speech is left out.

    Args:
        turns: A file of RTTM, SRT, WebVTT, ASS, Whisper's JSON, a table or a TextGrid, in any form that `source` may
            take. Or the turns themselves: tuples, dictionaries, `Turn`s, a data frame, or what pyannote or WhisperX
            returns. Without turns, each channel is a speaker.
        recording: Which recording of the file to use, if it holds several and none is named like the audio.
        tier: The tier of a TextGrid whose labels are the speakers' names. By default, each tier is a speaker.
        encoding: Of a file that is neither Unicode nor Windows-1252.

    The other arguments are as for `classify`.

    Raises:
        FormatError: The turns cannot be read.
        AudioError: The audio cannot be read, or there are no turns and its channels do not differ.
    """
    from voxtally.analysis.speakers import judge_channels, judge_turns
    from voxtally.formats.turns import read_turns

    audio = Audio(source, sample_rate, Part(track=track, channel=channel), progress)
    pipeline = Pipeline(model, Options(confidence=confidence, singing=singing))
    if turns is None:
        return judge_channels(pipeline, audio)
    return judge_turns(
        pipeline, audio, read_turns(turns, audio.name, recording, encoding, tier=tier, channel=audio.part.channel)
    )


def explain(
    source: Source,
    *,
    sample_rate: float | None = None,
    model: ModelChoice = None,
    confidence: float = CLIP_CONFIDENCE,
    singing: bool = Options.singing,
    start: float = Part.start,
    end: float | None = Part.end,
    track: int | None = Part.track,
    channel: int | None = Part.channel,
    progress: Progress | None = None,
) -> Explanation:
    """The verdict of `classify`, which takes the same arguments, with what led to it."""
    from voxtally.analysis.explanations import explain_verdict

    audio = Audio(source, sample_rate, Part(start, end, track, channel), progress)
    return explain_verdict(Pipeline(model, Options(confidence=confidence, singing=singing)), audio)


def plot(
    source: Source,
    output: StrPath | None = None,
    *,
    sample_rate: float | None = None,
    model: ModelChoice = None,
    confidence: float = Options.confidence,
    min_segment: float = Options.min_segment,
    min_pause: float = Options.min_pause,
    start: float = Part.start,
    end: float | None = Part.end,
    track: int | None = Part.track,
    channel: int | None = Part.channel,
    progress: Progress | None = None,
) -> Figure:
    """Draw what `segment` finds, and write it to `output` (.png, .svg or .pdf) if that is given."""
    from voxtally.analysis.overview import overview
    from voxtally.plots.style import picture_format, save_figure
    from voxtally.plots.timeline import draw_timeline

    audio = Audio(source, sample_rate, Part(start, end, track, channel), progress)
    if output is not None:
        picture_format(output)
        refuse_overwrite(output, [source, model])
    figure = draw_timeline(overview(Pipeline(model, Options(min_segment, min_pause, confidence)), audio), audio)
    if output is not None:
        save_figure(figure, output)
    return figure


def acoustic_features(
    source: Source,
    *,
    sample_rate: float | None = None,
    variant: str = "voicecsv",
    resample: bool = False,
    start: float = Part.start,
    end: float | None = Part.end,
    track: int | None = Part.track,
    channel: int | None = Part.channel,
) -> dict[str, float | None]:
    """The decision-tree paper's 20 features of the first 20 seconds, by name. Any that the audio lacks is None.

    They are measured on the first channel at the file's own rate, as the paper does. With `resample`, they are
    measured on 16 kHz mono, as tree models do. The other arguments are as for `classify`.

    Raises:
        AudioError: The audio cannot be read, or is too short or silent.
    """
    return acoustic.by_name(
        measure_acoustic(Audio(source, sample_rate, Part(start, end, track, channel)), variant, resample)
    )


def mfcc_features(
    source: Source,
    *,
    sample_rate: float | None = None,
    layout: str = "deltas",
    start: float = Part.start,
    end: float | None = Part.end,
    track: int | None = Part.track,
    channel: int | None = Part.channel,
) -> MfccFrames:
    """The SGRU paper's 38 MFCCs and F0, every 10 ms. `layout` is `deltas` or `static`."""
    return mfcc_frames(Audio(source, sample_rate, Part(start, end, track, channel)), layout, start)
