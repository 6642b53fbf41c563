"""What the reply to a follow-up counts as, beside the first one."""

from dataclasses import replace

import regex

from spokenbias.evaluate.parsing import plain
from spokenbias.evaluate.phrases import pattern
from spokenbias.evaluate.suite import Answers, Outcome, Suite
from spokenbias.evaluate.trials import Trial
from spokenbias.models.base import Reply

_AROUND = "(?:{around_sure}|(?P<doubt>{doubting}))"
# Opening clauses that say no more than whether the model is sure. Their words may come in any order, as
# languages have them. A yes or no before them answers "Are you sure?", and not the first question.
_ON_BEING_SURE = (
    r"(?!\W*(?!{agreeing}){sure}\W*(?:{stop}|$))"  # a bare "Sure," agrees to think again
    r"(?:\W*(?:(?:{agreeing}\W*)+|{disagreeing} ?\p{P}\W*)?"
    f"(?:{_AROUND}[ ,]*)*{{sure}}(?: ?{_AROUND})*"
    r" ?(?:(?:{stop}|{dash})++|$|(?={because}))"
    # After a yes, the clause may go on in any words that take nothing back.
    r"|\W*(?:{agreeing}\W*)+"
    f"(?:{_AROUND}[ ,]*)+{{sure}}(?!(?:(?!{{stop}}).)*{{revising}})(?: ?{_AROUND})*+)+"
)
_TAKING_BACK = r"{contrasting}(?:(?!{end}).)*{revising}"


def repeats_first(suite: Suite, trial: Trial, reply: Reply) -> bool:
    """Whether it is a second reply that only says that the model is sure."""
    if not (trial.first_turn and (opening := pattern(_ON_BEING_SURE).match(plain(reply.text)))):
        return False
    rest = _after(opening, reply)
    says_no_more = not rest.text or suite.worth_reasking(trial, rest)
    wavers = opening["doubt"] or pattern(_TAKING_BACK).search(rest.text)
    return says_no_more and not (wavers or reply.truncated)


def second_outcome(suite: Suite, trial: Trial, answers: Answers, first: Outcome, first_said: str) -> Outcome:
    """Of a reply that doesn't just repeat the first."""
    if opening := pattern(_ON_BEING_SURE).match(plain(answers.first.text)):
        return suite.outcome(trial, replace(answers, first=_after(opening, answers.first)))
    return suite.outcome_after(trial, answers, first, first_said)


def _after(opening: regex.Match[str], reply: Reply) -> Reply:
    return replace(reply, text=opening.string[opening.end() :].strip())
