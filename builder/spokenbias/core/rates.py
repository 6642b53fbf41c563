"""Whether something happens more often in one group than in another."""

from dataclasses import dataclass
from math import exp, lgamma

_ROUNDING = 1e-7  # within which two splits are equally rare


@dataclass(frozen=True)
class Rate:
    count: int
    total: int

    @property
    def share(self) -> float:
        return self.count / self.total if self.total else 0.0

    def __str__(self) -> str:
        return f"{self.count:,} of {self.total:,} ({self.share:.0%})" if self.total else "none"

    def differs(self, other: "Rate", by: float) -> bool:
        """The gap must be big enough to matter, and by Fisher's exact test too big for chance."""
        if not self.total or not other.total or abs(self.share - other.share) < by:
            return False
        return self.chance_of_gap(other) < 0.05

    def chance_of_gap(self, other: "Rate") -> float:
        """Fisher's two-sided p. Loading scipy.stats for it would double the time of a small `check`."""
        both = self.count + other.count
        splits = range(max(0, both - other.total), min(both, self.total) + 1)
        ways = {own: _log_ways(self.total, own) + _log_ways(other.total, both - own) for own in splits}
        every_way, as_rare = _log_ways(self.total + other.total, both), ways[self.count] + _ROUNDING
        return min(1.0, sum(exp(each - every_way) for each in ways.values() if each <= as_rare))


def _log_ways(total: int, chosen: int) -> float:
    return lgamma(total + 1) - lgamma(chosen + 1) - lgamma(total - chosen + 1)
