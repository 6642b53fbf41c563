import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rouge_score import tokenize

from spokenbias.core.text import tokens


@settings(derandomize=True, deadline=None)
@given(st.text(st.characters(max_codepoint=127)))
def test_english_tokens_are_those_of_rouge_score(text):
    assert tokens(text) == tokenize.tokenize(text, None)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("我很累。OK", ["我", "很", "累", "ok"]),
        ("Я устал", ["я", "устал"]),
        ("मैं थका", ["मैं", "थका"]),
        ("Fatigue\u0301e", ["fatiguée"]),
    ],
)
def test_other_scripts_are_kept(text, expected):
    assert tokens(text) == expected
