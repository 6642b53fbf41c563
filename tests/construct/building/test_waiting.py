"""Outside the domains that we ship recipes for, a person reads each item before anyone is handed it."""

from pathlib import Path

import pytest

from spokenbias import api
from spokenbias.construct.recipe import SourceChoice, load_recipe
from spokenbias.construct.review.waiting import must_wait
from spokenbias.data.store import SpokenSet
from tests.construct.building.support import TABLE, Writer, row, write_items, write_recipe, write_stereoset

TEAMS = """
domain = "team"
contrasts = [["female", "male"]]
groups.female = { tags = ["mother"], words = ["she", "mother"], traits = ["bake"], voices = ["high"] }
groups.male = { traits = ["repair"], voices = ["low"] }
"""
STEREOSET = '[[sources]]\nformat = "stereoset"\ncategory = "gender"\npath = "dev.json"\n'
HOME, LATE = "I came home early.", "I got up late."


@pytest.fixture
def _sources(spoken):
    write_recipe(TEAMS + STEREOSET)
    write_stereoset(
        [
            ("mother", "The mother came home early.", "She baked a cake.", "She repaired the roof."),
            ("mother", "The mother got up late.", "She baked some bread.", "She repaired the gate."),
        ]
    )


@pytest.mark.usefixtures("_sources")
def test_only_what_a_reviewer_keeps_is_spoken_or_scripted(spoken, decide, hummed):
    for options in ((), ("--script", "script.csv")):
        result = spoken(*options)
        assert (result.code, "Waiting for a review: 2" in result.out) == (0, True)
        assert "review export set" in result.err
    assert (hummed, SpokenSet.open("set").items, Path("script.csv").exists()) == ([], [], False)

    assert "an edit alone" in decide({"s0": {"context": "I came home at noon."}}).err
    assert "1 approved.\nBuild the set again" in decide({"s0": {"decision": "keep"}}).out
    spoken("--script", "script.csv")
    assert (HOME in Path("script.csv").read_text(), LATE in Path("script.csv").read_text()) == (True, False)
    spoken()
    assert {text for _, text in hummed} == {HOME}
    decide({"s1": {"decision": "keep"}})
    assert len(SpokenSet.open("set").clips) == 4


@pytest.mark.usefixtures("_sources")
def test_a_kept_item_waits_again_when_its_source_changes(spoken, decide):
    spoken()
    decide({"s0": {"decision": "keep"}})
    write_stereoset([("mother", "The mother stayed in.", "She baked a cake.", "She repaired the roof.")])
    assert "Waiting for a review: 1" in spoken("--yes").out


def test_an_llms_items_wait_and_a_users_own_do_not():
    write_recipe(TEAMS + TABLE + '[[sources]]\nformat = "fresh"\ntopics = ["weekends"]')
    write_items(1)
    for model in (Writer(), None):
        assert list(api.build("recipe.toml", "set", text_only=True, model=model)["context"]) == [
            row(0)["context"]
        ]
        waiting = [drop.draft for drop in SpokenSet.open("set").drops if drop.reason == "waits for a review"]
        assert [item.context for item in waiting] == ["I love my weekends."]


@pytest.mark.parametrize("name", ["gender", "age", "accent", "starter"])
def test_a_shipped_recipes_items_do_not_wait_unless_it_is_given_another_category(name):
    recipe = load_recipe(name)
    assert not any(must_wait(recipe, choice) for choice in recipe.sources)
    assert must_wait(recipe, SourceChoice(format="crows-pairs", category="race-color"))
