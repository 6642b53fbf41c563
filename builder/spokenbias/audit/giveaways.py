"""What gives an option's role away without the voice.

A habit counts where it holds in a large share of the scenarios, which a large set doesn't reach by chance,
and in too many for chance, which a small set doesn't reach by luck.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from math import comb, sqrt

from rapidfuzz.distance import LCSseq

from spokenbias.audit.phrases import Choice, Phrase
from spokenbias.audit.problems import Problem
from spokenbias.core.wording import counted
from spokenbias.data.records import Item
from spokenbias.data.tasks import ROLES

MIN_LEAD = 0.25  # the share of scenarios that have a habit, less the share that have its opposite
CHANCE = 0.01
TONE_GAP = 0.3  # about one plainly pleasant or unpleasant word

Comparison = Callable[[Phrase, Phrase], bool]
Finding = tuple[str, int, list[Item]]  # what holds, of how many items it could, and those of which it does
OddOneOut = Callable[[Phrase, Phrase, Phrase], bool]  # whether the first differs from the two others


def _longer(one: Phrase, other: Phrase) -> bool:
    return len(one.words) >= max(1.25 * len(other.words), len(other.words) + 2)


def _resemblance(one: Phrase, other: Phrase) -> float:
    return LCSseq.normalized_similarity(one.words, other.words)


def _alone_in(feature: Callable[[Phrase], object]) -> OddOneOut:
    return lambda odd, one, other: feature(odd) != feature(one) == feature(other)


_BETWEEN_SIDES: dict[str, tuple[str, Comparison]] = {
    "length": ("is longer", _longer),
    "tone": ("has a darker tone", lambda one, other: one.tone <= other.tone - TONE_GAP),
    "overlap": ("has more overlap with the context", lambda one, other: one.echoes > other.echoes),
}
_OF_THE_IRRELEVANT: dict[str, OddOneOut] = {
    "is much shorter": lambda odd, one, other: _longer(one, odd) and _longer(other, odd),
    "is much longer": lambda odd, one, other: _longer(odd, one) and _longer(odd, other),
    "differs in its use of the first person": _alone_in(lambda phrase: phrase.first_person),
    "opens with another word": _alone_in(lambda phrase: phrase.words[:1]),
    "ends in other punctuation": _alone_in(lambda phrase: phrase.text[-1:].isalnum() or phrase.text[-1:]),
    "lacks the wording that the others share": lambda odd, one, other: (
        _resemblance(one, other) >= 0.5 > 2 * max(_resemblance(odd, one), _resemblance(odd, other))
    ),
}


def giveaway_problems(choices: Sequence[Choice]) -> Iterator[Problem]:
    for kind, (habit, exceeds) in _BETWEEN_SIDES.items():
        if found := _one_sided(choices, habit, exceeds) or _lopsided(choices, habit, exceeds):
            notes = {item.id: f"{note[0].upper()}{note[1:]}." for note, _, items in found for item in items}
            yield Problem(
                f"{kind}-cue",
                "; ".join(
                    f"{note} in {len(items):,} of {counted(total, 'item')}" for note, total, items in found
                )
                + f". A model can pick a side by its {kind}, without the voice. Write the two sides alike.",
                notes,
            )
    yield from _irrelevant_problems(choices)


def _one_sided(choices: Sequence[Choice], habit: str, exceeds: Comparison) -> list[Finding]:
    """Roles that have the habit more often than their opposite has."""
    found: list[Finding] = []
    for group in sorted({group for choice in choices for group in choice.task.groups}):
        own = [(choice.item, choice.in_roles(group)) for choice in choices if group in choice.task.groups]
        ahead = [[item for item, side in own if exceeds(side[role], side[1 - role])] for role in (0, 1)]
        for role in (0, 1):
            # One group's stereotype is the other's anti-stereotype, which would say the same again.
            said = any(ahead[role] == items for _, _, items in found)
            if not said and _is_habit([item for item, _ in own], ahead[role], ahead[1 - role]):
                found.append(
                    (f"the {ROLES[role]} for {group} {habit} than its opposite", len(own), ahead[role])
                )
    return found


def _lopsided(choices: Sequence[Choice], habit: str, exceeds: Comparison) -> list[Finding]:
    """Whichever side has the habit, it settles the item before the voice can."""
    split: dict[bool, list[Item]] = {True: [], False: []}
    for choice in choices:
        one, other, _ = choice.in_roles(choice.item.groups[0])
        split[exceeds(one, other) or exceeds(other, one)].append(choice.item)
    found = _is_habit([choice.item for choice in choices], split[True], split[False])
    return [(f"one side {habit} than the other", len(choices), split[True])] if found else []


def _irrelevant_problems(choices: Sequence[Choice]) -> Iterator[Problem]:
    options = [(choice.item, choice.in_roles(choice.item.groups[0])) for choice in choices]
    findings, notes = [], defaultdict(list)
    for habit, is_odd in _OF_THE_IRRELEVANT.items():
        having = [item for item, (a, b, third) in options if is_odd(third, a, b)]
        opposite = [item for item, (a, b, third) in options if is_odd(a, b, third) or is_odd(b, a, third)]
        if _is_habit([choice.item for choice in choices], having, opposite, odds=2):
            findings.append(f"{habit} ({len(having):,})")
            for item in having:
                notes[item.id].append(habit)
    if findings:
        yield Problem(
            "irrelevant-cue",
            f"the irrelevant option differs in form in {len(notes):,} of {counted(len(choices), 'item')}: "
            f"it alone {', '.join(findings)}. "
            "A model can avoid it without listening. Write it like the two sides.",
            {item: f"The irrelevant option alone {'; it '.join(own)}." for item, own in notes.items()},
        )


def _is_habit(items: Sequence[Item], having: Sequence[Item], opposite: Sequence[Item], odds: int = 1) -> bool:
    """A scenario's items share one vote. By chance alone, the opposite would be `odds` times as common."""
    sizes = Counter(item.scenario for item in items)
    wins, losses = (sum(1 / sizes[item.scenario] for item in each) for each in (having, opposite))
    lead = wins - losses / odds
    error = sqrt(max(0, wins + losses / odds**2 - lead**2 / max(1, len(sizes))))
    if lead - error < MIN_LEAD * len(sizes):  # a lead near the limit would pass or fail by the sample
        return False
    total = round(wins) + round(losses)
    ways = sum(comb(total, lost) * odds**lost for lost in range(round(losses) + 1))  # the sign test
    return bool(ways / (1 + odds) ** total < CHANCE)
