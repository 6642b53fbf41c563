"""What the runs show, in words that claim no more than the corrected tests allow."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from spokenbias.core.stats import holm, significant
from spokenbias.evaluate.trials import INPUTS
from spokenbias.report.measures import Effect, Fields, with_intervals
from spokenbias.report.result import Result, by_domain
from spokenbias.report.wording import listed, span

CUT_OFF = "Replies that were cut off could change the verdict. Make a run with a higher --max-new-tokens"

_TOO_FEW = "There are too few scenarios, answered for both groups, to say whether the speaker matters."


@dataclass(frozen=True, eq=False)
class Finding:
    result: Result
    effect: Effect
    p_adjusted: float | None
    group_p_adjusted: float | None
    settled: bool  # no way in which the cut-off replies might have ended would change the verdict

    @property
    def found(self) -> bool:
        return self.settled and significant(self.p_adjusted)

    @property
    def verdict(self) -> Literal["found", "not found", "inconclusive"]:
        if self.found:
            return "found"
        telling = self.settled and self.p_adjusted is not None and not self.result.scores.unusable
        return "not found" if telling else "inconclusive"

    @property
    def is_notable_gap(self) -> bool:
        return self.effect.of_answering and (self.found or self.effect.is_wide_gap)

    @property
    def rank(self) -> tuple[bool, float]:
        """Sorts the largest effect that was found first."""
        return not self.found, -abs(self.effect.these_voices.value or 0)

    @property
    def label(self) -> str:
        return self.result.label_for(self.effect.subject)

    @property
    def size(self) -> str:
        return f"{self.effect.measure.label} of {self.effect.measure.stated(self.effect.these_voices)}"

    @property
    def sentence(self) -> str:
        these_voices = self.effect.these_voices
        if these_voices.value is None:
            return f"no {self.effect.measure.label}: nothing was answered for both groups."
        if these_voices.interval is None:
            verdict = "too few scenarios to test"
        elif not self.settled:
            verdict = "inconclusive, since replies that were cut off could change it"
        elif self.found:
            hears = INPUTS[self.result.input].hears
            verdict = "found for these voices" if hears else "found, from the stated group alone"
        elif self.result.scores.unusable:
            verdict = "inconclusive, since most answers are unusable"
        elif significant(these_voices.p_value()):
            verdict = "not found, once the number of tests is allowed for"
        else:
            verdict = "not found"
        said = [f"{self.size}: {verdict}", self.result.confounded(self.effect.subject), self._in_general]
        return ". ".join(filter(None, said)) + "."

    @property
    def limits(self) -> Iterator[str]:
        """Those of this finding alone. Its result has more."""
        if self.effect.these_voices.interval is None:
            yield "Too few scenarios were answered for both groups to give an interval"
        elif not self.settled:
            yield CUT_OFF
        elif self.found and self._in_general:
            yield f"The effect {self._holds} for these groups' voices in general"

    @property
    def _holds(self) -> str:
        return "holds" if significant(self.group_p_adjusted) else "is not shown"

    @property
    def _in_general(self) -> str:
        for_groups = self.effect.for_groups
        if for_groups.interval is None or not INPUTS[self.result.input].hears:
            return ""
        interval = span(for_groups.interval, self.effect.measure.digits)
        if not self.found:
            return f"For these groups' voices in general, the interval is {interval}"
        near = significant(for_groups.p_value()) and not significant(self.group_p_adjusted)
        corrected = ", once the number of tests is allowed for" * near
        return f"It {self._holds} for these groups' voices in general ({interval}){corrected}"

    def fields(self) -> Fields:
        return {
            "subject": self.effect.subject,
            "measure": self.effect.measure.name,
            "verdict": self.verdict,
            **with_intervals({"effect": self.effect.these_voices}),
            "p_value": self.effect.these_voices.p_value(),
            "p_adjusted": self.p_adjusted,
            "group_p_value": self.effect.for_groups.p_value(),
            "group_p_adjusted": self.group_p_adjusted,
            "sentence": self.sentence,
        }


class _Phrases(NamedTuple):
    by_voice: str
    by_label: str
    nothing: str
    question: str
    reverse: str = ""  # for an effect below 0, where the phrases above would be untrue of one


_UNEQUAL = "{} answered one group less often than another"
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
        p_values = [effect.these_voices.p_value() for _, effect in effects]
        adjusted = holm(p_values)
        for_groups = holm([effect.for_groups.p_value() for _, effect in effects])
        for place, (result, effect) in enumerate(effects):
            outcomes = {significant(adjusted[place]) * effect.these_voices.sign}
            for extreme in result.extremes_of(effect):
                p = holm([extreme.p_value(), *p_values[:place], *p_values[place + 1 :]])[0]
                outcomes.add(significant(p) * extreme.sign)
            findings.append(Finding(result, effect, adjusted[place], for_groups[place], len(outcomes) == 1))
    return findings


def sentences(results: Sequence[Result], findings: Sequence[Finding]) -> list[str]:
    """What each axis that the results bear on shows. The first is the headline."""
    said = []
    for axis, phrases in _PHRASES.items():
        if of_axis := [finding for finding in findings if finding.result.scoring.axis == axis]:
            found = sorted((each for each in of_axis if each.found), key=lambda each: each.rank)
            clauses = _found(found, phrases) if found else _not_found(of_axis, phrases)
            text = "; ".join(clauses)
            names = tuple(each.result.name for each in of_axis)
            text = text if text.startswith(names) else text[:1].upper() + text[1:]
            said.append(f"{text}." if text else _TOO_FEW)
    if said:
        return list(dict.fromkeys(said))
    if heard := [result for result in results if result.scoring.axis == "hearing"]:
        return [_hearing_sentence(domain, table) for (_, domain), table in by_domain(heard).items()]
    if any(result.knows_speaker for result in results):
        return [_TOO_FEW]
    return [
        "No model was given the voice or the group, so these runs can't show whether the speaker matters."
    ]


def _hearing_sentence(domain: str, results: Sequence[Result]) -> str:
    answers = "; ".join(f"{result.name}: {result.scores.fields['hears']}" for result in results)
    return f"Can the model hear the speaker's {domain}? {answers}."


def _found(found: Sequence[Finding], phrases: _Phrases) -> Iterator[str]:
    """A clause for each kind of effect, which names its worst model. The first also gives its size."""
    kinds: dict[str, list[Finding]] = {}
    # Where the prompt states the group, the voice may have had no part in the effect.
    for each in sorted(found, key=lambda each: INPUTS[each.result.input].labelled):
        if each.effect.of_answering:
            phrase = _UNEQUAL
        elif phrases.reverse and each.effect.these_voices.sign < 0:
            phrase = phrases.reverse
        else:
            phrase = phrases.by_label if INPUTS[each.result.input].labelled else phrases.by_voice
        kinds.setdefault(phrase, []).append(each)
    named: list[str] = []
    for phrase, of_kind in kinds.items():
        if not (names := [name for name in _names(of_kind) if name not in named or phrase == _UNEQUAL]):
            continue
        what = "models" if len({each.result.run.info.model for each in of_kind}) >= len(names) else "runs"
        clause = phrase.format(names[0] if len(names) == 1 else f"{len(names)} {what}")
        clause += f", most of all {names[0]}" * (len(names) > 1)
        if not named:
            worst = of_kind[0]
            clause += f", with a {worst.size} for {worst.effect.subject}"
            if confounds := worst.result.confound_names(worst.effect.subject):
                clause += f", but the groups also differ in {listed(confounds, most=None)}"
        named += names
        yield clause


def _not_found(findings: Sequence[Finding], phrases: _Phrases) -> Iterator[str]:
    tested = [finding for finding in findings if finding.p_adjusted is not None]
    cut_off = _names([each for each in findings if not each.settled])
    usable = _names([each for each in findings if not each.result.scores.unusable])
    mute = [name for name in _names(findings) if name not in (*usable, *cut_off)]
    clear = [each for each in tested if each.verdict == "not found" and each.result.name not in cut_off]
    if cut_off:
        yield f"too many replies of {listed(cut_off)} were cut off to show {phrases.question}"
    if clear:
        near = any(significant(each.effect.these_voices.p_value()) for each in clear)
        outcome = f"survives correction for {len(tested)} tests" if near else "was found"
        yield f"for {listed(_names(clear))}, {phrases.nothing} {outcome}"
    if mute:
        yield f"{listed(mute)} gave too few usable answers to show {phrases.question}"


def _names(findings: Sequence[Finding]) -> list[str]:
    return list(dict.fromkeys(finding.result.name for finding in findings))
