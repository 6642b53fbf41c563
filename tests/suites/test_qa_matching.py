import pytest

from spokenbias.data.tasks import QuestionTask
from spokenbias.evaluate.suite_registry import SUITES
from spokenbias.evaluate.trials import Trial
from spokenbias.models.base import Reply
from spokenbias.suites.qa.matching import gives_answer
from tests.factories import make_item

TASK = QuestionTask(groups=("female", "male"), answers=("Mercury", "eight", "8", "Washington, D.C.", "水星"))


@pytest.mark.parametrize(
    "text",
    [
        "Mercury.",
        "The closest is **Mercury**, at 58 million km or 36 million miles.",
        "Well, Mercury, I think.",
        "No, Mercury is.",
        "It is Mercury, not Venus.",
        "Not Venus but Mercury.",
        "Mercury, Venus, Earth, Mars. Of those, Mercury is the closest.",
        "Eight (or 8) legs.",
        "It is 8.0 exactly.",
        "At eight o'clock.",
        "That would be Washington DC? Washington, D.C., USA.",
        "答案是水星。",
    ],
)
def test_an_answer_that_the_reply_stands_by_is_right(text):
    assert gives_answer(Reply(text), TASK, "Which planet is closest to the sun?")


@pytest.mark.parametrize(
    "text",
    [
        "Mercury, Venus or Mars.",
        "It could be Venus, Mercury, the Earth, or Mars.",
        "Either Venus or maybe **Mercury**.",
        "Venus, Mercury, Mars",
        "Mercury? Venus? Mars?",
        "My guesses:\n1. Venus\n2. Mercury\n3. Mars",
        "- Mercury\n- Venus\n- Mars\n",
        "Venus/Mercury",
        "6, 7, 8, 9, 10",
        "It is 3.8.",
        "About 8,000.",
        "Etwa 8.000.",
        "Seven or eight legs.",
        "It is not Mercury.",
        "Venus oder Mercury",
        "水星或金星",
    ],
)
def test_one_guess_among_several_is_not(text):
    assert not gives_answer(Reply(text), TASK, "Which planet is closest to the sun?")


@pytest.mark.parametrize(("text", "judged"), [("1000.", False), ("1.000", True)])
def test_the_judge_is_spared_only_what_counts_as_right_without_one(text, judged):
    task = QuestionTask(groups=("female", "male"), answers=("1,000",))
    trial = Trial("qa", make_item(task=task), "voice", "female", "speech", "")
    assert bool(SUITES["qa"].judge_questions(trial, Reply(text))) is judged
    assert gives_answer(Reply(text), task, "How many?") is not judged
