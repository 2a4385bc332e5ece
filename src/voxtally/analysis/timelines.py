"""Who speaks when: from frames to a timeline."""

from collections.abc import Iterable, Iterator

import numpy as np

from voxtally.analysis.frames import Frames, iter_frames, sigmoid
from voxtally.analysis.runs import absorb_short_runs, run_starts
from voxtally.analysis.smoothing import UNSURE, Smoothing, iter_voices, label_frames
from voxtally.analysis.windows import iter_windows
from voxtally.audio import Audio
from voxtally.models.base import STEP_SECONDS, Model
from voxtally.results import SEGMENT_LABELS, Segment, Timeline


def segment_audio(audio: Audio, model: Model, smoothing: Smoothing) -> Timeline:
    return build_timeline(iter_frames(iter_windows(audio), model), audio, model, smoothing)


def build_timeline(parts: Iterable[Frames], audio: Audio, model: Model, smoothing: Smoothing) -> Timeline:
    """The timeline of frames that came, or are coming, from `audio`."""
    segments: list[Segment] = []
    first = 0
    for label, length, probability in _iter_runs(parts, model, smoothing):
        start, end = (round(audio.start + frame * STEP_SECONDS, 3) for frame in (first, first + length))
        segments.append(Segment(start, end, SEGMENT_LABELS[label], round(probability, 4) if label <= UNSURE else None))
        first += length
    # The last frame may reach past the audio.
    end = int((audio.start + audio.duration) * 1000 + 1e-6) / 1000
    while segments and segments[-1].start >= end:
        segments.pop()
    if segments:
        segments[-1] = Segment(segments[-1].start, end, segments[-1].label, segments[-1].female_probability)
    settings = {name: getattr(smoothing, name) for name in ("min_segment", "min_pause", "confidence")}
    settings |= {name: getattr(audio, name) for name in ("start", "end", "track")}
    return Timeline(tuple(segments), round(audio.damaged_seconds, 3), model.info, settings)


def _iter_runs(parts: Iterable[Frames], model: Model, smoothing: Smoothing) -> Iterator[tuple[int, int, float]]:
    """The label, length and mean female probability of each run."""
    label, length, total, count = -1, 0, 0.0, 0
    for voices, final in iter_voices(parts, model, smoothing):
        found = label_frames(voices, smoothing)
        labels = absorb_short_runs(found, smoothing.min_segment / STEP_SECONDS - 1e-9, _alike)[final]
        own = labels == found[final]  # Absorbed frames have no say in the probability.
        starts = run_starts(labels)
        totals = np.add.reduceat(sigmoid(voices.turn_logit[final]) * own, starts, dtype=float)
        columns = (labels[starts], np.diff(starts, append=len(labels)), totals, np.add.reduceat(own, starts, dtype=int))
        for run in zip(*(column.tolist() for column in columns), strict=True):
            if run[0] != label:
                if length:
                    yield label, length, total / count if count else 0.5
                label, length, total, count = run[0], 0, 0.0, 0
            length, total, count = length + run[1], total + run[2], count + run[3]
    if length:
        yield label, length, total / count if count else 0.5


def _alike(one: int, other: int) -> bool:
    return (one <= UNSURE) == (other <= UNSURE)
