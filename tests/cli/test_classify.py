import os
import pty
import signal
import subprocess
import sys
import termios

import odd_files
import pandas
import pytest
from corpora import csv_rows, json_rows, make_tree
from labelled import invoke
from support import COMMAND, FEMALE_CLIP, MALE_CLIP, run_command

import voxtally


def test_odd_and_bad_files_each_get_their_row(tmp_path, female_samples):
    for name, build in odd_files.SAME.items():
        (tmp_path / name).write_bytes(build(female_samples))
    for name, (build, _) in odd_files.BAD.items():
        (tmp_path / name).write_bytes(build())
    bad = [*odd_files.BAD, "missing.wav"]
    done = run_command("classify", *bad, *odd_files.SAME, "--format", "jsonl", cwd=tmp_path)
    rows = json_rows(done.stdout)
    assert [row["path"] for row in rows] == [*bad, *odd_files.SAME]
    alone = [voxtally.classify(tmp_path / name).label for name in odd_files.SAME]
    assert [row["label"] for row in rows] == [None] * len(bad) + alone
    assert all(row["error"].startswith(row["path"]) and row["error"] in done.stderr for row in rows[: len(bad)])
    assert done.returncode == 1


def test_standard_input_and_a_part_as_csv():
    done = run_command("classify", "-", "-f", "csv", "--start", 0.5, "--end", 2.5, stdin=MALE_CLIP.read_bytes())
    (row,) = csv_rows(done.stdout)
    assert list(row)[:7] == ["path", "label", "female_probability", "speech_seconds", "duration", "median_f0", "error"]
    assert (row["path"], row["label"], row["duration"], done.returncode, done.stderr) == ("-", "male", "2.0", 0, "")


def test_two_workers_write_the_bytes_that_one_does_and_leave_nothing_else(tmp_path):
    clips = make_tree(tmp_path / "clips", [f"{index}.wav" for index in range(150)])
    for jobs in (1, 2):
        run_command("classify", clips, "--jobs", jobs, "--output", tmp_path / f"{jobs}.csv")
    assert (tmp_path / "1.csv").read_bytes() == (tmp_path / "2.csv").read_bytes()
    assert len(csv_rows((tmp_path / "1.csv").read_text())) == 150
    assert sorted(os.listdir(tmp_path)) == ["1.csv", "2.csv", "clips"]


@pytest.mark.parametrize(("source", "output"), [("clip", "clip"), (".", "clip"), ("clip", "other.wav")])
def test_the_output_never_replaces_audio(source, output, tmp_path):
    make_tree(tmp_path, ["clip", "other.wav"])
    before = (tmp_path / output).read_bytes()
    assert run_command("classify", source, "-o", output, "-j1", cwd=tmp_path).returncode
    assert (tmp_path / output).read_bytes() == before


@pytest.mark.parametrize("arguments", [[], ["-", "-"], ["a", "--jobs", 0], ["a", "--start", 2, "--end", 1]])
def test_wrong_usage_has_status_2(arguments):
    assert run_command("classify", *arguments).returncode == 2


def test_one_clip_imports_nothing_that_only_batches_need():
    done = subprocess.run(
        [sys.executable, "-X", "importtime", *COMMAND[1:], "classify", FEMALE_CLIP], capture_output=True
    )
    imported = {line.split("|")[-1].strip() for line in done.stderr.decode().splitlines()}
    assert "numpy" in imported
    assert not imported & {"tqdm", "fsspec", "av", "concurrent.futures", "charset_normalizer", "torch"}


def start_long_batch(**pipes):
    arguments = [*COMMAND, "classify", *[FEMALE_CLIP.name, MALE_CLIP.name] * 5000, "-f", "jsonl", "-j2"]
    return subprocess.Popen(arguments, cwd=FEMALE_CLIP.parent, start_new_session=True, **pipes)


@pytest.mark.parametrize("how", ["ctrl-c", "closed pipe"])
def test_an_early_end_is_quiet_and_leaves_no_worker(how):
    with start_long_batch(stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.readline()
        if how == "ctrl-c":
            os.killpg(process.pid, signal.SIGINT)
            process.stdout.read()
        process.stdout.close()
        assert process.stderr.read().strip() in (b"", b"Aborted!")
    with pytest.raises(ProcessLookupError):
        os.killpg(process.pid, 0)


def test_long_work_shows_a_bar_on_a_terminal():
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (24, 80))
    with start_long_batch(stdout=subprocess.DEVNULL, stderr=theirs) as process:
        os.close(theirs)
        shown = os.read(ours, 1000)
        process.send_signal(signal.SIGINT)
    os.close(ours)
    assert b"/10000" in shown


def test_csv_in_a_file_is_marked_for_excel_and_csv_in_a_pipe_is_not(tmp_path):
    clip = make_tree(tmp_path, ["Zoë.wav"]) / "Zoë.wav"
    invoke("classify", clip, "-o", tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_bytes() == b"\xef\xbb\xbf" + invoke("classify", clip, "-f", "csv").stdout_bytes
    assert voxtally.tally(tmp_path / "out.csv", "recording").groups[0].key == (str(clip),)


def test_a_folder_that_a_link_names_again_is_read_once(tmp_path):
    make_tree(tmp_path, ["tue/a.wav"])
    (tmp_path / "latest").symlink_to("tue")
    rows = csv_rows(invoke("classify", tmp_path / "latest", tmp_path / "tue", "-f", "csv").stdout)
    assert [row["path"] for row in rows] == [str(tmp_path / "tue/a.wav")]


@pytest.mark.parametrize("command", ["classify", "frames", "features"])
@pytest.mark.parametrize(("ending", "read"), [("xlsx", pandas.read_excel), ("parquet", pandas.read_parquet)])
def test_binary_formats_hold_what_csv_does(command, ending, read, tmp_path):
    for name in ("out.csv", f"out.{ending}"):
        assert invoke(command, FEMALE_CLIP, "-o", tmp_path / name).exit_code == 0
    expected = pandas.read_csv(tmp_path / "out.csv").dropna(axis=1, how="all")
    pandas.testing.assert_frame_equal(read(tmp_path / f"out.{ending}")[expected.columns], expected, check_dtype=False)


def test_binary_formats_never_go_to_a_terminal():
    ours, theirs = pty.openpty()
    done = subprocess.run([*COMMAND, "classify", FEMALE_CLIP, "-f", "xlsx"], stdout=theirs, stderr=subprocess.PIPE)
    os.close(theirs)
    os.close(ours)
    assert (done.returncode, b"terminal" in done.stderr) == (2, True)
