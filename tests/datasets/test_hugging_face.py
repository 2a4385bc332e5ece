"""Audio folders and Parquet, as the library `datasets` writes and reads them."""

import gc
import io
import json
import os
import shutil
import tempfile

import pyarrow.parquet
import pytest
from corpora import csv_rows, json_rows
from support import FEMALE_CLIP, MALE_CLIP, RATE, run_command

import voxtally
from voxtally.batch.analyses import VerdictJob
from voxtally.datasets.entries import Layout
from voxtally.datasets.manifests import open_manifest
from voxtally.datasets.splitting import split_manifest

GENDERS = ["female", "male"] * 2


@pytest.fixture(scope="module")
def datasets():
    os.environ |= {"HF_HUB_OFFLINE": "1", "HF_DATASETS_OFFLINE": "1", "HF_HUB_DISABLE_TELEMETRY": "1"}
    import datasets

    return datasets


@pytest.fixture
def shards(datasets, tmp_path):
    """As on the hub: a stale `path` beside the audio itself, and classes stored as numbers."""
    clips = [{"bytes": clip.read_bytes(), "path": "audio.wav"} for clip in (FEMALE_CLIP, MALE_CLIP) * 2]
    columns = {"path": ["/gone/a.mp3"] * 4, "audio": clips, "gender": [1, 0] * 2, "speaker_id": [3, 4, 5, 6]}
    data = datasets.Dataset.from_dict(columns | {"words": [["a", "b"]] * 4})
    data = data.cast_column("audio", datasets.Audio(decode=False))
    data = data.cast_column("gender", datasets.ClassLabel(names=["male", "female"]))
    for index in range(2):
        data.shard(2, index).to_parquet(tmp_path / "set" / "data" / f"train-0000{index}-of-00002.parquet")
    return tmp_path / "set"


def load(datasets, kind, tmp_path, **where):
    return datasets.load_dataset(kind, split="train", cache_dir=tmp_path / "cache", **where)


@pytest.mark.parametrize("jobs", [1, 2])
def test_parquet_comes_back_with_its_audio_and_its_features(datasets, shards, tmp_path, jobs):
    voxtally.label_manifest(shards, tmp_path / "out" / "a.parquet", by_speaker=True, jobs=jobs)
    assert os.listdir(tmp_path / "out") == ["a.parquet"]
    before = load(datasets, "parquet", tmp_path, data_dir=str(shards / "data"))
    after = load(datasets, "parquet", tmp_path, data_files=str(tmp_path / "out" / "a.parquet"))
    assert after.select_columns(before.column_names).features == before.features
    assert after.data.table.select(before.column_names).to_pylist() == before.data.table.to_pylist()
    assert list(after["voice_label"]) == list(after["speaker_voice_label"]) == GENDERS
    assert (after.features["error"].dtype, after.features["median_f0"].dtype) == ("string", "float64")


def test_every_call_reads_it_and_leaves_no_audio_behind(datasets, shards, tmp_path, monkeypatch):
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    tree = voxtally.train(shards, voxtally.TreeSettings(), hold_out=0.5, jobs=1).model
    found = voxtally.evaluate(shards, model=tree, jobs=1)
    assert (found.scores.clips, found.scores.clip_error.value) == (4, 0)
    split_manifest(shards, tmp_path / "parts", splits="train=50,test=50", jobs=1)
    test = pyarrow.parquet.read_table(tmp_path / "parts" / "test.parquet").to_pylist()
    assert {(row["gender"], row["audio"]["bytes"]) for row in test} == {
        (1, FEMALE_CLIP.read_bytes()),
        (0, MALE_CLIP.read_bytes()),
    }
    loaded = load(datasets, "parquet", tmp_path, data_dir=str(shards / "data"))
    assert voxtally.label_manifest(loaded, gender_map="0=m,1=f", jobs=1).labelled["voice_label"].tolist() == GENDERS
    gc.collect()
    assert [path.name for path in scratch.glob("voxtally-*")] == []


def test_as_text_a_path_stands_for_the_audio(shards):
    piped = next(shards.rglob("*.parquet")).read_bytes()
    rows = csv_rows(run_command("label", "-", "-j1", stdin=piped).stdout, delimiter="\t")
    assert [[row[name] for name in ("audio", "words", "gender", "voice_label")] for row in rows] == [
        ["audio.wav", '["a", "b"]', gender, gender] for gender in GENDERS[:2]
    ]


