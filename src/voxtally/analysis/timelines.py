"""Which kind of voice speaks when: from frames to a timeline."""

from collections.abc import Iterable, Iterator

import numpy as np

from voxtally.analysis.frames import Frames
from voxtally.analysis.pipeline import Pipeline
from voxtally.analysis.runs import absorb_short_runs, run_lengths, run_starts
from voxtally.analysis.smoothing import label_frames
from voxtally.audio.reader import Audio
from voxtally.models.base import STEP_SECONDS
from voxtally.models.declarations import sigmoid
from voxtally.results import LABELS, SEGMENT_LABELS, Segment, Timeline

_IS_SPEECH = [label.is_speech for label in LABELS.values()]


def build_timeline(pipeline: Pipeline, parts: Iterable[Frames], audio: Audio) -> Timeline:
    """The timeline of frames that came, or are coming, from `audio`."""
    segments: list[Segment] = []
    first = 0
    for label, length, probability in _iter_runs(pipeline, parts):
        start, end = (round(audio.part.start + frame * STEP_SECONDS, 3) for frame in (first, first + length))
        segments.append(
            Segment(start, end, SEGMENT_LABELS[label], round(probability, 4) if _IS_SPEECH[label] else None)
        )
        first += length
    # The last frame may reach past the audio.
    end = int((audio.part.start + audio.duration) * 1000 + 1e-6) / 1000
    while segments and segments[-1].start >= end:
        segments.pop()
    if segments:
        segments[-1] = Segment(segments[-1].start, end, segments[-1].label, segments[-1].female_probability)
    settings = vars(pipeline.options) | vars(audio.part)
    del settings["singing"]  # In a timeline, singing is always music.
    return Timeline(tuple(segments), round(audio.damaged_seconds, 3), pipeline.model.info, settings)


def _iter_runs(pipeline: Pipeline, parts: Iterable[Frames]) -> Iterator[tuple[int, int, float]]:
    """The label, length and mean female probability of each run."""
    label, length, total, count = -1, 0, 0.0, 0
    for voices, final in pipeline.iter_voices(parts):
        found = label_frames(voices, pipeline.options.confidence)
        labels = absorb_short_runs(found, pipeline.options.min_segment / STEP_SECONDS - 1e-9, _alike)[final]
        own = labels == found[final]  # Absorbed frames have no say in the probability.
        starts = run_starts(labels)
        totals = np.add.reduceat(sigmoid(voices.run_logits[0, final]) * own, starts, dtype=float)
        columns = (labels[starts], run_lengths(starts, len(labels)), totals, np.add.reduceat(own, starts, dtype=int))
        for run in zip(*(column.tolist() for column in columns), strict=True):
            if run[0] != label:
                if length:
                    yield label, length, total / count if count else 0.5
                label, length, total, count = run[0], 0, 0.0, 0
            length, total, count = length + run[1], total + run[2], count + run[3]
    if length:
        yield label, length, total / count if count else 0.5


def _alike(one: int, other: int) -> bool:
    return _IS_SPEECH[one] == _IS_SPEECH[other]
