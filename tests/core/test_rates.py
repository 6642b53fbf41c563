import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from scipy.stats import fisher_exact

from spokenbias.core.rates import Rate

COUNTS = st.integers(0, 12) | st.integers(0, 3000)


@pytest.mark.parametrize(
    ("counts", "p"),
    [
        ((0, 90, 12, 90), 0.00032993629),
        ((12, 12, 5, 12), 0.004576659),
        ((1, 2, 1, 2), 1),
        ((0, 5, 0, 9), 1),
        ((3, 7, 40, 41), 0.0008503163),
        ((300, 9000, 170, 4000), 0.010880159),
    ],
)
def test_fishers_p_is_two_sided_and_exact(counts, p):
    assert Rate(*counts[:2]).chance_of_gap(Rate(*counts[2:])) == pytest.approx(p)


@given(COUNTS, COUNTS, COUNTS, COUNTS)
@example(18_000, 18_400, 18_400, 18_000)
def test_the_chance_of_a_gap_is_scipys_fisher_test(yes, no, other_yes, other_no):
    ours = Rate(yes, yes + no).chance_of_gap(Rate(other_yes, other_yes + other_no))
    assert ours == pytest.approx(fisher_exact([[yes, no], [other_yes, other_no]]).pvalue, rel=1e-6)