def test_a_stopped_run_on_embedded_audio_resumes(shards, tmp_path, monkeypatch):
    def stop(row):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        voxtally.label_manifest(shards, tmp_path / "a.csv", jobs=1, on_row=stop)
    monkeypatch.setattr(VerdictJob, "analyse", None)
    assert voxtally.label_manifest(shards, tmp_path / "a.csv", jobs=1).clips == {"female": 2, "male": 2}


def test_audio_waits_on_disk_only_while_its_row_does(shards):
    manifest = open_manifest(shards, Layout())
    assert [len(os.listdir(manifest.spool.folder)) for entry in manifest] == [1] * 4


def test_other_ways_to_embed_audio_and_bad_cells(tmp_path, female_samples, male_samples):
    def label(**columns):
        pyarrow.parquet.write_table(pyarrow.table(columns), tmp_path / "a.parquet")
        return voxtally.label_manifest(tmp_path / "a.parquet", jobs=1).labelled.fillna({"voice_label": ""})

    found = label(sound=[MALE_CLIP.read_bytes(), b"no sound", None])
    assert found["voice_label"].tolist() == ["male", "", ""] and "a.parquet, row 2" in found["error"][1]
    arrays = [
        {"array": samples, "sampling_rate": rate} for samples, rate in ((female_samples, RATE), (male_samples, None))
    ]
    found = label(audio=arrays)
    assert found["voice_label"][0] == "female" and "sampling_rate" in found["error"][1]
    seconds = len(male_samples) / RATE
    found = label(audio=[MALE_CLIP.read_bytes()] * 2, begin_time=[600, 1], end_time=[600 + seconds, 2])
    assert found["duration"].tolist() == pytest.approx([seconds, 1], abs=0.01)


def test_parquet_that_is_cut_off_or_replaced_is_an_error(shards, tmp_path):
    first, second = sorted(shards.rglob("*.parquet"))
    with pytest.raises(voxtally.FormatError, match="changed while"):
        voxtally.label_manifest(shards, tmp_path / "a.parquet", on_row=lambda row: os.utime(first, (1, 1)), jobs=1)
    os.truncate(second, 5000)
    with pytest.raises(voxtally.FormatError, match=f"{second.name}: cannot be read as Parquet"):
        voxtally.evaluate(shards)


@pytest.mark.parametrize("name", ["metadata.csv", "metadata.jsonl", "metadata.parquet"])
def test_an_audio_folder_is_still_one_with_the_labels_in_its_metadata(datasets, tmp_path, name):
    folder = tmp_path / "set" / "train"
    (folder / "data").mkdir(parents=True)
    for clip in (FEMALE_CLIP, MALE_CLIP):
        shutil.copy(clip, folder / "data")
    table = datasets.Dataset.from_dict({"file_name": ["data/first.wav", "data/second.wav"], "gender": GENDERS[:2]})
    {"csv": table.to_csv, "jsonl": table.to_json, "parquet": table.to_parquet}[name.partition(".")[2]](folder / name)
    assert voxtally.evaluate(folder, jobs=1).scores.clip_error.value == 0
    with pytest.raises(voxtally.FormatError, match=r"Name one of them, such as .*train"):
        voxtally.label_manifest(folder.parent)
    voxtally.label_manifest(folder, tmp_path / name, jobs=1)
    (tmp_path / name).replace(folder / name)
    # Loading its rows would need torchcodec.
    builder = datasets.load_dataset_builder("audiofolder", data_dir=str(folder.parent), cache_dir=tmp_path / "cache")
    features = builder.as_streaming_dataset("train").features
    assert isinstance(features["audio"], datasets.Audio) and features["female_probability"].dtype == "float64"
    assert [entry["voice_label"] for entry in open_manifest(folder, Layout())] == GENDERS[:2]


@pytest.mark.parametrize(
    "text", [json.dumps({"audio": {"path": str(MALE_CLIP), "bytes": None}}), f"id,audio.path\n1,{MALE_CLIP}"]
)
def test_a_path_inside_the_audio_column(text):
    voxtally.label_manifest(io.BytesIO(text.encode()), file := io.StringIO(), "jsonl", jobs=1)
    assert json_rows(file.getvalue())[0]["voice_label"] == "male"


def test_a_folders_clips_that_were_cut_already_are_read_whole(tmp_path):
    shutil.copy(MALE_CLIP, tmp_path / "a.wav")
    (tmp_path / "metadata.csv").write_text("file_name,start_time,end_time\na.wav,61,63.96\na.wav,1,2\n")
    assert [(one.part.start, one.part.end) for one in open_manifest(tmp_path, Layout())] == [(0, None), (1, 2)]
