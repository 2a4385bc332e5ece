"""Turn noisy frames into steady labels: speech or not, then whose voice, then which other sound."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from voxtally.analysis.crosstalk import find_crosstalk
from voxtally.analysis.frames import Frames
from voxtally.analysis.runs import best_path, run_lengths, run_starts, steps_since
from voxtally.models.base import STEP_SECONDS
from voxtally.models.declarations import Calibration, Costs
from voxtally.options import Options
from voxtally.results import SEGMENT_LABELS

_CODE = {label: code for code, label in enumerate(SEGMENT_LABELS)}
_LONGEST_PAUSE_IN_RUN = 25  # Frames. After a longer pause, the same kind of voice may be another speaker's.
_SURE_OF_VOICE = 0.75  # Less may be a pause that is too short to be found, as before and after a quick reply.
_BACKGROUND_COST = 20.0
_INAUDIBLE_DB = -100.0
_SILENT_DB = -65.0
_SILENT_BELOW_PEAK_DB = 32.0
_PEAK_FRAMES = 125


@dataclass(frozen=True, slots=True, eq=False)
class Voices:
    """Frames, and what the smoother found in each."""

    frames: Frames
    weight: np.ndarray  # The probability of a voice where one was found, else 0.
    is_speech: np.ndarray  # Short pauses included.
    run_logits: np.ndarray  # Calibrated `frames.voice_logits`, pooled over each run of one kind of voice.
    are_doubtful: bool = False

    def __getitem__(self, part: slice) -> "Voices":
        return Voices(
            self.frames[part], self.weight[part], self.is_speech[part], self.run_logits[:, part], self.are_doubtful
        )

    def speech_codes(self, confidence: float) -> np.ndarray:
        return label_speech(self.run_logits, self.frames.classes.voices, confidence)


def find_voices(frames: Frames, costs: Costs, calibration: Mapping[str, Calibration], options: Options) -> Voices:
    """Find the speech, and the runs of one kind of voice within it."""
    voice = frames.speech + frames.song
    evidence = _log_odds(voice) + costs.activity_bias
    evidence[frames.level < _INAUDIBLE_DB] = -costs.activity_change
    heard = best_path(evidence, costs.activity_change)
    if not options.singing:  # Voices start and stop all the time, but rarely go from speech to song.
        talk = heard * voice * (_log_odds(frames.speech / (voice + 1e-9)) + costs.speech_bias)
        talk -= costs.music_distrust * (frames.music - frames.song)
        heard &= best_path(talk, costs.speech_change)
    heard &= ~find_crosstalk(heard, frames.level)
    is_speech, run_logits = heard.copy(), np.zeros_like(frames.voice_logits)
    where = np.flatnonzero(heard)
    if not len(where):
        return Voices(frames, np.zeros(len(frames), np.float32), is_speech, run_logits)

    weight = np.where(heard, voice + 1e-3, 0)
    pauses = steps_since(where, where[0] - 1) - 1
    weighted = (frames.voice_logits * weight)[:, where]
    follows_pause = (pauses > 0) | (voice[where] < _SURE_OF_VOICE)
    change_costs = np.where(follows_pause, costs.voice_change_in_pause, costs.voice_change)
    begins_run = pauses > _LONGEST_PAUSE_IN_RUN
    for path in (best_path(row, change_costs) for row in weighted):
        begins_run[run_starts(path)] = True
    starts = np.flatnonzero(begins_run)
    counts = np.add.reduceat(weight[where], starts)
    for name, row, pooled in zip(frames.classes.voices, weighted, run_logits, strict=True):
        logits = calibration[name](np.add.reduceat(row, starts) / counts, counts * STEP_SECONDS)
        pooled[where] = np.repeat(logits, run_lengths(starts, len(where)))

    for index in np.flatnonzero((pauses > 0) & (pauses * STEP_SECONDS < options.min_pause)):
        before, after = where[index - 1], where[index]
        middle = (before + after + 1) // 2
        is_speech[before:after] = True
        run_logits[:, before:middle], run_logits[:, middle:after] = run_logits[:, [before]], run_logits[:, [after]]
    return Voices(frames, weight, is_speech, run_logits)


def label_speech(logits: np.ndarray, voices: Sequence[str], confidence: float) -> np.ndarray:
    """Indices into SEGMENT_LABELS, for calibrated log odds with a row for each of `voices`."""
    is_unsure = np.tanh(np.abs(logits[0], dtype=float) / 2) < 2 * confidence - 1
    codes = np.where(is_unsure, _CODE["unsure"], np.where(logits[0] >= 0, _CODE["female"], _CODE["male"]))
    for name, row in zip(voices[1:], logits[1:], strict=True):
        codes = np.where(row > 0, _CODE[name], codes)
    return codes


def label_frames(voices: Voices, confidence: float) -> np.ndarray:
    """For each frame, an index into SEGMENT_LABELS."""
    frames, rest = voices.frames, ~voices.is_speech
    labels = voices.speech_codes(confidence)
    if rest.any():
        peaks = np.maximum.reduceat(frames.level, np.arange(0, len(frames), _PEAK_FRAMES))
        peaks = np.concatenate([peaks[:1], peaks, peaks[-1:]])
        nearby_peak = np.maximum.reduce([peaks[:-2], peaks[1:-1], peaks[2:]]).repeat(_PEAK_FRAMES)[: len(frames)]
        quietness = np.maximum(nearby_peak - _SILENT_BELOW_PEAK_DB, _SILENT_DB) - frames.level
        costs = np.where(steps_since(np.flatnonzero(rest), 0) > 1, _BACKGROUND_COST / 10, _BACKGROUND_COST)
        silent = best_path(np.clip(quietness[rest] / 2, -4, 4), costs)
        background, sounds = np.full(len(silent), _CODE["noise"]), frames.music + frames.noise + 1e-9
        for name in (name for name in frames.classes.sounds if name in _CODE and name != "noise"):
            probability = frames.music if name == "music" else frames.output(name)
            background[best_path(_log_odds(probability / sounds)[rest], 2 * costs)] = _CODE[name]
        labels[rest] = np.where(silent, _CODE["silence"], background)
    return labels


def _log_odds(probability: np.ndarray) -> np.ndarray:
    return np.log((probability + 0.005) / (1.005 - probability))
