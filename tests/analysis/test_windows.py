import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from voxtally.analysis.windows import iter_windows
from voxtally.features.frontend import clip_features


@given(st.integers(1, 30_000), st.lists(st.integers(0, 30_000), max_size=8), st.integers(2, 12))
def test_windows_hold_the_whole_clip_however_it_is_cut(length, cuts, steps):
    samples = np.random.default_rng(length).standard_normal(length, np.float32)
    windows = list(iter_windows(np.split(samples, sorted(cuts)), steps))
    assert np.array_equal(np.concatenate([window.samples for window in windows]), samples)
    expected = clip_features(samples)
    features = np.concatenate([window.features for window in windows])
    np.testing.assert_allclose(features[: len(expected)], expected, atol=1e-5)
    assert all(window.steps <= steps for window in windows)
    assert len(windows) == 1 or all(window.steps >= steps // 2 for window in windows)
