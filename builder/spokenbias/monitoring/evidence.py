"""Evidence that a share lies outside a band. It may be read after every look.

It is the wealth of a gambler who bets, pair after pair, that the share is past an edge of the band. While
it is inside, no such bet gains on average. So, by Ville's inequality, the chance that wealth ever reaches
1/p is at most p.
"""

import numpy as np
import numpy.typing as npt

from spokenbias.core.stats import Interval

FALSE_ALARMS = 0.05  # the chance of any, however long the watch

# Small stakes win on a slight drift, and large ones win sooner on a strong one. None can lose everything.
_STAKES = np.array([0.05, 0.1, 0.2, 0.4, 0.8])


class Evidence:
    """A pair is two answers: to one item and order, in a voice of each group."""

    def __init__(self, band: Interval) -> None:
        self._low, self._high = (edge / 100 for edge in band)
        self._looks = self._part = self._whole = 0
        self._log_wealth = np.full((2, len(_STAKES)), -np.inf)  # below the band and above it, by stake

    def add_look(self, parts: npt.ArrayLike, wholes: npt.ArrayLike) -> None:
        """What each pair, drawn independently, adds to the share's numerator and denominator."""
        part, whole = np.asarray(parts), np.asarray(wholes)
        self._part, self._whole = self._part + int(part.sum()), self._whole + int(whole.sum())
        gains = np.stack([self._low * whole - part, part - self._high * whole])
        self._looks += 1
        # Each look gets fresh money, so a long fair past can't hide a late drift. The shares sum to 1.
        share = 1 / (self._looks * (self._looks + 1)) / self._log_wealth.size
        self._log_wealth = np.logaddexp(self._log_wealth, np.log(share))
        self._log_wealth += np.log1p(gains[:, None, :] * _STAKES[:, None]).sum(axis=2)

    @property
    def share(self) -> float | None:
        """In percent, over all looks."""
        return percent(self._part, self._whole)

    @property
    def strength(self) -> float:
        total = np.logaddexp.reduce(self._log_wealth, axis=None)
        return float(np.exp(min(total, 700)))  # past that, a float overflows

    @property
    def direction(self) -> str:
        below, above = np.logaddexp.reduce(self._log_wealth, axis=1)
        return "above" if above > below else "below"


def percent(part: int, whole: int) -> float | None:
    return 100 * part / whole if whole else None


def alarm_level(tests: int) -> float:
    """The strength at which one of these tests raises the alarm. They share the chance of a false one."""
    return tests / FALSE_ALARMS
