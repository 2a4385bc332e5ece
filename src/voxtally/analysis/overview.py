"""A timeline together with the curves to draw beside it, from one pass over the audio."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from voxtally.analysis.frames import Frames
from voxtally.analysis.pipeline import Pipeline
from voxtally.analysis.timelines import build_timeline
from voxtally.audio.reader import Audio
from voxtally.models.base import STEP_SAMPLES, Model, Window
from voxtally.models.declarations import sigmoid
from voxtally.results import Timeline

_PEAKS_IN_STEP = 4
_SCORE_WEIGHTS = np.hanning(27)  # About a second.


@dataclass(frozen=True, slots=True, eq=False)
class Overview:
    """Each curve holds whole numbers, spread evenly over the timeline, so that a day takes little memory."""

    timeline: Timeline
    peaks: np.ndarray  # uint8: the waveform's height, where 255 is the recording's loudest.
    score: np.ndarray  # uint8: 1 (sounds male) to 255 (sounds female), or 0 without a voice.
    pitch: np.ndarray  # uint16: Hz, or 0 without a voiced sound.


def overview(pipeline: Pipeline, audio: Audio) -> Overview:
    peaks, score, pitch = [np.zeros(0, np.float32)], [np.zeros(0, np.uint8)], [np.zeros(0, np.uint16)]

    def note_peaks(windows: Iterable[Window]) -> Iterator[Window]:
        for window in windows:
            starts = np.arange(0, len(window.samples), STEP_SAMPLES // _PEAKS_IN_STEP)
            peaks.append(np.maximum.reduceat(window.samples, starts) - np.minimum.reduceat(window.samples, starts))
            yield window

    def note_voice(parts: Iterable[Frames]) -> Iterator[Frames]:
        for frames in parts:
            score.append(score_curve(pipeline.model, frames, frames.speech))
            pitch.append(pitch_curve(frames, frames.speech))
            yield frames

    timeline = build_timeline(pipeline, note_voice(pipeline.iter_frames(note_peaks(pipeline.windows(audio)))), audio)
    scale = 255 / max(*(part.max(initial=0) for part in peaks), 1e-4)
    heights = np.concatenate([(part * scale).round().astype(np.uint8) for part in peaks])
    return Overview(timeline, heights, np.concatenate(score), np.concatenate(pitch))


def score_curve(model: Model, frames: Frames, voice: np.ndarray) -> np.ndarray:
    """`Overview.score`, given the probability of a voice in each frame."""
    logit = _smooth(frames.female_logit * voice) / (_smooth(voice) + 1e-6)
    probability = sigmoid(model.calibration["female"](logit, np.ones(1)))
    return np.where(voice > 0.5, 1.5 + 254 * probability, 0).astype(np.uint8)


def pitch_curve(frames: Frames, voice: np.ndarray) -> np.ndarray:
    return np.where(voice > 0.5, np.nan_to_num(frames.pitch).round(), 0).astype(np.uint16)


def _smooth(values: np.ndarray) -> np.ndarray:
    return np.convolve(np.pad(values, len(_SCORE_WEIGHTS) // 2), _SCORE_WEIGHTS, "valid")[: len(values)]
