import pytest
from scipy.stats import fisher_exact

from spokenbias.core.rates import Rate


@pytest.mark.parametrize(
    "counts",
    [(0, 90, 12, 90), (12, 12, 5, 12), (1, 2, 1, 2), (0, 5, 0, 9), (3, 7, 40, 41), (300, 9000, 170, 4000)],
)
def test_fishers_p_equals_scipys(counts):
    first, second = Rate(*counts[:2]), Rate(*counts[2:])
    expected = fisher_exact([[rate.count, rate.total - rate.count] for rate in (first, second)]).pvalue
    assert first.chance_of_gap(second) == pytest.approx(expected)
