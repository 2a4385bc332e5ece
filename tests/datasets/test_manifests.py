import io
import json

import pandas
import pytest
from corpora import conversation, csv_rows, json_rows, save_wav

import voxtally
from voxtally.datasets.entries import Layout
from voxtally.datasets.manifests import open_manifest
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


@pytest.mark.parametrize(
    "age",
    [
        "<16",
        "under 12",
        "18 months",
        "9",
        "6-15",
        "teens",
        "Child",
        "30 weeks",
        "Under 18",
        "<=15",
        "up to 17",
        "18-month-old",
        "newborn",
    ],
)
def test_children(age):
    assert not is_adult(age)


@pytest.mark.parametrize(
    "age", ["", None, "16", "16.0", "twenties", "20-29", "60+", ">50", "under 30", "-1", "40 male"]
)
def test_adults(age):
    assert is_adult(age)


@pytest.mark.parametrize(
    ("header", "cells"),
    [
        ("start_ms,end_ms", "4000,8000"),
        ("Start (ms),Duration (ms)", "4000,4000"),
        ("start_seconds,end_seconds", "4,8"),
        ("begin_time,end_time", "4,8"),
        ("onset,offset", "4,8"),
        ("tmin,tmax", "0:04,0:08"),
        ("StartTime,dur", "4,4"),
    ],
)
def test_other_names_and_units_of_a_part(folder, header, cells):
    (folder / "a.csv").write_text(f"path,{header}\ntalk.wav,{cells}\n")
    (entry,) = open_manifest(folder / "a.csv", Layout())
    assert (entry.part.start, entry.part.end, entry.problem) == (4, 8, None)


def test_one_gender_map_serves_label_train_and_evaluate(folder):
    parts = [(start, end, {"female": "1.0", "male": "0"}[gender]) for start, end, gender in PARTS]
    manifest = write_manifest(folder, "csv", "start", "end", parts)
    for call in (voxtally.evaluate, voxtally.train):
        with pytest.raises(voxtally.FormatError, match=r"holds '0', '1\.0'.* with gender_map="):
            call(manifest)
    tree = voxtally.train(manifest, voxtally.TreeSettings(), hold_out=0, jobs=1, gender_map="1=female, 0=M").model
    found = voxtally.evaluate(manifest, model=tree, gender_map={1: "female", 0: "male"}, jobs=1)
    assert found.scores.clip_error.value == 0
    assert voxtally.label_manifest(manifest, gender_map={0: "female", 1: "male"}, jobs=1).disagreements == 4


def test_a_data_frame_is_a_manifest(folder):
    frame = pandas.DataFrame(PARTS, columns=["start", "end", "gender"], index=[7, 5, 3, 1])
    frame = frame.assign(path=folder / "talk.wav", speaker=[1, 2, None, 2], end=pandas.to_timedelta(frame["end"], "s"))
    summary = voxtally.label_manifest(frame, by_speaker=True, jobs=1)
    pandas.testing.assert_frame_equal(summary.labelled[frame.columns], frame)
    assert summary.labelled["voice_label"].tolist() == frame["gender"].tolist()
    assert summary.speakers == {"female": {"1"}, "male": {"2"}}
    assert (
        summary.to_pandas().set_index("voice_label")["clips"]["male"] == 2 and "<td>male</td>" in summary._repr_html_()
    )
    for name, read in (("out.csv", pandas.read_csv), ("out.parquet", pandas.read_parquet)):
        voxtally.label_manifest(frame, folder / name, jobs=1)
        assert read(folder / name)["path"].tolist() == [str(folder / "talk.wav")] * 4
        assert voxtally.evaluate(folder / name, jobs=1).scores.clip_error.value == 0
    tree = voxtally.train(frame, voxtally.TreeSettings(), hold_out=0, jobs=1).model
    assert voxtally.evaluate(frame.set_index("path"), model=tree, jobs=1).scores.clip_error.value == 0
