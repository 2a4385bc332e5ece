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


def test_a_timeline_corrected_by_hand_is_not_lost(archive, tmp_path):
    out, corrected = tmp_path / "out", b"start,end,label\r\n0,3,unsure\r\n\xe9"
    run(archive, out)
    (out / "b/show.mp3.csv").write_bytes(corrected)
    run(archive, out, min_segment=2)
    assert [path.read_bytes() for path in out.rglob("*.edited-*")] == [corrected]
    assert voxtally.tally(out).total.recordings == 3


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


def test_the_state_of_format_1_still_resumes(tmp_path):
    out = shutil.copytree(ROOT / "tests" / "fixtures" / "archive-v1", tmp_path / "out")
    clip = make_tree(tmp_path / "in", ["show.wav"]) / "show.wav"
    os.utime(clip, (1e9, 1e9))
    assert redone(clip, out, model=ROOT / "tests" / "fixtures" / "frame-network-v1.safetensors", min_pause=0.3) == [
        False
    ]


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
