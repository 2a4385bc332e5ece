import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

from voxtally.datasets.spellings import is_adult
from voxtally.evaluation.clips import calibration_error, clip_error, recalls, score_clips
from voxtally.evaluation.roc import auc, roc_curve

_ROWS = st.lists(st.tuples(st.booleans(), st.sampled_from([0, 0.1, 0.3, 0.5, 0.75, 1])), max_size=40).map(
    lambda rows: [(True, 0.6), (False, 0.6), *rows]
)


@given(_ROWS)
def test_roc_auc_and_error_equal_scikit_learns(rows):
    female, probability = map(np.array, zip(*rows, strict=True))
    false, true, _ = metrics.roc_curve(female, probability, drop_intermediate=False)
    np.testing.assert_allclose(roc_curve(female, probability), [false, true])
    assert auc(female, probability) == pytest.approx(metrics.roc_auc_score(female, probability))
    balanced = metrics.balanced_accuracy_score(female, probability >= 0.5)
    assert 1 - clip_error(female, probability) == pytest.approx(balanced)
    assert auc(female, probability >= 0.5) == pytest.approx(balanced)


def test_finding_no_speech_is_an_error():
    female, probability = [True, True, False, False], [0.5, None, 0.49, 0.2]
    assert recalls(female, probability) == (0.5, 1)
    assert score_clips(female, probability).confusion["female"] == {"female": 1, "male": 0, "no_speech": 1}


def test_an_absent_class_leaves_scores_undefined():
    scores = score_clips([True, True], [0.9, 0.1])
    assert (scores.clip_error, scores.auc, scores.male_recall) == (None, None, None)
    assert scores.female_recall.value == 0.5
    assert score_clips([], []).calibration_error is None


def test_calibration_error_is_the_gap_between_stated_and_observed():
    assert calibration_error([True, True, True, False], [0.75] * 4) == 0
    assert calibration_error([True, False, False, True], [1, 1, 0.25, None]) == pytest.approx(1.25 / 3)


def test_intervals_count_speakers_and_not_clips():
    rng = np.random.default_rng(0)
    female = np.arange(40) % 2 == 0
    probability = np.where(rng.random(40) < 0.8, female, ~female)
    once = score_clips(female, probability).clip_error
    repeated = score_clips(female.repeat(9), probability.repeat(9), np.arange(40).repeat(9).tolist()).clip_error
    assert once.low < once.value < once.high
    assert (repeated.low, repeated.high) == pytest.approx((once.low, once.high))


def test_adults_are_of_unknown_age_or_at_least_16():
    assert all(map(is_adult, ["", None, "16", 43.0, "20-30", "twenties"]))
    assert not any(map(is_adult, ["15", 6, "14-25", "teens", " Teens"]))
