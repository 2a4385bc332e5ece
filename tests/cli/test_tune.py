import csv
from collections import Counter

from labelled import invoke, make_feature_table

import voxtally


def test_tuning_gives_the_grid_the_sweeps_the_figures_and_the_model(tmp_path):
    table = make_feature_table(tmp_path / "t.csv")
    done = invoke("tune", table, "-o", tmp_path / "found.csv", "--figures", tmp_path / "f", "--save", tmp_path / "m")
    rows = list(csv.DictReader((tmp_path / "found.csv").read_text().splitlines()))
    assert done.exit_code == 0
    assert Counter(row["search"] for row in rows) == {
        "grid": 72,
        "impurity": 2,
        "max_depth": 6,
        "max_bins": 6,
        "best": 1,
    }
    first_best = next(row for row in rows if row["validation_auc"] == "1.0")
    assert rows[-1] == first_best | {"search": "best"}
    assert len(voxtally.load_model(tmp_path / "m").tree) == int(first_best["nodes"])
    assert sorted(path.name for path in (tmp_path / "f").iterdir()) == ["roc.png", "sweeps.png", "tree.png"]
    assert f"Best: gini, depth 3, {first_best['max_bins']} bins" in invoke("tune", table).stdout


def test_networks_are_compared_with_and_without_f0(corpus, tmp_path):
    small = ("--width", 4, "--epochs", 1, "--clip-seconds", 0.2, "--repeats", 1, "-j1")
    assert invoke("tune", corpus, "--networks", *small, "-o", tmp_path / "found.csv").exit_code == 0
    rows = list(csv.DictReader((tmp_path / "found.csv").read_text().splitlines()))
    assert [row["architecture"] for row in rows[1::2]] == ["sgru", "gru", "lstm", "cnn", "knn"]
    assert [path.name for path in tmp_path.iterdir()] == ["found.csv"]
    assert invoke("tune", corpus, "--networks", "--save", "m").exit_code == 2
