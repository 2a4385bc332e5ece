import io
import json
import subprocess
from collections import Counter

import numpy as np
import pandas
import pytest
from corpora import csv_rows
from hypothesis import given
from hypothesis import strategies as st
from labelled import invoke, write_table
from support import COMMAND

import voxtally
from voxtally.datasets import selection
from voxtally.datasets.splitting import split_manifest

SPLITS = {"train": 0.8, "validation": 0.1, "test": 0.1}


@pytest.fixture(scope="module")
def frame():
    """Twice as many men as women, a few speakers who say far more than the rest, and no audio."""
    rng = np.random.default_rng(0)
    speakers = np.repeat(np.arange(120), rng.lognormal(2.5, 0.9, 120).astype(int) + 1)
    labels = np.array(["female", "male", "male"] * 38 + ["unsure"] * 6)[speakers]
    columns = {"speaker": speakers, "voice_label": labels, "duration": rng.uniform(1, 9, len(speakers)).round(2)}
    return pandas.DataFrame({"path": [f"{row}.wav" for row in range(len(speakers))], **columns})


def test_splits_get_their_share_of_each_label_and_share_no_speaker(frame):
    chosen = split_manifest(frame, splits=SPLITS, labels=["F", "male"]).chosen
    pandas.testing.assert_frame_equal(chosen.drop(columns="split"), frame[frame["voice_label"] != "unsure"])
    assert chosen.groupby("speaker")["split"].nunique().max() == 1
    seconds = chosen.pivot_table("duration", "split", "voice_label", "sum")
    for label in ("female", "male"):
        assert (seconds[label] / seconds[label].sum()).to_dict() == pytest.approx(SPLITS, abs=0.01)


def test_balance_hours_and_caps_hold_together(frame):
    summary = split_manifest(frame, splits=SPLITS, balance=True, hours=0.5, max_speaker_minutes=1, max_speaker_clips=12)
    chosen, totals = summary.chosen, summary.to_pandas().set_index(["split", "label"])
    assert chosen.groupby("speaker")["duration"].sum().max() <= 60 and chosen["speaker"].value_counts().max() <= 12
    for (split, label), seconds in chosen.groupby(["split", "voice_label"])["duration"].sum().items():
        assert seconds == pytest.approx(900 * SPLITS[split], abs=3) == totals["hours"][split, label] * 3600
    assert chosen["duration"].sum() <= 1800 and chosen["speaker"].nunique() == 114
    assert totals["clips"].sum() == len(frame)


def test_the_seed_decides(frame):
    first, again, other = (split_manifest(frame, splits=SPLITS, balance=True, seed=seed).chosen for seed in (1, 1, 2))
    assert first.equals(again)
    assert set(first.query("split == 'test'")["speaker"]) != set(other.query("split == 'test'")["speaker"])


@given(
    rows=st.lists(st.tuples(st.integers(0, 7), st.integers(0, 2), st.floats(0.1, 50)), min_size=1, max_size=40),
    most=st.floats(1, 2000),
    balance=st.booleans(),
)
def test_whatever_the_clips_no_speaker_is_parted_and_no_limit_is_passed(rows, most, balance):
    clips, rng = selection.Clips(*map(np.array, zip(*rows, strict=True))), np.random.default_rng(0)
    chosen = selection.cap_speakers(clips, rng.permutation(len(rows)), 60, 4)
    places = selection.divide(clips, chosen, [0.7, 0.3], most, balance, rng)
    kept = places != selection.LEFT_OUT
    assert set(clips.speakers[places == 0]).isdisjoint(clips.speakers[places == 1])
    assert clips.seconds[kept].sum() <= most + 1e-3
    assert np.bincount(clips.speakers, clips.seconds * kept).max() <= 60.001
    assert np.bincount(clips.speakers, kept).max() <= 4


def test_what_speakers_declare_outranks_the_verdict():
    rows = [("f", "male", ""), ("", "male", ""), ("non-binary", "male", ""), ("m", "male", "9"), ("m", "", "")]
    frame = pandas.DataFrame(rows, columns=["gender", "voice_label", "age"]).assign(path="a.wav", duration=1)
    totals = {(row["split"], row["label"]) for row in split_manifest(frame).rows()}
    assert totals == {*(("subset", label) for label in ("female", "male", "other", "child")), ("left out", "failed")}
    assert split_manifest(frame, labels="male").chosen.index.tolist() == [1]
    assert split_manifest(frame, labels="male", label_column="voice_label").chosen.index.tolist() == [0, 1, 2, 3]


def test_the_command_measures_audio_and_train_takes_its_split(corpus, tmp_path):
    table = write_table(corpus, tmp_path, lambda lines: [*lines, "gone.wav,male,m0,A"])
    done = invoke("split", table, "--splits", "train=75,validation=25", "-o", tmp_path / "split.csv", "-j1")
    assert done.exit_code == 1 and "line 18: gone.wav: no such file" in done.stderr
    text = (tmp_path / "split.csv").read_text()
    assert [line.rpartition(",")[0] for line in text.splitlines()] == table.read_text().splitlines()[:-1]
    assert Counter(row["split"] for row in csv_rows(text)) == {"train": 12, "validation": 4}
    assert voxtally.train(tmp_path / "split.csv", voxtally.TreeSettings(), jobs=1).scores["validation"].clips == 4
    assert "column 'split' already" in invoke("split", tmp_path / "split.csv", "--splits", "a=50,b=50").stderr


def test_a_folder_gets_each_splits_lines_as_they_were(tmp_path):
    lines = [json.dumps({"audio_filepath": f"{row // 2}.wav", "duration": 2.0}) + "\n" for row in range(8)]
    (tmp_path / "all.json").write_text("".join(lines))
    done = invoke("split", tmp_path / "all.json", "--splits", "train=0.75,test=0.25", "-o", tmp_path / "out")
    train, test = ((tmp_path / "out" / f"{name}.json").read_text().splitlines(True) for name in ("train", "test"))
    assert sorted(train + test) == lines and test[0] == test[1] and "each file counted as one" in done.stderr
    (tmp_path / "train.json").write_text("The corpus's own")
    assert "not replaced" in invoke("split", tmp_path / "all.json", "--splits", "train=50,b=50", "-o", tmp_path).stderr


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"labels": "femal"}, "no row has the label 'femal'"),
        ({"splits": "a=50,b=50", "balance": True}, "too few speakers.* any female clips"),
        ({"max_speaker_minutes": 0.01}, "limits are too low"),
    ],
)
def test_what_cannot_be_done_is_refused(tmp_path, options, cause):
    manifest = io.BytesIO(b"path,gender,duration\na,f,1\nb,m,1\nc,m,1\n")
    with pytest.raises(voxtally.FormatError, match=cause):
        split_manifest(manifest, tmp_path / "out.csv", **options)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("shares", ["train=80", "a=50,A=50", "../a=50,b=50", "80,20", "a=nan,b=1", "a=110,b=-10"])
def test_bad_shares_are_a_usage_error(shares):
    assert invoke("split", "a.csv", "--splits", shares).exit_code == 2


def test_the_file_on_standard_input_is_not_replaced(tmp_path):
    (manifest := tmp_path / "a.csv").write_text(text := "path,gender,duration\na,f,1\nb,m,1\n")
    with manifest.open() as file:
        done = subprocess.run([*COMMAND, "split", "-", "--label", "f", "-o", manifest], stdin=file, capture_output=True)
    assert b"also an input" in done.stderr and manifest.read_text() == text
