"""The labelled clips that a recipe runs on: those of the docs' tables, or any manifest's."""

import sys
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from voxtally.analysis.pipeline import Pipeline
from voxtally.datasets.examples import Example, read_dataset
from voxtally.datasets.spellings import is_adult
from voxtally.errors import FormatError
from voxtally.evaluation.predictions import no_progress, predict
from voxtally.storage import locations
from voxtally.training.preparation import Prepared, Reading

ROOT = Path(__file__).resolve().parents[2]
SHARED = ROOT.parent / "shared"
TRAIN, DEV = SHARED / "data/train/speech.csv", SHARED / "data/dev/speech.csv"
READING = Reading(jobs=1, on_note=print)


def adults(manifest: Path, most_clips: int = sys.maxsize, corpus: str | None = None) -> Prepared:
    """Up to `most_clips` for each speaker. `corpus` keeps the rows that have this value in the column `corpus`."""
    source = READING.open(manifest)
    columns = [name for name in ("corpus", "suspect") if name in source]
    dataset = read_dataset(source, group_columns=columns, read_splits=False)
    if dataset.problems:
        raise FormatError("\n".join(dataset.problems[:20]))
    data, seen = Prepared(dataset.name, READING, []), Counter()
    for clip in dataset.examples:
        seen[clip.speaker] += 1
        if is_adult(clip.age) and seen[clip.speaker] <= most_clips and corpus in (None, clip.groups.get("corpus")):
            data.examples.append(replace(clip, split="train"))
    data.require_both_classes("train")
    return data


def probabilities(pipeline: Pipeline, clips: list[Example]) -> np.ndarray:
    predictions = predict(clips, pipeline, 1, no_progress)
    found, errors = predictions.probabilities, predictions.errors
    if errors:
        raise FormatError("\n".join(list(errors.values())[:20]))
    return found


def labels_of(clip: Example) -> dict[str, str]:
    return {"gender": "female" if clip.female else "male", "speaker": clip.speaker}


def row_of(clip: Example) -> dict[str, Any]:
    """The clip as a row of a manifest in any folder."""
    part = {"start": clip.audio.part.start, "end": clip.audio.part.end, "channel_selector": clip.audio.part.channel}
    return {"path": locations.absolute(clip.audio.source), **part, **labels_of(clip)}
