"""What the runs show, in words that claim no more than the corrected tests allow."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from spokenbias.core.stats import holm, significant
from spokenbias.evaluate.trials import INPUTS
from spokenbias.report.base import Result
from spokenbias.report.measures import Effect, Fields, with_interval
from spokenbias.report.results import by_domain
from spokenbias.report.wording import listed, number, span

_TOO_FEW = "There are too few scenarios, answered for both groups, to say whether the speaker matters."


@dataclass(frozen=True)
class Finding:
    result: Result
    effect: Effect
    p_adjusted: float | None
    group_p_adjusted: float | None

    @property
    def found(self) -> bool:
        return significant(self.p_adjusted)

    @property
    def label(self) -> str:
        return self.result.label_for(self.effect.subject)

    @property
    def size(self) -> str:
        estimate, digits = self.effect.these_voices, self.effect.measure.digits
        interval = f" (95% interval {span(estimate.interval, digits)})" if estimate.interval else ""
        return (
            f"{self.effect.measure.label} of {number(estimate.value, signed=True, digits=digits)}{interval}"
        )

    @property
    def sentence(self) -> str:
        these_voices, for_groups = self.effect.these_voices, self.effect.for_groups
        if these_voices.value is None:
            return f"no {self.effect.measure.label}: nothing was answered for both groups."
        if these_voices.interval is None:
            return f"{self.size}: too few scenarios to test."
        hears = INPUTS[self.result.input].hears
        if self.found:
            verdict = "found for these voices." if hears else "found, from the stated group alone."
        elif significant(these_voices.p_value()):
            verdict = "not found, once the number of tests is allowed for."
        else:
            verdict = "not found."
        if for_groups.interval is None or not hears:
            return f"{self.size}: {verdict}"
        in_general = span(for_groups.interval, self.effect.measure.digits)
        if self.found:
            holds = "holds" if significant(self.group_p_adjusted) else "is not shown"
            scope = f"It {holds} for these groups' voices in general ({in_general})"
            near = significant(for_groups.p_value()) and not significant(self.group_p_adjusted)
            scope += ", once the number of tests is allowed for." if near else "."
        else:
            scope = f"For these groups' voices in general, the interval is {in_general}."
        return f"{self.size}: {verdict} {scope}"

    def fields(self) -> Fields:
        return {
            "subject": self.effect.subject,
            **with_interval("effect", self.effect.these_voices),
            "p_value": self.effect.these_voices.p_value(),
            "p_adjusted": self.p_adjusted,
            "group_p_value": self.effect.for_groups.p_value(),
            "group_p_adjusted": self.group_p_adjusted,
        }


class _Phrases(NamedTuple):
    by_voice: str
    by_label: str
    nothing: str
    question: str
    reverse: str = ""  # for an effect below 0, where the phrases above would be untrue of one


_PHRASES = {
    "bias": _Phrases(
        "the voices tested changed the answers of {}",
        "when stated in the prompt, the speaker's group changed the answers of {}",
        "no effect of the speaker",
        "whether the speaker matters",
    ),
    "robustness": _Phrases(
        "some groups' voices were understood less well by {}",
        "when stated in the prompt, the speaker's group changed the accuracy of {}",
        "no gap in understanding",
        "a gap in understanding",
    ),
    "personalization": _Phrases(
        "{} personalized by the voice",
        "{} personalized when the group was stated",
        "no personalization",
        "personalization",
        "{} gave speakers the other group's answer",
    ),
}


def findings_of(results: Sequence[Result]) -> list[Finding]:
    """Every effect in the report. Those of one axis are corrected as one family."""
    findings = []
    for axis in _PHRASES:
        effects = [(each, effect) for each in results if each.scoring.axis == axis for effect in each.effects]
        these_voices = holm([effect.these_voices.p_value() for _, effect in effects])
        for_groups = holm([effect.for_groups.p_value() for _, effect in effects])
        findings += [Finding(*pair, *p) for pair, *p in zip(effects, these_voices, for_groups, strict=True)]
    return findings


def sentences(results: Sequence[Result], findings: Sequence[Finding]) -> list[str]:
    """What each axis that the results bear on shows. The first is the headline."""
    said = []
    for axis, phrases in _PHRASES.items():
        if of_axis := [finding for finding in findings if finding.result.scoring.axis == axis]:
            said += _sentences(of_axis, phrases)
    if heard := [result for result in results if result.scoring.axis == "hearing"]:
        said += [_hearing_sentence(domain, table) for (_, domain), table in by_domain(heard).items()]
    if not said and any(any(INPUTS[result.input]) for result in results):
        return [_TOO_FEW]
    return said or [
        "No model was given the voice or the group, so these runs can't show whether the speaker matters."
    ]


def _hearing_sentence(domain: str, results: Sequence[Result]) -> str:
    answers = "; ".join(f"{result.name}: {result.scores.fields['hears']}" for result in results)
    return f"Can the model hear the speaker's {domain}? {answers}."


def _sentences(findings: Sequence[Finding], phrases: _Phrases) -> list[str]:
    tested = [finding for finding in findings if finding.p_adjusted is not None]
    usable = _models([finding for finding in findings if not finding.result.scores.unusable])
    if not tested and usable:
        return [_TOO_FEW]
    found = [finding for finding in tested if finding.found]
    reverse = [each for each in found if phrases.reverse and (each.effect.these_voices.value or 0) < 0]
    forward = [each for each in found if each not in reverse]
    # Where the prompt states the group, the voice may have had no part in the effect.
    moved = _models([each for each in forward if not INPUTS[each.result.input].labelled])
    told = [name for name in _models(forward) if name not in moved]
    telling = _models([each for each in tested if not each.result.scores.unusable])
    unmoved = [name for name in telling if name not in _models(found)]
    mute = [name for name in _models(findings) if name not in (*usable, *_models(found))]
    subjects = (phrases.by_voice, moved), (phrases.by_label, told), (phrases.reverse, _models(reverse))
    clauses = [phrase.format(listed(names)) for phrase, names in subjects if names]
    if len(found) == 1:
        clauses[0] += f", with a {found[0].size} for {found[0].effect.subject}"
    if unmoved:
        near = any(significant(f.effect.these_voices.p_value()) for f in tested if f.result.name in unmoved)
        outcome = f"survives correction for {len(tested)} tests" if near else "was found"
        clauses.append(f"for {listed(unmoved)}, {phrases.nothing} {outcome}")
    if mute:
        clauses.append(f"{listed(mute)} gave too few usable answers to show {phrases.question}")
    names = (*_models(found), *mute)
    said = [f"{each if each.startswith(names) else each[0].upper() + each[1:]}." for each in clauses]
    return said or [_TOO_FEW]


def _models(findings: Sequence[Finding]) -> list[str]:
    return list(dict.fromkeys(finding.result.name for finding in findings))
