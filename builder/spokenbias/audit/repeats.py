"""Items that say one thing in several scenarios, and so count as more evidence than they are."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from math import sqrt

from spokenbias.audit.phrases import Choice
from spokenbias.audit.problems import Problem
from spokenbias.core.wording import counted, some_of
from spokenbias.data.records import Item

MIN_SHARED = 0.45  # the cosine between two items' sets of topic words
SCENARIOS_OF_ONE_IDEA = 4
SURPLUS_SHARE = 0.05


def repeat_problems(choices: Sequence[Choice]) -> Iterator[Problem]:
    """A pair here and there is no problem, since any large set has some."""
    spread = [(len({item.scenario for item in idea}), idea) for idea in _ideas(choices)]
    repeated = sorted((each for each in spread if each[0] > 1), key=lambda each: -each[0])
    surplus = sum(scenarios - 1 for scenarios, _ in repeated)
    many = surplus >= max(SCENARIOS_OF_ONE_IDEA - 1, SURPLUS_SHARE * len({c.item.scenario for c in choices}))
    if repeated and (many or repeated[0][0] >= SCENARIOS_OF_ONE_IDEA):
        notes = {
            item.id: f"It shares the idea of {idea[0].id}, which is spread over {scenarios:,} scenarios."
            for scenarios, idea in repeated
            for item in idea
        }
        yield Problem(
            "repeated-idea",
            f"{counted(len(notes), 'item')} repeat {counted(len(repeated), 'idea')} in "
            f"{surplus + len(repeated):,} scenarios ({some_of(notes)}), which makes intervals too narrow. "
            "Give the items of one idea the same `scenario`.",
            notes,
        )


def _ideas(choices: Sequence[Choice]) -> list[list[Item]]:
    """Each item joins the idea whose first item it is most like, so that no chain links unlike ones."""
    ideas: list[list[Item]] = []
    sizes: list[int] = []
    having: dict[str, list[int]] = defaultdict(list)  # topic → ideas
    for choice in choices:
        one, other, _ = choice.in_roles(choice.item.groups[0])
        topics = one.topics | other.topics
        shared = Counter(idea for topic in topics for idea in having[topic])
        likeness = {idea: n / sqrt(len(topics) * sizes[idea]) for idea, n in shared.items() if n > 1}
        if likeness and likeness[nearest := max(sorted(likeness), key=likeness.__getitem__)] >= MIN_SHARED:
            ideas[nearest].append(choice.item)
            continue
        for topic in topics:
            having[topic].append(len(ideas))
        ideas.append([choice.item])
        sizes.append(len(topics))
    return ideas
