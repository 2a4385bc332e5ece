"""The dev sets, and what each tool makes of them. Results are kept on disk until the model or the source changes."""

import csv
import os
import zlib
from functools import cache
from pathlib import Path

from inputs import CACHE, SHARED
from joblib import Memory
from peers import ina_timelines

import voxtally
from voxtally.audio.reader import read_audio
from voxtally.datasets.spellings import is_adult
from voxtally.evaluation.intervals import Estimate

DEV = SHARED / "data" / "dev"
PEER = "inaSpeechSegmenter"
# Naming other models, or model files, prints their tables and leaves the docs alone.
OTHER_MODELS = os.environ.get("VOXTALLY_MODELS", "").split()
MODELS = OTHER_MODELS or ["default", "accurate"]
TOOLS = [*MODELS, PEER]
HEADINGS = [*(f"`{os.path.basename(model)}`" for model in MODELS), PEER]
_kept = Memory(CACHE / "accuracy", verbose=0).cache


def read_rows(name: str) -> list[dict]:
    with open(DEV / name, newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


@_kept
def _decoded(name: str) -> list[dict]:
    return [row | {"samples": read_audio(DEV / row["path"])} for row in read_rows(f"{name}.csv")]


@cache
def dev_set(name: str) -> list[dict]:
    return _decoded(name)


def _version(model: str) -> tuple:
    source = sorted(Path(voxtally.__file__).parent.rglob("*.py"))
    return voxtally.load_model(model).info, zlib.crc32(b"".join(map(Path.read_bytes, source)))


@_kept
def _answers(name: str, model: str, version: tuple, call: str, **options: object) -> list:
    recordings = (row["samples"] for row in dev_set(name))
    return [
        one.result for one in getattr(voxtally, call)(recordings, sample_rate=16_000, model=model, jobs=1, **options)
    ]


@cache
def timelines(name: str, tool: str, **options: float) -> list:
    if tool == PEER:
        return ina_timelines(name, [DEV / row["path"] for row in dev_set(name)])
    return _answers(name, tool, _version(tool), "segment_many", **options)


@cache
def clips(name: str) -> list[dict]:
    """Each row with `probability` by tool, and `clip` by model. The peer's is its female share of the speech."""
    rows = [row | {"probability": {}, "clip": {}} for row in dev_set(name)]
    for model in MODELS:
        verdicts = _answers(name, model, _version(model), "classify_many", singing=name == "singing")
        for row, clip in zip(rows, verdicts, strict=True):
            row["clip"][model], row["probability"][model] = clip, clip.female_probability
    for row, found in zip(rows, timelines(name, PEER), strict=True):
        female, male = (sum(end - start for start, end, said in found if said == one) for one in ("female", "male"))
        row["probability"][PEER] = female / (female + male) if female + male else None
    return rows


def adults(name: str, corpus: str | None = None) -> list[dict]:
    return [row for row in clips(name) if is_adult(row["age"]) and corpus in (None, row["corpus"])]


def percent(estimate: Estimate | None, complement: bool = False) -> str:
    if estimate is None:
        return "n/a"
    values = [
        100 * (1 - v if complement else v) for v in (estimate.value, estimate.low, estimate.high) if v is not None
    ]
    return format(Estimate(values[0], *sorted(values[1:])), ".1f")
