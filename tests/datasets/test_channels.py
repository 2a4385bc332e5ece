"""A call with a party on each side, named in each way that manifests have."""

import io
import json
import subprocess

import numpy as np
import pytest
import soundfile
from corpora import conversation, csv_rows, json_rows
from support import RATE

import voxtally
from voxtally.datasets.entries import Layout
from voxtally.datasets.kaldi_commands import Recording, recording_of
from voxtally.datasets.manifests import open_manifest


@pytest.fixture
def folder(tmp_path, female_samples, male_samples):
    call = np.stack([conversation(female_samples), conversation(male_samples)], axis=1)
    for name in ("a.wav", "b.wav", "my call.flac"):
        soundfile.write(tmp_path / name, call, RATE)
    soundfile.write(tmp_path / "call.sph", call, RATE, "PCM_16", format="NIST")
    for name in ("mono1.wav", "mono2.wav"):
        soundfile.write(tmp_path / name, call[:, 0], RATE)
    return tmp_path


def labels(manifest, **options):
    voxtally.label_manifest(manifest, file := io.StringIO(), "jsonl", jobs=1, **options)
    return [row["voice_label"] or row["error"] for row in json_rows(file.getvalue())]


@pytest.mark.parametrize(
    ("rows", "channels"),
    [
        ("a,0 b,1", [0, 1]),
        ("a,1 b,1.0", [1, 1]),
        ("a,Left b,right a,", [0, 1, None]),
        ("a,A a,B", [0, 1]),
        ("a,1 a,2", [0, 1]),
        ("a,RadioOne b,0", [None, None]),
        ("a,1 b,2", [None, None]),
        ("a,4 b,5", [None, None]),
        ("a,101 b,1", [None, None]),
        ("mono1,0 mono2,1", [None, None]),
        ("mono1,1 mono1,2", [None, None]),
    ],
)
def test_a_column_channel_is_told_from_one_of_stations(folder, rows, channels):
    (folder / "a.csv").write_text("\n".join(["path,channel", *rows.replace(",", ".wav,").split()]))
    assert [(one.part.channel, one.problem) for one in open_manifest(folder / "a.csv", Layout())] == [
        (channel, None) for channel in channels
    ]


def test_a_rows_own_channel_outranks_the_option_in_every_call(folder):
    manifest = folder / "a.csv"
    manifest.write_text(
        "path,channel,gender,speaker,split\na.wav,0,f,ann,train\na.wav,,m,bob,train\nb.wav,7,m,,train\n"
    )
    *found, error = labels(manifest, channel=1)
    assert found == ["female", "male"] and "no channel 7" in error
    assert labels(manifest, channel=1, channel_column="") == ["male"] * 3
    assert voxtally.evaluate(manifest, channel=1, jobs=1).scores.clip_error.value == 0
    manifest.write_text("path,side,gender\na.wav,0,f\na.wav,1,m\n")
    tree = voxtally.train(manifest, voxtally.TreeSettings(), hold_out=0, channel_column="side", jobs=1).model
    assert voxtally.evaluate(manifest, model=tree, channel_column="side", jobs=1).scores.clip_error.value == 0


def test_nemos_channel_selector(folder):
    lines = ({"audio_filepath": "a.wav", "channel_selector": one} for one in (0, [1], "average", [0, 1], [1, 2], "x"))
    (folder / "a.json").write_text("\n".join(map(json.dumps, lines)))
    *found, several, unknown = labels(folder / "a.json")
    assert found == ["female", "male", *[voxtally.classify(folder / "a.wav").label] * 2]
    assert "Name one channel, or all" in several and "'x' is not a channel" in unknown


def test_kaldis_commands_and_fifth_field_are_read_without_running_anything(folder, monkeypatch):
    (folder / "wav.scp").write_text(
        "flac flac -c -d -s 'my call.flac' |\n"
        "sph-A /kaldi/tools/sph2pipe_v2.5/sph2pipe -f wav -p -c 1 call.sph |\n"
        "sph-B sph2pipe -f wav -p -c 2 -t 0.5: call.sph |\n"
    )
    (folder / "segments").write_text("u1 flac 0 4 0\nu2 flac 0 -1 1\nu3 sph-A 0 4\nu4 sph-B 0.1 3 0\n")
    monkeypatch.setattr(subprocess, "Popen", None)
    voxtally.label_manifest(folder, folder / "out.tsv", jobs=1)
    rows = csv_rows((folder / "out.tsv").read_text(), delimiter="\t")
    assert [row["voice_label"] for row in rows] == ["female", "male"] * 2 == labels(folder / "out.tsv")
    assert [rows[3][name] for name in ("path", "start", "end", "channel")] == ["call.sph", "0.6", "3.5", "1"]


@pytest.mark.parametrize(
    ("command", "recording"),
    [
        ("flac -cds a.flac|", Recording("a.flac")),
        ("sox a.mp3 -t wav -r 16k -c 1 -b 16 - remix 2 |", Recording("a.mp3", 1)),
        ("ffmpeg -i a.m4a -f wav -ar 16000 -ac 1 - |", Recording("a.m4a")),
        ("sph2pipe -t 1:2.5 a.sph |", Recording("a.sph", None, 1, 2.5)),
    ],
)
def test_a_command_that_only_converts_names_its_file(command, recording):
    assert recording_of(command) == recording


@pytest.mark.parametrize(
    "command",
    [
        "sox a.wav -t wav - speed 0.9 |",
        "flac -c -d -s a.flac | sox - -t wav - pitch 300 |",
        "flac -c -d --skip=100 a.flac |",
        "flac -c -d $DATA/a.flac |",
        "sph2pipe -s 0:800 a.sph |",
        "sph2pipe -c 0 a.sph |",
        "flac -cds 'a.flac |",
        "| flac -cds a.flac",
        "|",
    ],
)
def test_any_other_command_is_refused(command):
    with pytest.raises(ValueError, match="never runs"):
        recording_of(command)


def test_evaluate_takes_a_channel_and_a_track_for_timelines(folder):
    (folder / "a.txt").write_text("0.5\t2.5\tmale\n")
    recalls = [voxtally.evaluate(folder / "a.wav", channel=side).scores.male_recall.value for side in (0, 1)]
    assert recalls[0] == 0 and recalls[1] > 0.8
    with pytest.raises(voxtally.FormatError, match="track"):
        voxtally.evaluate(folder / "a.wav", track=1)
