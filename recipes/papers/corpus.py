"""The adults of the shared speech sets, and their features, which are kept between runs."""

import csv
import sys
from collections import Counter
from pathlib import Path

import numpy as np
from joblib import Memory

from voxtally.analysis.measures import measure_acoustic
from voxtally.audio.reader import Audio, read_audio
from voxtally.datasets.spellings import is_adult
from voxtally.features.mfcc import mfcc_frames
from voxtally.formats.registry import write_rows
from voxtally.storage.outputs import write_whole

ROOT = Path(__file__).resolve().parents[2]
SHARED = ROOT.parent / "shared"
WORK = ROOT / "build" / "papers"
_cached = Memory(WORK / "cache", verbose=0).cache


def adults(name: str, most_clips: int = sys.maxsize) -> list[dict[str, str]]:
    """The rows of a set such as `train/speech`, with up to `most_clips` for each speaker."""
    table = SHARED / "data" / f"{name}.csv"
    rows, seen = [], Counter()
    with open(table, newline="", encoding="utf-8") as file:
        for row in csv.DictReader(file):
            seen[row["speaker"]] += 1
            if is_adult(row["age"]) and seen[row["speaker"]] <= most_clips:
                rows.append(row | {"path": str(table.parent / row["path"])})
    return rows


@_cached
def mfcc_inputs(paths: list[str]) -> list[np.ndarray]:
    return [mfcc_frames([read_audio(path)]).inputs for path in paths]


@_cached
def acoustic_rows(paths: list[str], variant: str = "voicecsv") -> np.ndarray:
    return np.array([measure_acoustic(Audio(path), variant, resample=True) for path in paths])


def write_table(name: str, rows: list[dict]) -> Path:
    """A CSV file among the work files, as a user would bring one."""
    with write_whole(WORK / name) as file:
        write_rows(rows, list(rows[0]), file, "csv")
    return WORK / name


@_cached
def static_inputs(paths: list[str]) -> list[np.ndarray]:
    return [mfcc_frames([read_audio(path)], "static").inputs for path in paths]
