"""Whether something happens more often in one group than in another."""

from dataclasses import dataclass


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
        """Fisher's two-sided p."""
        from scipy.stats import fisher_exact  # slow to load, and only a big gap needs it

        return float(fisher_exact([[rate.count, rate.total - rate.count] for rate in (self, other)]).pvalue)
