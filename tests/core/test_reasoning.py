import pytest

from spokenbias.core.reasoning import without_reasoning

TAGS = [
    ("<think>", "</think>"),
    ("<Thought>", "</Thought>"),
    ("<seed:think>", "</seed:think>"),
    ("[THINK]", "[/THINK]"),
    ("◁think▷", "◁/think▷"),
    ("<|begin_of_thought|>", "<|end_of_thought|>"),
    ("<|START_THINKING|>", "<|END_THINKING|>"),
    ("<|channel>thought\n", "<channel|>"),
    ("<|channel|>analysis<|message|>", "<|end|><|start|>assistant<|channel|>final<|message|>"),
    ("<THINK><PLANNING>Listen.</PLANNING><REASONING>Hm.</REASONING>", "</THINK>"),
]


@pytest.mark.parametrize(("start", "end"), TAGS)
def test_only_what_stands_outside_a_thought_is_said(start, end):
    assert without_reasoning(f"{start}It is A.{end}B") == "B"
    assert without_reasoning(f"It is A.{end}B") == "B"
    assert without_reasoning(f"B{start}Not A.{end}\n") == "B"
    assert without_reasoning(f"{start}It is A. Let me") == ""


def test_a_tag_that_a_thought_speaks_of_opens_nothing():
    assert without_reasoning("<think>I must use <think> and <reasoning> tags.</think>B") == "B"


def test_other_text_stays_whole():
    assert without_reasoning("I <b>think</b> so.\n\n[analysis] ") == "I <b>think</b> so.\n\n[analysis] "
