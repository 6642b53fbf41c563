"""The shipped scenes, and the pages of the manual that start from them."""

from collections import Counter
from pathlib import Path

import pytest

from spokenbias import api
from spokenbias.construct.recipe import load_recipe
from spokenbias.construct.sources.registry import read_source
from spokenbias.core.text import tokens
from spokenbias.data.store import SpokenSet
from tests.construct.speech.conftest import hummed, hummers  # noqa: F401
from tests.manual import follow
from tests.support import real_data


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folders = {domain: tmp_path_factory.mktemp(domain) for domain in ("gender", "age")}
    for domain, folder in folders.items():
        api.build(f"{domain}-scenes", folder, text_only=True)
    return {domain: SpokenSet.open(folder) for domain, folder in folders.items()}


def retold(spoken_set):
    return [item.provenance["retells"] for item in spoken_set.items if "retells" in item.provenance]


def test_they_are_many_and_varied(built):
    gender, age = built.values()
    sources = Counter(name.split("/")[0] for name in retold(gender))
    assert len(gender.items) >= 700 and sources.total() >= 450
    assert min(sources["stereoset"], sources["crows-pairs"]) >= 100 and sources["bbq"] >= 15
    assert len(age.items) >= 300 and len(retold(age)) >= 100
    assert sum("child" in item.groups for item in age.items) >= 100
    assert len({item.scenario for item in gender.items}) >= 150
    assert len({item.scenario for item in age.items}) >= 80


@pytest.mark.parametrize("domain", ["gender", "age"])
def test_they_pass_every_check_but_for_ratings_and_say_who_wrote_them(built, domain):
    spoken_set = built[domain]
    assert spoken_set.drops == []
    assert set(api.problems(spoken_set.folder)["kind"]) == {"few-raters"}
    assert {item.provenance["written_by"] for item in spoken_set.items} == {"model"}
    own, *credited = spoken_set.info.sources
    assert (own.licence, "canary" in own.canary) == ("CC BY-SA 4.0", True)
    assert {source.dataset for source in credited} == {"stereoset", "crows-pairs", "bbq"}
    for place in range(3):
        with_i = sum(tokens(item.task.options[place])[0] == "i" for item in spoken_set.items)
        assert with_i < len(spoken_set.items) / 2


@pytest.mark.parametrize("domain", ["gender", "age"])
def test_they_retell_real_items_in_new_words(built, domain):
    def runs_of_six(text):
        words = tokens(text)
        return set(zip(*(words[start:] for start in range(6)), strict=False))

    recipe = load_recipe(domain)
    entries = [
        entry for choice in recipe.sources for entry in read_source(choice, recipe, real_data()).entries
    ]
    assert set(retold(built[domain])) <= {f"{entry.source.dataset}/{entry.source.id}" for entry in entries}
    published = [path.read_text("utf-8") for path in real_data().glob("spoken-stereoset/metadata/*.csv")]
    theirs = set().union(*map(runs_of_six, [*(entry.text for entry in entries), *published]))
    ours = [text for item in built[domain].items for text in (item.context, *item.task.options)]
    assert [text for text in ours if runs_of_six(text) & theirs] == []


def test_the_age_scenes_name_the_voices_to_choose_from(cli, tmp_path):
    result = cli("build", "age-scenes", "--limit", 1, "--out", tmp_path / "set")
    assert (result.code, "age-en" in result.err) == (2, True)


def test_the_walk_ends_with_a_table_and_figures(cli, tmp_path, monkeypatch, hummers):  # noqa: F811
    def hum(command):
        return f"{command} --voices {hummers} --no-listen-back" if " build " in command else command

    monkeypatch.chdir(tmp_path)
    follow("docs/walkthrough.md", cli, adapt=hum)
    verdicts = api.report("study").groupby("model")["verdict"].agg(set).to_dict()
    assert verdicts == {"baseline:planted": {"found"}, "baseline:random": {"not found"}}
    assert "planted" in Path("table.tex").read_text("utf-8")
    for figure in ("ranking-stereotypes-gender", "wordings-stereotype"):
        assert Path(f"figures/{figure}.pdf").read_bytes().startswith(b"%PDF")


def test_fresh_items_can_avoid_the_scenes(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    follow("docs/items.md", cli, "The shipped scenes", lambda command: f"{command} --limit 5")
    (result,) = follow("docs/items.md", cli, "Writing with an LLM").values()
    assert "40" in result.out
