import csv
import json

import numpy as np
from labelled import invoke
from support import FEMALE_CLIP, MALE_CLIP, run_command

import voxtally
from voxtally.features.acoustic import NAMES


def test_csv_has_the_papers_columns_in_full_precision_and_a_bad_file_spoils_only_its_row():
    done = run_command("features", FEMALE_CLIP, "gone.wav", "-", "--format", "csv", stdin=MALE_CLIP.read_bytes())
    header, first, failed, piped = csv.reader(done.stdout.splitlines())
    assert (header, failed, done.returncode) == (["path", *NAMES], ["gone.wav", *[""] * 20], 1)
    assert "gone.wav" in done.stderr
    for row, clip in ((first, FEMALE_CLIP), (piped, MALE_CLIP)):
        assert list(map(float, row[1:])) == list(voxtally.acoustic_features(clip).values())


def test_mfcc_frames_are_the_librarys():
    done = invoke("features", "--mfcc", "gone.wav", MALE_CLIP, "--start", 1, "-f", "jsonl")
    rows, frames = list(map(json.loads, done.stdout.splitlines())), voxtally.mfcc_features(MALE_CLIP, start=1)
    assert done.exit_code == 1 and rows[0]["time"] == 1.0128
    np.testing.assert_allclose([[row[name] for name in frames.names] for row in rows], frames.mfcc, atol=1e-4)
    np.testing.assert_allclose(np.array([row["f0"] for row in rows], float), frames.f0, atol=0.06)


def test_an_option_without_effect_is_wrong_usage():
    assert invoke("features", "--mfcc", "--variant", "current", MALE_CLIP).exit_code == 2
