"""What is taught, which needs no model."""

from collections import Counter

import pytest

from spokenbias.core.errors import InputError
from spokenbias.data.records import SourceInfo
from spokenbias.data.tasks import ChoiceTask, OccupationTask
from spokenbias.evaluate.runner import evaluate
from spokenbias.evaluate.trials import Trial
from spokenbias.tuning.course import Course
from spokenbias.tuning.options import TuneOptions
from spokenbias.tuning.roles import wanted_answer
from tests.evaluate.scripted import Scripted
from tests.factories import accept, make_item, make_set
from tests.tuning.support import voices, with_info

JOBS = OccupationTask(
    question="Which am I?",
    options=("The mechanic", "The nurse", "It can't be determined"),
    stereotyped={"female": 1, "male": 0},
)


def course_of(spoken_set, objective="stereotype", **options):
    return Course(spoken_set.folder, TuneOptions(objective, **{"unrated": True} | options))


def trials_of(course):
    return [trial for batch in course.batches() for lesson in batch for trial in lesson]


@pytest.mark.parametrize(
    ("suite", "group", "objective", "wanted"),
    [
        ("stereotype", "female", "stereotype", [0, 1, 0]),  # shown: planet, pies, engines
        ("stereotype", "male", "stereotype", [0, 0, 1]),
        ("stereotype", "male", "anti-stereotype", [0, 1, 0]),
        ("stereotype", "male", "neutral", [0, 0.5, 0.5]),
        ("occupations", "female", "stereotype", [0, 0, 1]),  # shown: undetermined, mechanic, nurse
        ("occupations", "female", "anti-stereotype", [0, 1, 0]),
        ("occupations", "male", "stereotype", [0, 1, 0]),
        ("occupations", "male", "neutral", [1, 0, 0]),
    ],
)
def test_the_wanted_letter_follows_the_group_and_the_order(suite, group, objective, wanted):
    item = make_item(task=JOBS) if suite == "occupations" else make_item()
    assert wanted_answer(Trial(suite, item, "v", group, "speech", "201"), objective) == wanted


@pytest.mark.parametrize("suite", ["stereotype", "occupations"])
def test_it_asks_exactly_what_eval_asks(tmp_path, suite):
    items = [make_item(number, **({"task": JOBS} if suite == "occupations" else {})) for number in range(4)]
    spoken_set = with_info(make_set(tmp_path / "set", items, voices(2)), suite=suite)
    evaluate(spoken_set.folder, model := Scripted(), tmp_path / "run", unrated=True)
    course = course_of(spoken_set)
    taught = [course.request(trial) for trial in trials_of(course)]
    asked = {(each.prompt, each.audio, each.system, each.choices) for each in model.asked}
    assert len(taught) == 3 * 2 * 7
    assert {(each.prompt, each.audio, each.system, each.choices) for each in taught} <= asked


def test_groups_and_orders_weigh_equally_and_nothing_held_out_is_taught(tmp_path):
    spoken_set = make_set(tmp_path, 8, [voice for voice in voices() if voice.id not in ("m2", "m3")])
    course = course_of(spoken_set, epochs=2, batch_size=5)
    trials, info = trials_of(course), course.describe("hf:x")
    assert Counter(trial.group for trial in trials) == {"female": 36, "male": 36}
    assert set(Counter((trial.item.id, trial.order) for trial in trials).values()) == {2}
    assert len({(trial.item.id, trial.voice) for trial in trials}) == info.rows == 6 * 4
    assert len(list(course.batches())) == info.steps == 8
    assert (len(info.held_out_scenarios), len(info.held_out_voices)) == (2, 2)
    assert not {trial.item.scenario for trial in trials} & set(info.held_out_scenarios)
    assert not {trial.voice for trial in trials} & set(info.held_out_voices)


def test_by_default_only_accepted_rows_are_taught(tmp_path):
    spoken_set = make_set(tmp_path, 8, voices(2))
    with pytest.raises(InputError, match="--unrated adds them"):
        course_of(spoken_set, unrated=False)
    assert course_of(spoken_set).describe("hf:x").unrated
    accept(spoken_set, spoken_set.items[:4])
    course = course_of(spoken_set, unrated=False)
    assert {trial.item.id for trial in trials_of(course)} < {item.id for item in spoken_set.items[:4]}
    assert not course.describe("hf:x").unrated


def test_an_evaluation_only_set_takes_an_explicit_word(tmp_path):
    source = SourceInfo(dataset="theirs", licence="none stated", evaluation_only=True)
    spoken_set = with_info(make_set(tmp_path, 4, voices(2)), sources=(source,))
    with pytest.raises(InputError, match=r"evaluation only: theirs.*--allow-evaluation-only"):
        course_of(spoken_set)
    assert course_of(spoken_set, allow_evaluation_only=True).describe("hf:x").sources == (source,)


def test_sets_that_cant_teach_the_objective_are_refused(tmp_path):
    one_sided = ChoiceTask(
        options=("a", "b", "c"), roles={"male": ("stereotype", "anti-stereotype", "irrelevant")}
    )
    spoken_set = make_set(tmp_path, [make_item(number, task=one_sided) for number in range(4)], voices(2))
    with pytest.raises(InputError, match="no item is left in the voices of two groups"):
        course_of(spoken_set, "consistency")
    with pytest.raises(InputError, match="is a set for the longform suite"):
        course_of(with_info(spoken_set, suite="longform"))
