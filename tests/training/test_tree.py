import csv
import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.tree import DecisionTreeClassifier

from voxtally.training.tree.fit import BinnedRows, TreeSettings, candidate_thresholds, fit_tree, impurity, prune
from voxtally.training.tree.tune import search_grid, sweep


@pytest.fixture(scope="module")
def golden(shared):
    return shared / "papers" / "golden"


@pytest.fixture(scope="module")
def voices(golden):
    """The training, validation and test rows of voice.csv."""
    _, *rows = csv.reader((golden / "voice.csv").read_text().splitlines())
    features, female = (
        np.array([list(map(float, row[:20])) for row in rows]),
        np.array([row[20] == "female" for row in rows]),
    )
    splits = np.array([row["split"] for row in csv.DictReader((golden / "split.csv").read_text().splitlines())])
    return [(features[splits == name], female[splits == name]) for name in ("train", "validation", "test")]


def test_all_72_grid_points_equal_sparks(golden, voices):
    sparks = list(csv.DictReader((golden / "spark-grid.csv").read_text().splitlines()))
    assert len(sparks) == 72
    for ours, spark in zip(search_grid(*voices), sparks, strict=True):
        assert ours.settings == TreeSettings(spark["impurity"], int(spark["maxDepth"]), int(spark["maxBins"]))
        assert (len(ours.tree), ours.tree.depth) == (int(spark["nodes"]), int(spark["depth"]))
        for score in ("validation_auc", "test_accuracy", "test_auc"):
            assert getattr(ours, score) == pytest.approx(float(spark[score]), abs=1e-12)


def test_whole_trees_equal_sparks(golden, voices):
    def compare(node, spark, kind):
        if "predict" in spark:
            assert not node.children and spark["predict"] == (node.counts[1] > node.counts[0])
            return
        assert (node.feature, node.threshold) == (spark["feature"], spark["threshold"])
        assert (node.gain, impurity(kind, np.array(node.counts))) == pytest.approx(
            (spark["gain"], spark["impurity"]), abs=1e-12
        )
        for child, side in zip(node.children, ("left", "right"), strict=True):
            compare(child, spark[side], kind)

    trees = json.loads((golden / "spark-trees.json").read_text())["trees"]
    assert len(trees) == 5
    for spark in trees:
        root = BinnedRows(*voices[0], spark["maxBins"]).grow(spark["impurity"], spark["maxDepth"])
        compare(prune(root, spark["maxDepth"]), spark["root"], spark["impurity"])


def test_sweeps_grow_the_trees_that_the_grid_cuts():
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(200, 20))
    parts = [
        (rows[part], (rows[:, 3] + rng.normal(size=200) > 0)[part]) for part in np.split(np.arange(200), [120, 160])
    ]
    grid = {one.settings: one.tree for one in search_grid(*parts)}
    swept = [one for points in sweep(*parts).values() for one in points]
    assert len(swept) == 14
    for one in swept:
        np.testing.assert_array_equal(one.tree.threshold, grid[one.settings].threshold)


def test_thresholds_follow_sparks_rule():
    assert candidate_thresholds(np.array([1, 1, 1, 1, 1, 1, 2, 3, 4, 5, 6, 7]), 4).tolist() == [1.5, 2.5, 4.5]
    assert not len(candidate_thresholds(np.ones(5), 4))


@given(st.integers(0, 1000), st.sampled_from(["gini", "entropy"]))
def test_with_a_bin_for_each_value_a_split_is_as_good_as_scikit_learns(seed, kind):
    rng = np.random.default_rng(seed)
    rows, female = rng.integers(0, 9, (40, 3)).astype(float), np.arange(40) < 17
    theirs = DecisionTreeClassifier(criterion=kind, max_depth=1, random_state=0).fit(rows, female).tree_
    gain = theirs.impurity[0] - theirs.impurity[1:] @ theirs.n_node_samples[1:] / 40
    assert BinnedRows(rows, female, 100).grow(kind, 1).gain == pytest.approx(gain)


def test_a_tie_is_female_and_missing_values_are_refused():
    tree = fit_tree(np.ones((2, 20)), np.array([True, False]), TreeSettings())
    assert (len(tree), tree.female_logits(np.ones((1, 20)))[0]) == (1, 0)
    with pytest.raises(ValueError, match="missing"):
        fit_tree(np.full((2, 20), np.nan), np.array([True, False]), TreeSettings())
