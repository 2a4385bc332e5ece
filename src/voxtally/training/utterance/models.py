"""Fit the SGRU paper's model, or one of its baselines, to MFCC and F0 frames."""

from collections.abc import Callable, Sequence
from importlib import import_module
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np

from voxtally.features.mfcc import MFCC_COUNT
from voxtally.models.encoders import Neighbours, summarise
from voxtally.models.file import ModelFile
from voxtally.models.utterance import KIND, standardise
from voxtally.training.splits import balanced_error
from voxtally.training.utterance.settings import UtteranceSettings

_NEIGHBOUR_COUNTS = (5, 1, 3, 9, 15, 25, 45)  # The first wins a tie.
_WHOLE_CLIP_FRAMES = 2000


def load_trainer(architectures: Sequence[str]) -> None:
    """Import PyTorch if these need it, so that its absence shows before any audio is read."""
    if set(architectures) != {"knn"}:
        import_module("voxtally.training.utterance.fit")


def fit_utterance_model(
    inputs: Sequence[np.ndarray],
    is_female: np.ndarray,
    held: np.ndarray,
    settings: UtteranceSettings,
    checkpoint: Path | None = None,
    on_step: Callable[[int, int], None] = lambda done, total: None,
) -> ModelFile:
    """`inputs` are each clip's `MfccFrames.inputs`. The `held` clips only validate."""
    weights = _scaling([clip[:, : MFCC_COUNT + settings.f0] for clip in compress(inputs, ~held)])
    clips = [standardise(clip, weights) for clip in inputs]
    shape: dict[str, Any] = {"architecture": settings.architecture, "layout": settings.layout}
    if settings.architecture == "knn":
        count, fitted = _fit_neighbours(clips, is_female, held)
        shape |= {"neighbours": count, "piece_frames": _WHOLE_CLIP_FRAMES}
    else:
        from voxtally.training.utterance.fit import fit_network

        fitted = fit_network(clips, is_female, held, settings, checkpoint, on_step)
        shape |= {"layers": settings.layers, "piece_frames": settings.piece_frames}
    return ModelFile(KIND, settings.architecture, shape | {"calibration": {"female": {}}}, weights | fitted)


def _scaling(clips: list[np.ndarray]) -> dict[str, np.ndarray]:
    """One mean and deviation for all clips: scaling each by itself would remove the pitch cue."""
    count = np.maximum(sum(np.isfinite(clip).sum(axis=0) for clip in clips), 1)
    mean = sum(np.nansum(clip, axis=0, dtype=float) for clip in clips) / count
    variance = sum(np.nansum(np.square(clip - mean), axis=0) for clip in clips) / count
    return {"input_mean": mean.astype("f4"), "input_deviation": np.sqrt(variance + 1e-8).astype("f4")}


def _fit_neighbours(
    clips: list[np.ndarray], is_female: np.ndarray, held: np.ndarray
) -> tuple[int, dict[str, np.ndarray]]:
    summaries = summarise(clips)[~held]
    weights = {"summaries": summaries, "summary_deviation": summaries.std(axis=0) + np.float32(1e-6)}
    weights["female"] = is_female[~held].astype(np.uint8)
    counts = [count for count in _NEIGHBOUR_COUNTS if count <= len(summaries)]
    checks = list(compress(clips, held))
    if not checks:
        return counts[0], weights
    return min(counts, key=lambda count: balanced_error(is_female[held], Neighbours(count, weights)(checks))), weights
