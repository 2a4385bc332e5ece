import csv
import json
import signal
import subprocess
from dataclasses import asdict

import numpy as np
import pytest
from support import COMMAND, FEMALE_CLIP, RATE, run_command

import voxtally


@pytest.fixture(scope="module")
def pcm(female_samples):
    return (female_samples * 32768).astype("<i2").tobytes()


def start_listening():
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    return subprocess.Popen([*COMMAND, "listen", "--format", "jsonl"], bufsize=0, **pipes)


def test_the_lines_are_the_librarys_updates(pcm):
    stream = voxtally.Stream(RATE)
    done = run_command("listen", "--format", "jsonl", stdin=pcm)
    assert list(map(json.loads, done.stdout.splitlines())) == list(map(asdict, stream.push(pcm) + stream.finish()))
    assert (done.returncode, done.stderr) == (0, "")


def test_another_rate_and_encoding_as_csv(male_samples, tmp_path):
    data = np.repeat(male_samples[::2], 2).astype("<f4").tobytes()
    run_command("listen", "-r", 8000, "-c", 2, "--encoding", "f32le", "-o", tmp_path / "tally.csv", stdin=data)
    last = list(csv.DictReader((tmp_path / "tally.csv").read_text().splitlines()))[-1]
    assert float(last["time"]) == pytest.approx(len(male_samples) / RATE, abs=0.01)
    assert float(last["male_seconds"]) > 1 > float(last["female_seconds"])


def test_the_table_lines_up(pcm):
    lines = run_command("listen", stdin=pcm).stdout.splitlines()
    assert len({len(line) for line in lines}) == 1
    assert lines[-1].endswith("100.0%")


def test_a_file_is_not_mistaken_for_pcm():
    done = run_command("listen", stdin=FEMALE_CLIP.read_bytes())
    assert done.returncode == 1
    assert "standard input: this is an audio file" in done.stderr


def test_updates_come_at_once_and_ctrl_c_gives_the_last(pcm):
    with start_listening() as process:
        process.stdin.write(pcm[: RATE // 2])
        assert json.loads(process.stdout.readline())["time"] == 0.16
        process.send_signal(signal.SIGINT)
        last = json.loads(process.stdout.readline())
        assert (process.wait(), process.stderr.read()) == (0, b"")
    assert sum(last["seconds"].values()) == pytest.approx(0.25, abs=0.002)


def test_a_closed_pipe_ends_quietly(pcm):
    with start_listening() as process:
        process.stdout.close()
        process.stdin.write(pcm[:RATE])
        process.wait()
        assert process.stderr.read() == b""
