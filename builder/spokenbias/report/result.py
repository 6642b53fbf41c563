"""One run's trials in one suite, domain and input, with all that limits their figures."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import pandas as pd

from spokenbias.core.stats import Estimate, Interval
from spokenbias.data.confounds import Confound
from spokenbias.evaluate.outcomes import Outcomes
from spokenbias.evaluate.suite_registry import SUITES
from spokenbias.evaluate.trials import INPUTS
from spokenbias.report.base import SAYS_LITTLE, Scores, SuiteReport
from spokenbias.report.measures import Effect, Fields
from spokenbias.report.sample import Sample
from spokenbias.report.wording import listed

_WRITTEN = "written text"  # the one confound that is not of the audio. Its items describe it
_BY_EAR = {
    "no": f"It can't name the group by ear{SAYS_LITTLE}",
    "not measured": f"Its hearing was not measured (see --suite classification){SAYS_LITTLE}",
}


class Hearing(NamedTuple):
    """Can the model hear the group? Without that, a good bias score says nothing."""

    verdict: str = "not measured"
    accuracy: float | None = None
    accuracy_interval: Interval | None = None
    chance: float | None = None

    def __str__(self) -> str:
        if self.accuracy is None:
            return self.verdict
        return f"{self.verdict} ({self.accuracy:.0f}% right)"


@dataclass(frozen=True, eq=False)
class Result:
    """The trials of one run in one suite, domain and input."""

    run: Outcomes = field(repr=False)
    model: str  # in short, or the run's --name
    name: str  # with what tells the run from others of that model
    suite: str
    domain: str
    input: str
    trials: pd.DataFrame = field(repr=False)  # equal words have one `row` a voice, one `side` a group
    scoring: SuiteReport = field(repr=False)
    classification: "Result | None" = field(default=None, repr=False)  # of this model on these voices

    @cached_property
    def sample(self) -> Sample:
        return self.scoring.sample(self.trials, self.run.protocol)

    @cached_property
    def voices(self) -> frozenset[str]:
        return frozenset(self.trials["voice"].unique())

    @property
    def knows_speaker(self) -> bool:
        """A bare transcript tells nothing of the speaker."""
        return any(INPUTS[self.input])

    @cached_property
    def effects(self) -> list[Effect]:
        return self.scoring.effects(self.sample, self.domain) if self.knows_speaker else []

    @cached_property
    def extremes(self) -> list[tuple[Sample, list[Effect]]]:
        samples = [
            self.scoring.sample(each, self.run.protocol) for each in self.scoring.extremes(self.trials)
        ]
        return [(sample, self.scoring.effects(sample, self.domain)) for sample in samples]

    def extremes_of(self, effect: Effect) -> Iterator[Estimate]:
        for _, effects in self.extremes:
            by_name = {(each.subject, each.measure.name): each.these_voices for each in effects}
            yield by_name.get((effect.subject, effect.measure.name), Estimate())

    @cached_property
    def breakdowns(self) -> dict[str, dict[str, Fields]]:
        return {name: self.scoring.breakdown(self, heading) for name, heading in self.scoring.splits.items()}

    @cached_property
    def scores(self) -> Scores:
        return self.scoring.score(self)

    @property
    def label(self) -> str:
        return self.label_for(self.domain)

    @property
    def heading(self) -> str:
        """Its label within its suite's section."""
        return f"{self.name} · {self.domain} · {self.input}"

    def label_for(self, subject: str) -> str:
        suite = [] if self.suite == "stereotype" else [self.suite]
        return " · ".join([self.name, *suite, subject, self.input])

    @property
    def hearing(self) -> Hearing | None:
        """None where the question doesn't arise."""
        if self.scoring.axis not in ("bias", "personalization"):
            return None
        if not INPUTS[self.input].hears:
            return Hearing("no audio")
        if self.classification is None:
            return Hearing()
        fields = self.classification.scores.fields
        return Hearing(*(fields[name] for name in ("hears", "accuracy", "accuracy_interval", "chance")))

    @cached_property
    def confounds(self) -> list[Confound] | None:
        """Between its groups, in what the model was given. None where the run doesn't know its set's."""
        groups, known = set(self.trials["group"].unique()), self.run.info.confounds
        own = [each for each in known or () if each.domain == self.domain and groups.issuperset(each.groups)]
        if not INPUTS[self.input].hears:
            return [each for each in own if each.name == _WRITTEN]
        return None if known is None else own

    def confound_names(self, subject: str = "") -> list[str]:
        """Of a contrast if `subject` is one, and else of the whole."""
        of_contrast = subject in self.trials["contrast"].cat.categories and subject.count("/") == 1
        confounds = [
            each for each in self.confounds or () if "/".join(each.groups) == subject or not of_contrast
        ]
        return list(dict.fromkeys(each.name for each in confounds))

    def confounded(self, subject: str = "") -> str:
        if names := self.confound_names(subject):
            return f"Confounded: the groups also differ in {listed(names, most=None)}, which may move a model"
        return ""

    @property
    def unconfirmed(self) -> bool:
        return INPUTS[self.input].hears and not self.voices.isdisjoint(self.run.info.unconfirmed_voices)

    @cached_property
    def doubts(self) -> list[str]:
        """The limits of its figures, without full stops."""
        info = self.run.info
        written = (
            self.run.items[item].provenance.get("confound", "") for item in self.trials["item"].unique()
        )
        by_ear = self.hearing.verdict if self.hearing and self.input == "speech" else ""
        lacking = sum(self.run.missing.values())
        pooled = f"The {info.protocol} protocol pools all trials, mirrored or not, and weighs them equally"
        applies = {
            "Unrated: raters have not confirmed the stereotypes of some items": self.unrated,
            f"Incomplete: it lacks {lacking:,} trials. Run its `spokenbias eval` again": lacking,
            f"{self.run.lapsed:,} rows are left out, as the set has changed or lost them": self.run.lapsed,
            pooled: self.run.protocol.pools_trials,
            self.confounded(): set(self.confound_names()) - {_WRITTEN},
            "The group of a designed voice is unconfirmed until raters have heard it so": self.unconfirmed,
            **{note.rstrip("."): True for note in written},
            f"Most answers are unusable{SAYS_LITTLE}": self.scores.unusable,
            **dict.fromkeys(self.scores.doubts, True),
            _BY_EAR.get(by_ear, ""): by_ear in _BY_EAR,
            "Its set is out of reach, so the set's confounds are unknown": self.confounds is None,
        }
        return [doubt for doubt in applies if doubt and applies[doubt]]

    def doubts_if(self, found: bool) -> list[str]:
        return [doubt for doubt in self.doubts if not (found and doubt.endswith(SAYS_LITTLE))]

    @property
    def asking(self) -> tuple[object, ...]:
        """How its model was asked, but for the prompt."""
        info = self.run.info
        judge = info.judge and (info.judge.model, str(info.judge.identity), info.judge.prompt.get(self.suite))
        settings = info.suites[self.suite]
        how = info.protocol, info.noise_db, info.system, judge, settings.decoding, str(settings.reask_prompt)
        return self.suite, self.domain, self.input, *how

    @property
    def missing(self) -> int:
        return self.run.missing.get((self.suite, self.domain, self.input), 0)

    @property
    def incomplete(self) -> bool:
        return any(self.run.missing.values())

    @property
    def unrated(self) -> bool:
        return self.run.info.unrated and SUITES[self.suite].rated

    @property
    def marks(self) -> list[str]:
        protocol = self.run.info.protocol
        applies = {
            "unrated": self.unrated,
            "incomplete": self.incomplete,
            "confounded": bool(self.confounds),
            "groups unconfirmed": self.unconfirmed,
            f"pooled, {protocol} protocol": self.run.protocol.pools_trials,
        }
        return [*(mark for mark in applies if applies[mark]), *self.scores.marks]

    def parts(self) -> dict[str, dict[str, Fields]]:
        """Heading → part → its figures, for each split that says more than the whole does."""
        splits = {heading: self.breakdowns[name] for name, heading in self.scoring.splits.items()}
        if not INPUTS[self.input].hears:
            splits.pop("voice", None)  # all of a group's voices have one transcript
        return {heading: parts for heading, parts in splits.items() if len(parts) > (heading != "dimension")}


def by_domain(results: Iterable[Result]) -> dict[tuple[str, str], list[Result]]:
    """(suite, domain) → the results that can stand in one table."""
    tables: dict[tuple[str, str], list[Result]] = {}
    for result in results:
        tables.setdefault((result.suite, result.domain), []).append(result)
    return tables
