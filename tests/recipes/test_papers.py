"""Each recipe runs on a user's own manifest, prints its table, and leaves the docs and the shipped tree alone."""

import runpy
import sys

import pytest
import soundfile
from labelled import write_table
from support import RATE, ROOT

RECIPES = ROOT / "recipes" / "papers"
PUBLISHED = [*(ROOT / "docs").rglob("*.*"), *(ROOT / "src/voxtally/models/weights").iterdir()]


@pytest.fixture
def run(corpus, tmp_path, monkeypatch, capsys):
    monkeypatch.syspath_prepend(RECIPES)
    monkeypatch.setattr(sys, "excepthook", sys.excepthook)
    few = write_table(corpus, tmp_path, lambda lines: [lines[0], *lines[1::2]])

    def run(name, *arguments):
        monkeypatch.setattr(sys, "argv", [name, *map(str, ["--data", few, "--work", tmp_path / "work", *arguments])])
        before = [path.stat().st_mtime_ns for path in PUBLISHED]
        runpy.run_path(str(RECIPES / name), run_name="__main__")
        assert [path.stat().st_mtime_ns for path in PUBLISHED] == before
        lines = capsys.readouterr().out.splitlines()
        return [line[2:-2].split(" | ") for line in lines if line.startswith("| ") and "---" not in line]

    return run


def test_the_comparison(run):
    rows = run("comparison.py", "--quick")
    assert [row[0] for row in rows] == ["Classifier", "SGRU", "GRU", "LSTM", "Classifier", "SGRU", "CNN", "KNN"]
    assert rows[-1][2] == "100.0 ± 0.0"


def test_the_full_sgru(run, corpus):
    header, *rows = run("full_sgru.py", "--quick", "--test", corpus)
    assert header[1:] == ["Test speakers", f"`{corpus.parent.name}/clips`", "CPU s"]
    assert [0 <= float(row[2].split()[0]) <= 100 for row in rows] == [True, True]


def test_the_grid(run):
    header, _, best, _ = run("spark_grid.py")
    assert (header[0], best[2]) == ("Tree", "1.0000")


def test_a_tree_of_ones_own_takes_the_three_tests(run, corpus, tmp_path):
    run("shipped_tree.py")
    assert {path.name for path in (tmp_path / "work").glob("*.png")} == {
        f"paper-{name}.png" for name in ("tree", "roc", "sweeps")
    }
    _, *rows = run("three_tests.py", "--songs", corpus.parent, "--tree", tmp_path / "work" / "tree.safetensors")
    assert [(row[0], row[2].split(", ")[1]) for row in rows] == [("Ordinary voices", "8 clips"), ("Songs", "16 clips")]
    assert rows[0][3] == "0.0"


def test_adaptation(run, corpus, tmp_path):
    soundfile.write(tmp_path / "quiet.wav", [0.0] * RATE, RATE)
    _, own, other, sounds = run("adaptation.py", "--quick", "--test", tmp_path / "copy.csv", "--sounds", tmp_path)
    assert own[1].split()[0] == other[1] and sounds[1] == "0.0"
