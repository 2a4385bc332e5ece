"""Score voxtally and inaSpeechSegmenter on every dev set, and rewrite the tables of docs/model-card.md.

Name tables to rebuild only those. The first run installs inaSpeechSegmenter, and takes it about half an hour.
"""

import csv
import sys
from collections.abc import Iterator
from functools import cache

import degradations
import numpy as np
from inputs import ROOT, SHARED
from measure import table
from pages import publish
from peers import ina_timelines

import voxtally
from voxtally.audio.reader import read_audio
from voxtally.datasets.spellings import is_adult
from voxtally.evaluation.clips import clip_error, score_clips
from voxtally.evaluation.intervals import Estimate
from voxtally.evaluation.timelines import compare_timelines, score_timelines

DEV = SHARED / "data" / "dev"
PEER = "inaSpeechSegmenter"
_AGE_GROUPS = {"twenties": 20, "thirties": 30, "fourties": 40, "fifties": 50, "sixties": 60, "seventies": 70}
_SMALLEST_GROUP = 12


def read_rows(name: str) -> list[dict]:
    with open(DEV / name, newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


@cache
def dev_set(name: str) -> list[dict]:
    """The rows of a dev set, each with its samples and the peer's segments."""
    rows = read_rows(f"{name}.csv")
    paths = [DEV / row["path"] for row in rows]
    peer = ina_timelines(name, paths)
    return [
        row | {"samples": read_audio(path), "peer": found} for row, path, found in zip(rows, paths, peer, strict=True)
    ]


@cache
def judged(name: str) -> list[dict]:
    rows = dev_set(name)
    for row in rows:
        row["clip"] = voxtally.classify(row["samples"], sample_rate=16_000, singing=name == "singing")
        female, male = (sum(end - start for start, end, said in row["peer"] if said == g) for g in ("female", "male"))
        row["probabilities"] = row["clip"].female_probability, female / (female + male) if female + male else None
    return rows


def adults(name: str, corpus: str | None = None) -> list[dict]:
    return [row for row in judged(name) if is_adult(row["age"]) and corpus in (None, row["corpus"])]


def is_female(rows: list[dict]) -> list[bool]:
    return [row["gender"] == "female" for row in rows]


def scores(rows: list[dict], tool: int = 0):
    return score_clips(is_female(rows), [row["probabilities"][tool] for row in rows], [row["speaker"] for row in rows])


def percent(estimate: Estimate | None, complement: bool = False) -> str:
    if estimate is None:
        return "n/a"
    values = [
        100 * (1 - v if complement else v) for v in (estimate.value, estimate.low, estimate.high) if v is not None
    ]
    return format(Estimate(values[0], *sorted(values[1:])), ".1f")


def clip_table(groups: dict[str, list[dict]]) -> str:
    lines = []
    for name, rows in groups.items():
        ours, peer = scores(rows), scores(rows, 1)
        lines.append([name, f"{ours.clips} / {ours.speakers}", percent(ours.clip_error), percent(peer.clip_error)])
    return table(["Set", "Clips / speakers", "voxtally", PEER], lines)


def by_corpus() -> str:
    groups = {}
    for name in ("speech", "wild", "singing"):
        groups[f"**`dev/{name}`**"] = adults(name)
        groups |= {f"{name}: {c}": adults(name, c) for c in sorted({row["corpus"] for row in adults(name)})}
    return clip_table(groups)


def by_gender() -> str:
    lines = []
    for name in ("speech", "wild"):
        both = scores(adults(name)), scores(adults(name), 1)
        lines.append([f"`dev/{name}`", "female", *(percent(tool.female_recall, True) for tool in both)])
        lines.append([f"`dev/{name}`", "male", *(percent(tool.male_recall, True) for tool in both)])
    return table(["Set", "Declared gender", "voxtally", PEER], lines)


def age_group(age: str) -> str:
    if not is_adult(age):
        return "children and teens"
    years = _AGE_GROUPS.get(age, int(age[:2]) if age[:2].isdigit() else None)
    return "unknown" if years is None else "16 to 29" if years < 30 else "30 to 49" if years < 50 else "50 and over"


def grouped(rows: list[dict], keys: list[str]) -> str:
    keys = [key if keys.count(key) >= _SMALLEST_GROUP else "~others" for key in keys]
    groups = {key: [row for row, own in zip(rows, keys, strict=True) if own == key] for key in sorted(set(keys))}
    return clip_table({key.lstrip("~"): members for key, members in groups.items()})


def calibration() -> str:
    lines = []
    for name in ("speech", "wild"):
        rows = adults(name)
        labels = np.array([row["clip"].label for row in rows])
        given = np.isin(labels, ("female", "male"))
        right = np.mean((labels == [row["gender"] for row in rows])[given])
        shares = (right, *(np.mean(labels == label) for label in ("unsure", "mixed", "no_speech")))
        lines.append([f"`dev/{name}`", f"{scores(rows).calibration_error:.3f}", *(f"{100 * s:.1f}" for s in shares)])
    return table(["Set", "Calibration error", "Given labels right", "`unsure`", "`mixed`", "`no_speech`"], lines)


def conditions() -> str:
    def sounds(kind: str) -> list[np.ndarray]:
        return [row["samples"] for row in dev_set("nonspeech") if row["kind"] == kind]

    changes = {
        "WAV": degradations.coded_as("wav", "pcm_s16le"),
        "MP3, 48 kbit/s": degradations.coded_as("mp3", "libmp3lame", 48_000),
        "AAC, 48 kbit/s": degradations.coded_as("ipod", "aac", 48_000),
        "Opus, 24 kbit/s": degradations.coded_as("ogg", "libopus", 24_000),
        "Telephone band": degradations.telephone,
        "Noise at 5 dB SNR": degradations.mixed_with(sounds("noise"), 5),
        "Music at 5 dB SNR": degradations.mixed_with(sounds("music"), 5),
        "Clipped at a sixth of the peak": degradations.clipped,
        "The loudest second": degradations.loudest_second,
    }

    def error(rows: list[dict], change: degradations.Degradation) -> str:
        found = [voxtally.classify(change(row["samples"]), sample_rate=16_000).female_probability for row in rows]
        return f"{100 * clip_error(is_female(rows), found):.1f}"

    sets = adults("speech"), adults("wild", "voxceleb1")
    lines = [[name, *(error(rows, change) for rows in sets)] for name, change in changes.items()]
    return table(["Condition", "`dev/speech`", "voxceleb1"], lines)


def timeline_lines() -> Iterator[list[str]]:
    def both(name: str, corpus: str | None = None, **options: float) -> list:
        pairs = []
        for row in dev_set(name):
            if corpus in (None, row["corpus"]):
                stretches = [] if name == "nonspeech" else read_rows(row["path"].replace(".opus", ".csv"))
                reference = [(float(part["start"]), float(part["end"]), part["label"]) for part in stretches]
                found = voxtally.segment(row["samples"], sample_rate=16_000, **options)
                pairs.append([compare_timelines(reference, tool) for tool in (found, row["peer"])])
        return [score_timelines(tool) for tool in zip(*pairs, strict=True)]

    programmes = both("programmes")
    for name, tools in (("`dev/programmes`", programmes), *((c, both("timelines", c)) for c in ("ami", "tenvad"))):
        yield [f"IER, {name}", *(percent(tool.ier) for tool in tools)]
        parts = ([tool.missed, tool.false_alarm, tool.wrong_label] for tool in tools)
        yield ["... missed + false + wrong", *(" + ".join(f"{100 * p.value:.1f}" for p in part) for part in parts)]
    yield ["Share error, `dev/programmes`", *(percent(tool.share_error) for tool in programmes)]
    yield ["False speech, `dev/nonspeech`", *(percent(tool.false_speech) for tool in both("nonspeech"))]
    for corpus in sorted({row["corpus"] for row in dev_set("nonspeech")}):
        yield [f"... {corpus}", *(percent(tool.false_speech) for tool in both("nonspeech", corpus))]
    yield ["gtzan talk heard as speech", *(percent(tool.heard_as_speech) for tool in both("timelines", "gtzan"))]
    gtzan, ami, tenvad = (both("timelines", corpus, min_pause=1.5)[0] for corpus in ("gtzan", "ami", "tenvad"))
    yield ["With `min_pause=1.5`: gtzan talk heard as speech", percent(gtzan.heard_as_speech), ""]
    yield ["... IER, ami", percent(ami.ier), ""]
    yield ["... IER, tenvad", percent(tenvad.ier), ""]


TABLES = {
    "corpus": by_corpus,
    "gender": by_gender,
    "age": lambda: grouped(judged("speech"), [age_group(row["age"]) for row in judged("speech")]),
    "language": lambda: grouped(adults("speech"), [row["language"].partition("-")[0] for row in adults("speech")]),
    "calibration": calibration,
    "conditions": conditions,
    "timelines": lambda: table(["Score", "voxtally", PEER], list(timeline_lines())),
}

if __name__ == "__main__":
    for table_name in sys.argv[1:] or TABLES:
        publish(ROOT / "docs" / "model-card.md", table_name, TABLES[table_name]())
