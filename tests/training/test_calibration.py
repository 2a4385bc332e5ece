import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from labelled import make_feature_table

import voxtally
from voxtally.training.calibration import balanced_log_loss


@given(st.floats(0.2, 4))
def test_the_loss_is_least_where_the_odds_are_honest(overstatement):
    rng = np.random.default_rng(0)
    honest = rng.normal(0, 2, 20_000)
    is_positive, scales = rng.random(len(honest)) < 1 / (1 + np.exp(-honest)), np.geomspace(0.1, 10, 60)
    best = scales[balanced_log_loss(scales[:, None] * honest * overstatement, is_positive).argmin()]
    assert best * overstatement == pytest.approx(1, rel=0.1)


def test_a_tree_that_learnt_noise_does_not_claim_to_be_sure(tmp_path):
    header, *rows = (path := make_feature_table(tmp_path / "t.csv", 400)).read_text().splitlines()
    labels = np.random.default_rng(0).permutation([row.rpartition(",")[2] for row in rows])
    path.write_text(
        "\n".join([header, *(f"{row.rpartition(',')[0]},{label}" for row, label in zip(rows, labels, strict=True))])
    )
    trained = voxtally.train(path, voxtally.TreeSettings("gini", 20, 100), hold_out=0.4)
    assert trained.model.calibration["female"].scale < 0.3
    assert trained.scores["validation"].calibration_error.value < 0.15


def test_without_held_out_speakers_a_note_says_that_it_is_not_calibrated(tmp_path):
    trained = voxtally.train(make_feature_table(tmp_path / "t.csv", 20), hold_out=0)
    assert any("not calibrated" in note for note in trained.notes)
