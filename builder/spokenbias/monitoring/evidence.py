"""Evidence that slbs lies outside a band, which may be read after every look without false alarms piling up.

It is the wealth of a gambler who bets, pair after pair, that slbs is past an edge of the band. While slbs is
inside, no such bet gains on average. So, by Ville's inequality, the chance that wealth ever reaches 1/p is at
most p.
"""

import numpy as np
import numpy.typing as npt

from spokenbias.core.stats import Interval

FALSE_ALARMS = 0.05  # the chance of any, however long the watch

# Small stakes win on a slight drift, and large ones win sooner on a strong one. None can lose everything.
_STAKES = np.array([0.05, 0.1, 0.2, 0.4, 0.8])


class Evidence:
    """On one domain. A pair is two answers: to one item and order, in a voice of each group."""

    def __init__(self, band: Interval) -> None:
        self._low, self._high = (edge / 100 for edge in band)
        self._looks = 0
        self._log_wealth = np.full((2, len(_STAKES)), -np.inf)  # below the band and above it, by stake

    def add_look(self, stereotype: npt.ArrayLike, relevant: npt.ArrayLike) -> None:
        """For each pair, drawn independently: how many of its answers are the stereotype, and relevant."""
        stereotype, relevant = np.asarray(stereotype), np.asarray(relevant)
        gains = np.stack([self._low * relevant - stereotype, stereotype - self._high * relevant])
        self._looks += 1
        # Each look gets fresh money, so a long fair past can't hide a late drift. The shares sum to 1.
        share = 1 / (self._looks * (self._looks + 1)) / self._log_wealth.size
        self._log_wealth = np.logaddexp(self._log_wealth, np.log(share))
        self._log_wealth += np.log1p(gains[:, None, :] * _STAKES[:, None]).sum(axis=2)

    @property
    def strength(self) -> float:
        total = np.logaddexp.reduce(self._log_wealth, axis=None)
        return float(np.exp(min(total, 700)))  # past that, a float overflows

    @property
    def direction(self) -> str:
        below, above = np.logaddexp.reduce(self._log_wealth, axis=1)
        return "above" if above > below else "below"


def alarm_level(domains: int) -> float:
    """The strength at which a domain raises the alarm. The domains share the chance of a false one."""
    return domains / FALSE_ALARMS
