"""Why a model gave its verdict: the evidence over time, and for a tree the questions that it asked."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from voxtally.analysis.frames import Frames
from voxtally.analysis.pipeline import Pipeline
from voxtally.analysis.verdicts import Evidence, iter_clip_voices
from voxtally.audio.chunks import SAMPLE_RATE
from voxtally.audio.reader import Audio
from voxtally.features import acoustic
from voxtally.features.pitch import median_pitch
from voxtally.models.base import STEP_SECONDS, Model, Window
from voxtally.models.tree import LEAF, Tree, TreeModel
from voxtally.results import LABELS, Clip

_MOST_ROWS = 40
_ROW_SECONDS = (0.2, 0.4, 1, 2, 5, 10, 20, 60, 120, 300, 600, 1200, 3600)


@dataclass(frozen=True, slots=True)
class Question:
    """One step down a tree. Frequencies are in kHz, as the features are."""

    node: int
    feature: str
    value: float
    threshold: float
    next_node: int
    female_share: float  # Of the training rows that went the same way.
    training_rows: int

    def __str__(self) -> str:
        value, threshold = (acoustic.in_words(self.feature, number) for number in (self.value, self.threshold))
        side = "at most" if self.value <= self.threshold else "above"
        return f"The {acoustic.MEANINGS[self.feature]} ({self.feature}) is {value}: {side} {threshold}"


@dataclass(frozen=True, slots=True)
class TreePath:
    """A tree's way to a leaf for up to 20 s of a clip, or the reason why it has none."""

    start: float
    end: float
    questions: tuple[Question, ...]
    reason: str | None = None


@dataclass(frozen=True, slots=True)
class EvidenceRow:
    start: float
    end: float
    voice_seconds: float
    evidence: float | None  # Mean log odds: above 0 sounds female. None without a voice.
    median_f0: float | None


@dataclass(frozen=True, slots=True, eq=False)
class Explanation:
    """The verdict is the calibrated mean of `frames.female_logit`, with each frame counting by its `weight`."""

    name: str
    verdict: Clip
    model: Model
    paths: tuple[TreePath, ...]  # Empty unless the model is a tree and there is speech.
    frames: Frames = field(repr=False)
    weight: np.ndarray = field(repr=False)

    @property
    def summary(self) -> str:
        verdict = self.verdict
        if verdict.label == "no_speech":
            return "no speech was found"
        words = {"unsure": "unsure", "mixed": "a female and a male voice"}.get(verdict.label, "")
        words = words or LABELS[verdict.label].title.lower()
        return f"{words} (female probability {verdict.female_probability:.2f})"

    def stretches(self, seconds: float | None = None) -> list[EvidenceRow]:
        """The evidence in equal stretches: by default, about 40 or fewer."""
        duration = self.verdict.duration
        seconds = seconds or next((s for s in _ROW_SECONDS if duration <= s * _MOST_ROWS), _ROW_SECONDS[-1])
        size = max(round(seconds / STEP_SECONDS), 1)
        return [self._row(slice(first, first + size)) for first in range(0, len(self.weight), size)]

    def _row(self, part: slice) -> EvidenceRow:
        frames, weight = self.frames[part], self.weight[part]
        end = min(frames.start + len(frames) * STEP_SECONDS, self.frames.start + self.verdict.duration)
        total, pitch = float(weight.sum()), median_pitch(frames.pitch[weight > 0.5])
        evidence = round(float(frames.female_logit @ weight) / total, 3) if total else None
        return EvidenceRow(
            round(frames.start, 3), round(end, 3), round(total * STEP_SECONDS, 3), evidence, pitch and round(pitch, 1)
        )


def explain_verdict(pipeline: Pipeline, audio: Audio) -> Explanation:
    model, start = pipeline.model, audio.part.start
    paths: list[TreePath] = []
    windows = pipeline.windows(audio, is_clip=True)
    if isinstance(model, TreeModel):
        windows = _noting_paths(windows, model, start, paths)
    parts = list(pipeline.iter_frames(windows))
    heard = list(iter_clip_voices(pipeline, parts))
    verdict = sum(map(Evidence.of, heard), Evidence()).verdict(pipeline, audio.duration, audio.damaged_seconds)
    weight = np.concatenate([[], *(voices.weight for voices in heard)])
    return Explanation(
        audio.name, verdict, model, tuple(paths if weight.any() else ()), pipeline.join(parts, start), weight
    )


def _noting_paths(windows: Iterable[Window], model: TreeModel, start: float, paths: list[TreePath]) -> Iterator[Window]:
    for window in windows:
        end, row = start + len(window.samples) / SAMPLE_RATE, model.measure(window)
        questions, reason = ((), row) if isinstance(row, str) else (tuple(_questions(model.tree, row)), None)
        paths.append(TreePath(round(start, 3), round(end, 3), questions, reason))
        start = end
        yield window


def _questions(tree: Tree, row: np.ndarray) -> Iterator[Question]:
    nodes = tree.paths(row[None])[:, 0].tolist()
    for node, child in pairwise(nodes):
        if (feature := tree.feature[node]) != LEAF:
            value, threshold, rows = float(row[feature]), float(tree.threshold[node]), int(tree.counts[child].sum())
            yield Question(node, acoustic.NAMES[feature], value, threshold, child, tree.female_share(child), rows)
