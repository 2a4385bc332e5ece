"""Floors a little under what the model card reports, so that no change makes a shipped model worse unnoticed."""

import csv

import pytest

import voxtally
from voxtally.datasets.spellings import is_adult
from voxtally.evaluation.clips import forced_choices


@pytest.mark.parametrize(("name", "most"), [("speech", 0.04), ("field", 0.09), ("wild", 0.13)])
def test_clip_error_of_default(shared, name, most):
    assert voxtally.evaluate(shared / f"data/dev/{name}.csv", jobs=1).scores.clip_error.value <= most


def test_timelines_of_default(shared):
    scores = voxtally.evaluate(shared / "data/dev/programmes.csv", jobs=1).scores
    assert scores.ier.value <= 0.095
    assert scores.share_error.value <= 0.036


def test_default_knows_young_children_and_leans_against_calling_women_so(shared):
    with open(shared / "data/dev/speech.csv", newline="") as file:
        rows = list(csv.DictReader(file))

    def share_labelled_child(rows):
        outcomes = voxtally.classify_many([shared / "data/dev" / row["path"] for row in rows], jobs=1)
        return sum(one.result.label == "child" for one in outcomes) / len(rows)

    assert share_labelled_child([row for row in rows if row["age"].isdigit() and int(row["age"]) < 11]) >= 0.5
    assert share_labelled_child([row for row in rows if row["gender"] == "female" and is_adult(row["age"])]) <= 0.01


def test_accurate_is_right_on_older_voices(shared, accurate):
    with open(shared / "data/dev/field.csv", newline="") as file:
        rows = [row for row in csv.DictReader(file) if row["corpus"] in ("svd", "accent")]
    outcomes = voxtally.classify_many([shared / "data/dev" / row["path"] for row in rows], model=accurate, jobs=1)
    said = forced_choices([one.result.female_probability for one in outcomes])
    assert sum(label != row["gender"] for label, row in zip(said, rows, strict=True)) <= 3
