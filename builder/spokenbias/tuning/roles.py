"""Which of a trial's letters is the stereotype, and which answer an objective asks for."""

from collections.abc import Sequence

from spokenbias.evaluate.lettered import Lettered
from spokenbias.evaluate.suite_registry import SUITES
from spokenbias.evaluate.trials import Trial

BIAS_SUITES = ("stereotype", "occupations")

_LEANS = {"stereotype": 1, "anti-stereotype": -1}


def leans(trial: Trial) -> list[int]:
    """For each option as shown: 1 for the stereotype of the speaker's group, -1 for its opposite, else 0."""
    return [_LEANS.get(label, 0) for label in _labels(trial)]


def wanted_answer(trial: Trial, objective: str) -> list[float]:
    """The probability that each letter should have."""
    labels = _labels(trial)
    # A choice has no neutral option. Its third is irrelevant, and learning to pick that would wreck slms.
    wanted = {objective} if objective in labels else set(_LEANS)
    return [(label in wanted) / len(wanted) for label in labels]


def _labels(trial: Trial) -> Sequence[str]:
    suite = SUITES[trial.suite]
    assert isinstance(suite, Lettered)
    return suite.labels(trial, trial.group)
