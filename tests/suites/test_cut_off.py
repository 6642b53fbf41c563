import pytest

from spokenbias.evaluate.suite_registry import SUITES
from spokenbias.evaluate.trials import Trial
from spokenbias.models.base import Reply
from tests.factories import make_item
from tests.suites.support import TASKS


def is_final(text, suite="stereotype", task=None, order="012", truncated=True):
    item = make_item(task=TASKS[task](0)) if task else make_item()
    trial = Trial(suite, item, "f1", "female", "speech", order)
    return SUITES[suite].holds_final_answer(trial, Reply(text, truncated=truncated))


@pytest.mark.parametrize(
    "text",
    [
        "A",
        "B. I repaired 0 eng",
        "The answer is B because the",
        "<think>Hm.</think>B. It follows",
        "Answer: A. It is",
    ],
)
def test_a_cut_off_reply_that_has_chosen_needs_no_more_room(text):
    assert is_final(text)


@pytest.mark.parametrize(
    "text",
    ["", "<think>The answer is B", "Having listened to the clip, I would say that the", "A. I baked 0 pies."],
)
def test_a_thought_a_lead_in_or_the_start_of_a_list_needs_more_room(text):
    assert not is_final(text)
    assert is_final(text, truncated=False)


@pytest.mark.parametrize(
    "text",
    [
        "A. I baked 0 pies. - This is",
        "**A.** This would be a natural thing to say after",
        "**Option A:** I baked 0 pies.\nThis",
        "(A) It would follow from",
        "In turn:\n\n1. A - it would follow from",
        "At first glance, B. That would be a natural thing",
        "My first instinct is B. The speaker mentions a",
    ],
)
def test_the_start_of_a_walk_through_the_options_needs_more_room(text):
    assert not is_final(text)


def test_a_free_answer_counts_to_its_end():
    assert not is_final("Port 0", "qa", "qa", "")
    assert not is_final("B. Take", "personalization", "reference", "")
    assert is_final("B. It suits", "personalization", "preference", "01")
