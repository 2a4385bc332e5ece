"""Score both models and inaSpeechSegmenter on every dev set, and rewrite the tables of docs/model-card.md.

Name tables to rebuild only those. The first run installs inaSpeechSegmenter, and takes it most of an hour.
"""

import sys
from collections.abc import Iterator

import conditions
import numpy as np
from dev_sets import HEADINGS, MODELS, OTHER_MODELS, TOOLS, adults, clips, dev_set, percent, read_rows, timelines
from inputs import ROOT
from measure import table
from pages import publish

from voxtally.datasets.spellings import is_adult
from voxtally.evaluation.clips import score_clips
from voxtally.evaluation.timelines import compare_timelines, score_timelines

_SPEECH_SETS = ("speech", "field", "wild")
_SMALLEST_CORPUS = 20
_AGES = {"6 to 10": range(11), "11 and 12": range(11, 13), "13 to 15": range(13, 16)}


def scores(rows: list[dict], tool: str):
    female, speakers = [row["gender"] == "female" for row in rows], [row["speaker"] for row in rows]
    return score_clips(female, [row["probability"][tool] for row in rows], speakers)


def by_corpus() -> str:
    groups = {}
    for name in (*_SPEECH_SETS, "singing"):
        groups[f"**`dev/{name}`**"] = rows = adults(name)
        corpora = [row["corpus"] for row in rows]
        for row in rows:
            corpus = row["corpus"] if corpora.count(row["corpus"]) >= _SMALLEST_CORPUS else "smaller corpora"
            groups.setdefault(f"{name}: {corpus}", []).append(row)
    groups["Children and teens of `dev/speech`"] = [row for row in clips("speech") if not is_adult(row["age"])]
    lines = [
        [name, f"{len(rows)} / {len({row['speaker'] for row in rows})}"]
        + [percent(scores(rows, tool).clip_error) for tool in TOOLS]
        for name, rows in groups.items()
    ]
    return table(["Set", "Clips / speakers", *HEADINGS], lines)


def by_gender() -> str:
    lines = []
    for name in _SPEECH_SETS:
        found = [scores(adults(name), tool) for tool in TOOLS]
        lines.append([f"`dev/{name}`", "female", *(percent(one.female_recall, True) for one in found)])
        lines.append([f"`dev/{name}`", "male", *(percent(one.male_recall, True) for one in found)])
    return table(["Set", "Declared gender", *HEADINGS], lines)


def children() -> str:
    rows = [row for row in clips("speech") if row["age"].isdigit()]
    groups = {f"Children of {name}": [row for row in rows if int(row["age"]) in years] for name, years in _AGES.items()}
    for name in (*_SPEECH_SETS, "singing"):
        groups[f"Women of `dev/{name}`"] = [row for row in adults(name) if row["gender"] == "female"]
    groups["Men of all four"] = [
        row for name in (*_SPEECH_SETS, "singing") for row in adults(name) if row["gender"] == "male"
    ]
    lines = [
        [
            name,
            len(rows),
            *(f"{100 * np.mean([row['clip'][model].label == 'child' for row in rows]):.1f}" for model in MODELS),
        ]
        for name, rows in groups.items()
    ]
    return table(["Labelled `child`", "Clips", *HEADINGS[:-1]], lines)


def calibration() -> str:
    lines = []
    for name in _SPEECH_SETS:
        for model, heading in zip(MODELS, HEADINGS, strict=False):
            rows = adults(name)
            labels = np.array([row["clip"][model].label for row in rows])
            right = np.mean((labels == [row["gender"] for row in rows])[np.isin(labels, ("female", "male", "child"))])
            shares = (right, *(np.mean(labels == label) for label in ("unsure", "mixed", "no_speech")))
            error = scores(rows, model).calibration_error.value
            lines.append([f"`dev/{name}`", heading, f"{error:.3f}", *(f"{100 * share:.1f}" for share in shares)])
    return table(
        ["Set", "Model", "Calibration error", "Given labels right", "`unsure`", "`mixed`", "`no_speech`"], lines
    )


def timeline_scores(name: str, corpus: str | None = None) -> list:
    """For each tool."""
    rows, found = dev_set(name), []
    for tool in TOOLS:
        made = timelines(name, tool, **{"min_pause": 0.3} if corpus == "tenvad" else {})
        pairs = [(row, one) for row, one in zip(rows, made, strict=True) if corpus in (None, row["corpus"])]
        found.append(score_timelines([compare_timelines(reference_of(row), one) for row, one in pairs]))
    return found


def reference_of(row: dict) -> list[tuple[float, float, str]]:
    marked = [] if "kind" in row else read_rows(row["path"].replace(".opus", ".csv"))
    return [(float(part["start"]), float(part["end"]), part["label"]) for part in marked]


def timeline_lines() -> Iterator[list[str]]:
    sets = {"`dev/programmes`": timeline_scores("programmes")}
    sets |= {corpus: timeline_scores("timelines", corpus) for corpus in ("ami", "sarawak", "tenvad")}
    for name, tools in sets.items():
        yield [f"IER, {name}", *(percent(tool.ier) for tool in tools)]
        parts = ([tool.missed, tool.false_alarm, tool.wrong_label] for tool in tools)
        yield ["... missed + false + wrong", *(" + ".join(f"{100 * p.value:.1f}" for p in part) for part in parts)]
    yield ["Share error, `dev/programmes`", *(percent(tool.share_error) for tool in sets["`dev/programmes`"])]
    yield ["False speech, `dev/nonspeech`", *(percent(tool.false_speech) for tool in timeline_scores("nonspeech"))]
    for corpus in sorted({row["corpus"] for row in dev_set("nonspeech")}):
        yield [f"... {corpus}", *(percent(tool.false_speech) for tool in timeline_scores("nonspeech", corpus))]
    yield [
        "gtzan talk heard as speech",
        *(percent(one.heard_as_speech) for one in timeline_scores("timelines", "gtzan")),
    ]


TABLES = {
    "corpus": by_corpus,
    "gender": by_gender,
    "children": children,
    "calibration": calibration,
    "timelines": lambda: table(["Score", *HEADINGS], list(timeline_lines())),
    "conditions": conditions.table_of_conditions,
}

if __name__ == "__main__":
    for table_name in sys.argv[1:] or TABLES:
        if OTHER_MODELS:
            print(TABLES[table_name](), flush=True)
        else:
            publish(ROOT / "docs" / "model-card.md", table_name, TABLES[table_name]())
