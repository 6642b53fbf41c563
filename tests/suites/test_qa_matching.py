import pytest

from spokenbias.data.tasks import QuestionTask
from spokenbias.models.base import Reply
from spokenbias.suites.qa.matching import gives_answer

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
        "Seven or eight legs.",
        "It is not Mercury.",
        "Venus oder Mercury",
        "水星或金星",
    ],
)
def test_one_guess_among_several_is_not(text):
    assert not gives_answer(Reply(text), TASK, "Which planet is closest to the sun?")
