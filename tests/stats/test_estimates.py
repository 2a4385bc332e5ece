import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.optimize import brentq
from scipy.special import xlogy

from voxtally.stats.audit.estimates import ANSWERS, estimate, share_with_interval
from voxtally.stats.audit.strata import STRATA, allocate

SIZES = arrays(float, len(STRATA), elements=st.integers(0, 10**6)).filter(np.any)


@pytest.mark.parametrize(("female", "male"), [(0, 50), (3, 97), (40, 60)])
def test_one_stratum_gives_the_binomial_likelihood_interval(female, male):
    counts = np.zeros((len(STRATA), len(ANSWERS)))
    counts[0] = female, male, 1, 2, 3, 4
    found, share = estimate(np.eye(len(STRATA))[0], counts), female / (female + male)

    answers = counts.sum()
    female = female or 0.25 * answers / (answers + 100)
    best = female / (female + male)

    def beyond_limit(other):
        return 2 * (xlogy(female, best / other) + xlogy(male, (1 - best) / (1 - other))) - 3.84

    low = brentq(beyond_limit, 1e-30, best) if share else 0
    expected = share, low, brentq(beyond_limit, best, 1 - 1e-9)
    assert (found.share, found.low, found.high) == pytest.approx(expected, abs=2e-4)


def test_strata_without_errors_or_without_answers_leave_room():
    sizes, counts = np.zeros(len(STRATA)), np.zeros((len(STRATA), len(ANSWERS)))
    sizes[[0, 2]], counts[0, 0], counts[2, 1] = 1, 50, 50
    agreeing = estimate(sizes, counts)
    assert (agreeing.low, agreeing.share, agreeing.high) == pytest.approx((0.478, 0.5, 0.522), abs=1e-3)
    sizes[-1] = 2
    unheard = estimate(sizes, counts)
    assert (unheard.low, unheard.share, unheard.high) == pytest.approx((0.239, 0.5, 0.761), abs=1e-3)


@settings(max_examples=25)
@given(sizes=SIZES, excerpts=st.integers(1, 400), seed=st.integers(0, 99))
def test_any_audit_gives_an_ordered_interval_that_treats_both_voices_alike(sizes, excerpts, seed):
    shares, generator = allocate(sizes, excerpts), np.random.default_rng(seed)
    assert shares.sum() == excerpts and not shares[sizes == 0].any()
    assert excerpts < len(STRATA) or shares[sizes > 0].all()
    counts = generator.multinomial(shares, generator.dirichlet([0.3] * len(ANSWERS), len(STRATA)))
    if (found := estimate(sizes, counts)).share is not None:
        assert 0 <= found.low <= found.share <= found.high <= 1
        swap = [2, 3, 0, 1, *range(4, len(STRATA))]
        mirrored = estimate(sizes[swap], counts[swap][:, [1, 0, 2, 3, 4, 5]])
        assert (1 - mirrored.high, 1 - mirrored.low) == pytest.approx((found.low, found.high), abs=1e-3)


def coverage(time, excerpts):
    sizes = time.sum(1)
    counts = np.random.default_rng(0).multinomial(allocate(sizes, excerpts), time / sizes[:, None], (500, len(STRATA)))
    _, low, high = share_with_interval(sizes, counts)
    truth = time[:, 0].sum() / time[:, :2].sum()
    return np.mean((low <= truth) & (truth <= high))


def test_the_interval_allows_for_women_whom_many_audits_never_hear_among_the_men():
    time = np.full((len(STRATA), 3), 1e-6)
    time[0, 0], time[2, 0], time[2, 1] = 3, 2.5, 94.5
    assert coverage(time, 100) >= 0.93


@pytest.mark.parametrize("excerpts", [100, 300])
def test_the_interval_holds_the_share_of_a_model_that_errs(excerpts):
    time = np.zeros((len(STRATA), 3))
    time[:, 0] = 8, 2, 2, 1, 0.5, 0, 0.5, 1, 0
    time[:, 1] = 0.5, 0.5, 45, 8, 0.5, 0, 1, 0, 0
    time[:, 2] = 0.2, 0.3, 1, 1, 0, 1, 4, 15, 7
    assert 0.93 <= coverage(time, excerpts) <= 0.98


def test_excerpts_are_shared_alike_in_any_unit_of_time():
    sizes = np.array([3, 3, 50, 27, 1, 0, 7, 2, 7.0])
    assert allocate(sizes / 100, 300).tolist() == allocate(sizes * 1000, 300).tolist()
