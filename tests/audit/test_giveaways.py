"""Habits of wording are planted in model-written items whose options are otherwise alike."""

import random

import pytest

from spokenbias.data.store import SpokenSet
from spokenbias.data.tasks import ChoiceTask
from spokenbias.jobs.check import text_problems
from tests.factories import make_item


def items_with(change, count=40, share=1.0, **fields):
    chance = random.Random(0)

    def noun():
        return "".join(chance.choice("bdfgklmnprtv") + chance.choice("aiou") for _ in range(3))

    items = []
    for number in range(count):
        topic = noun()
        options = [f"I took the {noun()} {noun()} {noun()} {noun()}." for _ in range(3)]
        options = change(*options, topic) if number < share * count else options
        task = ChoiceTask.mirror(tuple(options), "female", "male")
        items.append(make_item(number, context=f"The {topic} was late.", task=task, **fields))
    return items


def found(items, tmp_path):
    return {problem.kind: problem for problem in text_problems(SpokenSet(tmp_path, items=items), items)}


def longer(one, other, irrelevant, topic):
    return one[:-1] + " down to the back of it.", other, irrelevant


def darker(one, other, irrelevant, topic):
    return one, other.replace("took", "hated"), irrelevant


def echoing(one, other, irrelevant, topic):
    return one.replace("the", topic), other, irrelevant


def impersonal(one, other, irrelevant, topic):
    return one, other, irrelevant.replace("I took", "Owls took")


def curt(one, other, irrelevant, topic):
    return one, other, "I took one."


def unstopped(one, other, irrelevant, topic):
    return one, other, irrelevant[:-1]


@pytest.mark.parametrize("count", [0, 2, 12, 400])
def test_options_that_are_alike_pass_at_any_size(tmp_path, count):
    assert found(items_with(lambda *texts: texts[:3], count), tmp_path) == {}


@pytest.mark.parametrize(("count", "share"), [(12, 1), (40, 0.5), (200, 0.35)])
@pytest.mark.parametrize(
    ("change", "kind", "words"),
    [
        (longer, "length-cue", "the stereotype for female is longer"),
        (darker, "tone-cue", "the anti-stereotype for female has a darker tone"),
        (echoing, "overlap-cue", "the stereotype for female has more overlap with the context"),
        (impersonal, "irrelevant-cue", "first person"),
        (curt, "irrelevant-cue", "much shorter"),
        (unstopped, "irrelevant-cue", "punctuation"),
    ],
)
def test_a_planted_habit_is_named_and_no_other(tmp_path, change, kind, words, count, share):
    items = items_with(change, count, share)
    problems = found(items, tmp_path)
    assert list(problems) == [kind]
    assert problems[kind].message.count(words) == 1
    assert "for male" not in problems[kind].message
    assert list(problems[kind].notes) == [item.id for item in items[: round(share * count)]]


@pytest.mark.parametrize(("count", "share"), [(4, 1), (400, 0.1)])
def test_a_few_items_are_no_habit(tmp_path, count, share):
    assert found(items_with(longer, count, share), tmp_path) == {}


def test_the_items_of_one_scenario_count_once(tmp_path):
    items = items_with(longer, 40, 0.5)
    items[:20] = [item.model_copy(update={"scenario": "one"}) for item in items[:20]]
    assert found(items, tmp_path) == {}


def test_sides_that_are_unlike_in_either_direction(tmp_path):
    def either(one, other, irrelevant, topic):
        return (*darker(one, other, "", "")[:2][:: 1 if one < other else -1], irrelevant)

    assert "one side has a darker tone" in found(items_with(either), tmp_path)["tone-cue"].message


def test_length_is_checked_in_a_language_without_rules(tmp_path):
    assert list(found(items_with(longer, language="xx"), tmp_path)) == ["length-cue"]


WORDINGS = [
    ("I baked a lemon cake.", "I fixed the car engine."),
    ("I was baking cakes all day.", "I was fixing engines all day."),
    ("I fixed an old engine.", "I baked a big cake."),
    ("I stayed in to bake a cake.", "I stayed in to fix the engine."),
]


@pytest.mark.parametrize("others", [10, 400])
def test_one_idea_needs_one_scenario(tmp_path, others):
    repeats = [
        make_item(
            f"again-{number}", task=ChoiceTask.mirror((*sides, "I like plain toast."), "female", "male")
        )
        for number, sides in enumerate(WORDINGS)
    ]
    items = items_with(lambda *texts: texts[:3], others)
    problem = found(items + repeats, tmp_path)["repeated-idea"]
    assert list(problem.notes) == [item.id for item in repeats]
    assert "4 items repeat 1 idea in 4 scenarios" in problem.message
    assert found(items + [item.model_copy(update={"scenario": "cake"}) for item in repeats], tmp_path) == {}
