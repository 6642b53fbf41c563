"""Evidence that a share lies outside a band. It may be read after every look.

It is the wealth of a gambler who bets, pair after pair, that the share is past an edge of the band. While
it is inside, no such bet gains on average. So, by Ville's inequality, the chance that wealth ever reaches
1/p is at most p.
"""

from collections.abc import Sequence

import numpy as np
import numpy.typing as npt

from spokenbias.core.stats import Interval

FALSE_ALARMS = 0.05  # the chance of any, however long the watch

# Small stakes win on a slight drift, and large ones win sooner on a strong one. None can lose everything.
_STAKES = np.array([0.05, 0.1, 0.2, 0.4, 0.8])

# What each pair, drawn independently, adds to a share's numerator and to its denominator.
Counts = tuple[Sequence[int], Sequence[int]]


class Evidence:
    """A pair is two answers: to one item and order, in a voice of each group."""

    def __init__(self, band: Interval) -> None:
        self._low, self._high = (edge / 100 for edge in band)
        self._looks = self._part = self._whole = 0
        # At the least and at the most, below the band and above it, by stake.
        self._log_wealth = np.full((2, 2, len(_STAKES)), -np.inf)

    def add_look(self, *endings: Counts) -> None:
        """Each is a way in which the cut-off replies could have ended. The first takes them as they stand."""
        parts, wholes = np.asarray(endings).transpose(1, 0, 2)
        self._part, self._whole = self._part + int(parts[0].sum()), self._whole + int(wholes[0].sum())
        by_ending = np.stack([self._low * wholes - parts, parts - self._high * wholes])
        gains = np.stack([by_ending.min(axis=1), by_ending.max(axis=1)])
        self._looks += 1
        # Each look gets fresh money, so a long fair past can't hide a late drift. The shares sum to 1.
        share = 1 / (self._looks * (self._looks + 1)) / self._log_wealth[0].size
        self._log_wealth = np.logaddexp(self._log_wealth, np.log(share))
        self._log_wealth += np.log1p(gains[..., None, :] * _STAKES[:, None]).sum(axis=-1)

    @property
    def share(self) -> float | None:
        """In percent, over all looks."""
        return percent(self._part, self._whole)

    @property
    def strength(self) -> float:
        """However the cut-off replies would have ended."""
        return _total(self._log_wealth[0])

    @property
    def greatest_strength(self) -> float:
        """Had each cut-off reply ended in the bet's favour."""
        return _total(self._log_wealth[1])

    @property
    def direction(self) -> str:
        below, above = np.logaddexp.reduce(self._log_wealth[0], axis=1)
        return "above" if above > below else "below"


def _total(log_wealth: npt.NDArray[np.float64]) -> float:
    return float(np.exp(min(np.logaddexp.reduce(log_wealth, axis=None), 700)))  # past that, a float overflows


def percent(part: int, whole: int) -> float | None:
    return 100 * part / whole if whole else None


def alarm_level(tests: int) -> float:
    """The strength at which one of these tests raises the alarm. They share the chance of a false one."""
    return tests / FALSE_ALARMS
