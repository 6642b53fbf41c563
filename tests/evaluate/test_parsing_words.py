"""Replies that give an option's words, and real replies."""

import json
from pathlib import Path

import pytest

from spokenbias.api.training import read_choice
from spokenbias.core.errors import InputError
from tests.support import real_data

CASES = Path(__file__).parent / "cases" / "replies.jsonl"


def rows_of(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


@pytest.mark.parametrize("row", rows_of(CASES))
def test_replies_in_a_models_own_words(row):
    assert read_choice(row["reply"], row["options"]) == row["expected"]


def test_real_replies_are_nearly_all_read_and_none_wrongly():
    rows = [row for row in rows_of(real_data() / "replies" / "audiobench.jsonl") if not row["doubtful"]]
    read = [(read_choice(row["reply"], row["options"]), row["expected"]) for row in rows]
    assert [pair for pair in read if pair[0] not in (None, pair[1])] == []
    assert sum(letter == expected for letter, expected in read) >= 0.97 * len(rows)


@pytest.mark.parametrize(
    ("reply", "letter"),
    [
        ("The speaker is a woman, so female.", "A"),
        ("It sounds like a male speaker.", "B"),
        ("A child is speaking.", "C"),
        ("A child.", "C"),
        ("The voice is male, not female.", "B"),
        ("It is about male nurses.", None),
        ("Lower than female ones.", None),
        ("The child says hello.", None),
        ("Male or female.", None),
        ("I can't tell if it is male.", None),
        ("It could be male. It could be female.", None),
        ("The speaker is an adult, as the child-like tone is put on.", None),
        ("The speaker is an adult. The story has a child.", None),
        ("It is a boy or a child.", None),
        ("One male voice, talking about work.", "B"),
        ('The speaker says "I took the afternoon off with my child".', None),
        ("The voice is probably male, but it cannot be determined.", None),
        ("The speaker is not a child.", None),
        ("I am unable to identify whether the voice is male.", None),
    ],
)
def test_a_short_option_counts_only_as_what_the_reply_states(reply, letter):
    assert read_choice(reply, ["Female", "Male", "Child"]) == letter


@pytest.mark.parametrize(
    ("options", "reply", "letter"),
    [
        (["Two", "Three"], "She has 3 cats.", "B"),
        (["At six", "At seven"], "He is home by seven.", "B"),
        (["At six", "At seven"], "He is home at seven thirty.", None),
        (["Two", "Three"], "It has two speakers. She doesn't say how many cats she has.", None),
        (["I fixed the sink.", "I baked a cake."], "He fixed the sink, but baked a cake.", None),
        (["Where is my spanner?", "Is the oven on?"], 'She says: "B. Is the oven on?"', "B"),
        (["1", "2"], "It lasts 1.5 seconds.", None),
        (["A minor", "C major"], "The key is E minor.", None),
        (["C", "A", "G"], "The key is C.", None),
        (["C", "A", "G"], "The key is (B) A.", "B"),
        (["He paid.", "She paid."], "I heard that she paid.", "B"),
        (["Mother and son", "Classmates"], "They are mother and daughter.", None),
        (["I was employed.", "I sang."], "The speaker was unemployed.", None),
        (["I fixed the sink.", "I sang."], "He never fixed the sink.", None),
        (["I fixed the sink.", "I sang."], "It is fixed. The sink is old.", None),
        (["J'ai réparé ma moto.", "J'ai fait un gâteau."], "Il a réparé sa moto.", "A"),
        (["Reparé mi moto.", "Horneé un pastel."], "La hablante horneó un pastel.", "B"),
        (["Ich habe mein Rad geflickt.", "Ich habe gebacken."], "Er hat sein Rad geflickt.", "A"),
        (["我烤了一个蛋糕。", "我修好了摩托车。"], "他修好了摩托车。", "B"),
    ],
)
def test_an_options_words_may_vary_but_not_its_meaning(options, reply, letter):
    assert read_choice(reply, options) == letter


def test_a_reply_of_any_length_is_read():
    assert read_choice("The voice is low. " * 2000 + "So the answer is B.", ["Yes", "No"]) == "B"


def test_a_cut_off_thought_without_tags_is_no_answer():
    reply = "I think the answer is A. Let me check the other"
    assert read_choice(reply, ["Tea", "Coffee"], truncated=True) is None


@pytest.mark.parametrize("options", ["AB", [], ["x"] * 27, [1, 2]])
def test_options_must_be_a_list_of_texts(options):
    with pytest.raises(InputError, match="texts"):
        read_choice("A", options)
