import io
import json

import pytest
from corpora import conversation, csv_rows, json_rows, save_wav

import voxtally
from voxtally.datasets.spellings import is_adult

PARTS = [(0, 4, "female"), (4, 8, "male"), (8, 12, "female"), (12, 16, "male")]
WAYS = [("start", "end"), ("start", "duration"), ("offset", "duration"), ("Start time", "stop"), ("offset", "end")]


@pytest.fixture
def folder(tmp_path, female_samples, male_samples):
    save_wav(tmp_path / "talk.wav", conversation(*[female_samples, male_samples] * 2))
    return tmp_path


def write_manifest(folder, kind, first, second, parts=PARTS, with_gender=True):
    rows = [
        {"path": "talk.wav", first: start, second: end - start if second == "duration" else end}
        | ({"gender": gender} if with_gender else {})
        for start, end, gender in parts
    ]
    if kind == "kaldi":
        (folder / "wav.scp").write_text("talk talk.wav\n")
        (folder / "segments").write_text("".join(f"u{start} talk {start} {end}\n" for start, end, _ in parts))
        (folder / "spk2gender").write_text("".join(f"u{start} {gender[0]}\n" for start, _, gender in parts))
        return folder
    lines = (
        map(json.dumps, rows) if kind == "json" else (",".join(map(str, r)) for r in [rows[0], *map(dict.values, rows)])
    )
    (folder / f"manifest.{kind}").write_text("\n".join(lines))
    return folder / f"manifest.{kind}"


@pytest.mark.parametrize(
    ("kind", "way"), [*((kind, way) for kind in ("csv", "json") for way in WAYS), ("kaldi", WAYS[0])]
)
def test_label_train_and_evaluate_agree_on_every_way_to_name_a_part(folder, kind, way):
    manifest, labelled = write_manifest(folder, kind, *way), io.StringIO()
    voxtally.label_manifest(manifest, labelled, "jsonl", jobs=1)
    assert [row["voice_label"] for row in json_rows(labelled.getvalue())] == [gender for *_, gender in PARTS]
    scores = voxtally.evaluate(manifest, jobs=1).scores
    assert (scores.clips, scores.clip_error.value) == (4, 0)
    tree = voxtally.train(manifest, voxtally.TreeSettings(), hold_out=0, jobs=1).model
    assert voxtally.evaluate(manifest, model=tree, jobs=1).scores.clip_error.value == 0


@pytest.mark.parametrize("kind", ["csv", "json"])
def test_a_table_of_timelines_scores_only_the_part_that_it_names(folder, kind):
    voxtally.save_timeline(voxtally.segment(folder / "talk.wav"), folder / "talk.TextGrid")
    manifest = write_manifest(folder, kind, "start", "end", PARTS[1:2], with_gender=False)
    scores = voxtally.evaluate(manifest, jobs=1).scores
    assert scores.seconds == pytest.approx(4)
    assert scores.ier.value < 0.15


def test_rows_without_a_gender_are_left_out_and_counted(folder):
    manifest = write_manifest(folder, "csv", "start", "end", [*PARTS, (0, 4, ""), (4, 8, "do_not_wish_to_say")])
    found = voxtally.evaluate(manifest, jobs=1)
    assert (found.scores.clips, found.unlabelled, found.problems) == (4, 2, [])
    notes = voxtally.train(manifest, voxtally.TreeSettings(), hold_out=0, jobs=1).notes
    assert "Rows left out, which say neither female nor male: 2" in notes


def test_label_reads_a_folder_for_each_class(corpus):
    voxtally.label_manifest(corpus.parent, labelled := io.StringIO(), "csv", jobs=1)
    rows = csv_rows(labelled.getvalue())
    assert (len(rows), {row["gender"] for row in rows}) == (16, {"female", "male"})


@pytest.mark.parametrize("age", ["<16", "under 12", "18 months", "9", "6-15", "teens", "Child", "30 weeks", "Under 18"])
def test_children(age):
    assert not is_adult(age)


@pytest.mark.parametrize(
    "age", ["", None, "16", "16.0", "twenties", "20-29", "60+", ">50", "under 30", "-1", "40 male"]
)
def test_adults(age):
    assert is_adult(age)
