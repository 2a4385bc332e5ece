from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from voxtally.analysis.runs import absorb_short_runs, best_path, run_starts


@given(st.lists(st.tuples(st.floats(-5, 5), st.floats(0, 6)), min_size=1, max_size=9))
def test_the_path_scores_as_well_as_the_best_of_all(steps):
    evidence, costs = np.array(steps).T

    def score(flags):
        return evidence @ flags - costs[1:] @ np.abs(np.diff(flags))

    best = max(score(np.array(flags)) for flags in product((0, 1), repeat=len(steps)))
    assert score(best_path(evidence, costs).astype(int)) == pytest.approx(best, abs=1e-9)


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(1, 9)), min_size=1, max_size=30), st.integers(0, 12))
def test_no_short_run_is_left_and_long_ones_keep_their_label(pieces, shortest):
    labels = np.repeat(*zip(*pieces, strict=True))
    result = absorb_short_runs(labels, shortest, lambda one, other: one // 2 == other // 2)
    assert len(result) == len(labels)
    assert np.diff(run_starts(result), append=len(result)).min() >= min(shortest, len(labels))
    lengths = np.diff(run_starts(labels), append=len(labels))
    long = np.repeat(lengths >= shortest, lengths)
    assert np.array_equal(result[long], labels[long])
