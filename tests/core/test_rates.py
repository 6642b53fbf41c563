import pytest

from spokenbias.core.rates import Rate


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
