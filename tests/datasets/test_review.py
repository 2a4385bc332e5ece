import io
from contextlib import closing

from voxtally.datasets.entries import Entry, Layout
from voxtally.datasets.manifests import open_manifest
from voxtally.datasets.review import Review
from voxtally.datasets.verdicts import JudgedEntry
from voxtally.results import Clip


def listed(rows):
    with closing(Review()) as review:
        for line, (declared, age, label, probability) in enumerate(rows):
            gender = {"boy": "male", "child": "other"}.get(declared, declared)
            entry = Entry(line, "", None, {"age": age}, declared=declared, gender=gender)
            review.add(JudgedEntry(entry, Clip(label, probability, 1, 1, None)))
        return [(one["line"], one["age"]) for one in review]


def test_the_surest_come_first_and_adults_who_sound_like_children_last():
    rows = [
        ("male", "", "female", 0.85),
        ("female", "thirties", "child", 1.0),
        ("female", "40", "male", 0.01),
        ("male", "", "female", 0.9),
        ("male", "", "male", 0.0),
        ("other", "", "male", 0.0),
        ("male", "", "unsure", 0.7),
    ]
    assert listed(rows) == [(2, "40"), (3, ""), (0, ""), (1, "thirties")]


def test_children_are_never_listed():
    declared = [("male", "9"), ("male", "teens"), ("boy", ""), ("child", "")]
    assert listed([(*one, label, 0.99) for one in declared for label in ("female", "child")]) == []
    assert listed([("male", age, "child", 0.99) for age in ("", "-1", "unknown")]) == []


def test_a_signed_url_keeps_its_secret():
    manifest = open_manifest(io.BytesIO(b"path,gender\nhttps://example.org/a.wav?token=secret,m\n"), Layout())
    with closing(Review()) as review:
        review.add(JudgedEntry(entry := next(iter(manifest)), Clip("female", 1.0, 1, 1, None)))
        assert "secret" not in str([*review, entry.voice, entry.to_input().name])
    assert entry.to_input().source.endswith("?token=secret")
