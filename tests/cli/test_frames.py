import json

import pytest
from support import FEMALE_CLIP, run_command

import voxtally


def test_the_command_prints_the_librarys_frames():
    done = run_command("frames", "-", "--start", 1, "--format", "jsonl", "--jobs", 1, stdin=FEMALE_CLIP.read_bytes())
    rows, frames = list(map(json.loads, done.stdout.splitlines())), voxtally.frames(FEMALE_CLIP, start=1)
    assert [row["time"] for row in rows] == pytest.approx(frames.times)
    assert [row["female"] for row in rows] == pytest.approx(frames.female, abs=1e-3)
    assert {row["pitch"] is None for row in rows} == {True, False}


def test_a_bad_file_is_named_and_leaves_no_output(tmp_path):
    (tmp_path / "empty.wav").touch()
    done = run_command("frames", "empty.wav", "--output", "frames.csv", cwd=tmp_path)
    assert (done.returncode, done.stderr) == (1, "Error: empty.wav: the file is empty\n")
    assert not (tmp_path / "frames.csv").exists()
