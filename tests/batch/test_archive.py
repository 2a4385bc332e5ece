import errno
import os
import random
import resource
import shutil
import subprocess
import time

import pytest
from corpora import make_tree, read_tree
from support import COMMAND, FEMALE_CLIP, MALE_CLIP, ROOT, run_command

import voxtally
from voxtally.batch.archive import ArchiveJob

NAMES = ["a/show.mp3", "a/show.wav", "b/show.mp3"]


@pytest.fixture
def archive(tmp_path):
    return make_tree(tmp_path / "archive", NAMES)


def run(sources, output, *arguments, **options):
    return list(voxtally.segment_archive(sources, output, *arguments, jobs=1, **options))


def redone(*arguments, **options):
    return [not one.result.reused for one in run(*arguments, **options)]


def shown(folder):
    return {name: content for name, content in read_tree(folder).items() if "/." not in f"/{name}"}


def test_the_output_has_the_same_tree_and_equal_names_do_not_collide(archive, tmp_path):
    outcomes = run(archive, tmp_path / "out")
    assert sorted(shown(tmp_path / "out")) == [f"{name}.csv" for name in NAMES]
    assert [round(one.result.female_share) for one in outcomes] == [1, 0, 1]
    run([archive / name for name in NAMES], tmp_path / "ina", "ina")
    assert sorted(shown(tmp_path / "ina")) == ["a/show.csv", "a/show.wav.csv", "b/show.csv"]


def test_only_what_is_missing_or_outdated_is_done_again(archive, tmp_path):
    out = tmp_path / "out"
    run(archive, out)
    assert redone(archive, out) == [False] * 3
    shutil.copy(MALE_CLIP, archive / NAMES[0])
    (out / "b/show.mp3.csv").write_text("start,end")
    assert redone(archive, out) == [True, False, True]
    (out / "a/show.wav.csv").unlink()
    assert redone(archive, out) == [False, True, False]
    assert redone(archive, out, min_pause=2) == [True] * 3
    other_model = ROOT / "tests" / "fixtures" / "frame-network-v1.safetensors"
    assert redone(archive, out, min_pause=2, model=other_model) == [True] * 3
    moved = archive.rename(tmp_path / "moved")
    assert redone(moved, out, min_pause=2, model=other_model) == [False] * 3


def test_a_failure_replaces_the_timeline_until_the_file_is_repaired(archive, tmp_path):
    out = tmp_path / "out"
    run(archive, out)
    (archive / NAMES[0]).write_text("not audio")
    assert "not an audio" in run(archive, out)[0].error
    assert sorted(shown(out))[:2] == ["a/show.mp3.csv.failed", "a/show.wav.csv"]
    assert voxtally.tally(out).total.failed == 1
    shutil.copy(FEMALE_CLIP, archive / NAMES[0])
    run(archive, out)
    assert sorted(shown(out)) == [f"{name}.csv" for name in NAMES]


def test_another_recordings_timeline_is_never_replaced(tmp_path):
    make_tree(tmp_path, ["monday/show.wav", "tuesday/show.wav"])
    for day, clip in (("monday", FEMALE_CLIP), ("tuesday", MALE_CLIP)):  # Alike in size and in time.
        (tmp_path / day / "show.wav").write_bytes(clip.read_bytes()[:80_000])
        os.utime(tmp_path / day / "show.wav", (1e9, 1e9))
    run(tmp_path / "monday", tmp_path / "out")
    before = read_tree(tmp_path / "out")
    assert "holds the timeline of" in run(tmp_path / "tuesday", tmp_path / "out")[0].error
    assert read_tree(tmp_path / "out") == before


def test_an_input_is_never_replaced(tmp_path):
    make_tree(tmp_path, ["show.wav", "show.wav.csv"])
    assert "would overwrite the input" in run([tmp_path / "show.wav", tmp_path / "show.wav.csv"], tmp_path)[0].error
    assert (tmp_path / "show.wav.csv").read_bytes() == MALE_CLIP.read_bytes()


def test_a_name_too_long_for_its_result_fails_alone(tmp_path):
    outcomes = run(make_tree(tmp_path / "in", ["a" * 251 + ".wav", "b.wav"]), tmp_path / "out")
    assert "cannot be written" in outcomes[0].error
    assert outcomes[1].result


@pytest.mark.parametrize("code", [errno.EACCES, errno.ENOENT])
def test_what_windows_says_of_one_name_fails_that_file_alone(code, archive, tmp_path, monkeypatch):
    out, rename = tmp_path / "out", os.replace
    run(archive, out)
    shutil.copy(MALE_CLIP, archive / NAMES[0])

    def refuse_one(draft, target):
        if target.endswith("a/show.mp3.csv"):
            raise OSError(code, os.strerror(code))
        rename(draft, target)

    with monkeypatch.context() as patch:
        patch.setattr(os, "replace", refuse_one)
        assert [one.error and one.error.kind for one in run(archive, out, min_pause=2)] == ["unwritable", None, None]
    assert "outdated" in voxtally.tally(out).errors[0]
    assert redone(archive, out, min_pause=2) == [True, False, False]
    assert not voxtally.tally(out).errors and not list(out.rglob("*.edited-*"))


@pytest.mark.parametrize("has_changed", [False, True])
def test_a_dead_worker_deletes_nothing(has_changed, archive, tmp_path, monkeypatch):
    out = tmp_path / "out"
    run(archive / "b", out)
    before = shown(out)
    if has_changed:
        shutil.copy(MALE_CLIP, archive / NAMES[2])
    monkeypatch.setattr(ArchiveJob, "run", lambda *_: 1 / 0)
    assert run(archive / "b", out)[0].error.kind == "crashed"
    assert shown(out).items() >= before.items()
    total = voxtally.tally(out).total
    assert (total.recordings, total.failed) == ((0, 1) if has_changed else (1, 0))


def test_a_second_run_of_the_same_sources_is_refused_and_one_of_others_is_not(archive, tmp_path):
    first = voxtally.segment_archive(archive / "a", tmp_path / "out", jobs=1)
    next(first)
    with pytest.raises(voxtally.FormatError, match="another run"):
        run(archive / "a", tmp_path / "out")
    assert run(make_tree(tmp_path / "more", ["news.wav"]), tmp_path / "out")[0].result
    first.close()
    assert redone(archive / "a", tmp_path / "out") == [False, False]


def test_killed_runs_and_a_full_disk_resume_to_the_results_of_an_unbroken_run(tmp_path):
    archive = make_tree(tmp_path / "in", [f"{index % 3}/{index}.wav" for index in range(70)])
    out, chance = tmp_path / "out", random.Random(0)
    run(archive, tmp_path / "unbroken")
    expected = shown(tmp_path / "unbroken")

    full = run_command(
        "segment", archive, "-o", out, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (9, 9))
    )
    assert (full.returncode, shown(out)) == (1, {})
    assert "File too large" in full.stderr
    for done in (5, 25, 45):
        with subprocess.Popen([*COMMAND, "segment", archive, "-o", out, "-j1"], stdout=subprocess.DEVNULL) as process:
            while process.poll() is None and len(list(out.glob("*/*.csv"))) < done:
                time.sleep(0.01)
            time.sleep(chance.random() / 50)
            process.kill()
        assert shown(out).items() <= expected.items()
    assert run_command("segment", archive, "-o", out, "--jobs", 2).returncode == 0
    assert read_tree(out) == read_tree(tmp_path / "unbroken")
