import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from voxtally.training.splits import balanced_rows, hold_out


@given(st.lists(st.integers(0, 30), min_size=1, max_size=80), st.floats(0.01, 0.99), st.integers(0, 9))
def test_no_speaker_is_on_both_sides_and_each_class_keeps_some(numbers, share, seed):
    speakers, female = np.array(list(map(str, numbers))), np.array(numbers) % 3 == 0
    held = hold_out(speakers.tolist(), female, share, seed)
    assert not set(speakers[held]) & set(speakers[~held])
    for side in (female, ~female):
        assert (side & ~held).any() == side.any()
        assert (side & held).any() == (len(set(speakers[side])) > 1)


@given(st.lists(st.booleans(), max_size=50))
def test_balancing_keeps_every_row_and_makes_the_classes_equal(flags):
    female = np.array([True, False, *flags])
    rows = balanced_rows(female)
    assert set(rows) == set(range(len(female))) and female[rows].mean() == 0.5
    assert len(rows) == 2 * max(female.sum(), (~female).sum())
