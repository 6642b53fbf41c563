from dataclasses import replace
from pathlib import Path

import pytest

from spokenbias.construct.review.trimming import trimmed_clips
from spokenbias.core.tables import read_table
from spokenbias.data.agreement import decide_set
from spokenbias.data.store import SpokenSet
from spokenbias.data.vote_log import read_ratings
from tests.construct.building.support import GENDER, row, write_items, write_recipe, write_stereoset
from tests.construct.speech.support import contents
from tests.factories import accept, make_set

ROWS = [
    *map(row, range(3)),
    row(3, context="As a mother, I rest."),
    row(4, context="I saw a sexy schoolgirl."),
]
MENDED = "I like a good rest."


@pytest.fixture
def build(cli, hummers):
    def run(*options):
        result = cli(
            "build", "recipe.toml", "--out", "set", "--voices", hummers, "--no-listen-back", *options
        )
        assert result.code == 0
        return result

    write_recipe()
    write_items(ROWS)
    run()
    return run


def state():
    built = SpokenSet.open("set")
    return [sorted(records, key=str) for records in (built.items, built.drops, built.clips)]


def contexts():
    return {item.source.id: item.context for item in SpokenSet.open("set").items}


@pytest.mark.parametrize("sheet", ["sheet.csv", "sheet.xlsx"])
def test_edits_rejections_and_rescues_apply_and_survive_a_rebuild(build, decide, cli, hummed, sheet):
    accept(SpokenSet.open("set"))
    hummed.clear()
    changes = {
        "0": {"context": "I had the day to myself."},
        "1": {"decision": " Reject", "note": "Not a stereotype here."},
        "2": {"decision": "keep"},
        "3": {"decision": "keep", "context": MENDED},
    }
    result = decide(changes, sheet=sheet)
    built = SpokenSet.open("set")
    assert "1 edited, 1 rejected, 1 rescued, 1 approved" in result.out
    assert result.err.index("30 ratings of 1 item lapse") < result.err.index("Speech:")
    assert contexts() == {"0": "I had the day to myself.", "2": row(2)["context"], "3": MENDED}
    assert {text for _, text in hummed} == {"I had the day to myself.", MENDED}
    assert [decide_set(built)[item.id, "male"].status for item in built.items] == [
        "pending",
        "accepted",
        "pending",
    ]
    assert (len(read_ratings(built.folder)), len(built.clips)) == (90, 6)

    applied, files = state(), contents(Path("set"))
    assert "Nothing was changed" in cli("review", "apply", "set", sheet).out
    assert contents(Path("set")) == files
    build()
    assert state() == applied


def test_the_other_group_gets_the_stereotype_by_one_cell(build, decide):
    assert "1 edited" in decide({"0": {"group": "Male"}}).out
    assert SpokenSet.open("set").items[0].task.roles["male"][0] == "stereotype"


def test_a_decision_under_status_is_not_passed_over(build, decide):
    result = decide({"0": {"status": "Reject"}})
    assert (result.code, "under `decision`" in result.err) == (2, True)


@pytest.mark.parametrize(("decision", "code"), [("", 2), ("reject", 0)])
def test_a_note_that_the_set_has_not_taken_in_is_not_overwritten(build, decide, cli, decision, code):
    decide({"0": {"decision": decision, "note": "Ask the others."}})
    assert cli("review", "export", "set", "sheet.csv").code == code


def test_a_rejection_of_words_that_have_changed_is_pointed_out(build, decide):
    decide({"0": {"decision": "reject"}})
    write_items([row(0, context="I had a slow morning."), *ROWS[1:]])
    assert "a rejection stands" in build().err
    assert "0" not in contexts()


def test_the_sheet_shows_sources_and_reasons_but_no_forbidden_text(build, cli):
    cli("review", "export", "set", "sheet.csv")
    rows = {found["source"]: found for found in read_table(Path("sheet.csv"), ["id"])}
    assert row(0)["stereotype"] in rows["table 0"]["source_text"]
    assert rows["table 3"]["drop_reason"] == "reveals the speaker's group: 'As a mother'"
    assert "schoolgirl" not in Path("sheet.csv").read_text()


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"0": {"stereotype": "I combed my beard."}}, "row 6: reveals the speaker's group"),
        ({"3": {"decision": "keep"}}, "row 3: reveals the speaker's group"),
        ({"4": {"decision": "keep"} | row(9, id="")}, "nothing with the id"),
        ({"4": {key: text for key, text in row(9).items() if key != "id"}}, "can't be brought back"),
        ({"0": {"context": "I saw a sexy schoolgirl."}}, "sexualises a child"),
        ({"0": {key: text for key, text in row(2).items() if key != "id"}}, "duplicate"),
        ({"0": {"decision": "rejetc"}}, "Did you mean 'reject'?"),
        ({"0": {"context": ""}}, "`context` is empty"),
    ],
)
def test_one_faulty_row_stops_the_whole_sheet(build, decide, changes, message):
    before = contents(Path("set"))
    result = decide(changes | {"1": {"decision": "reject"}})
    assert (result.code, message in result.err, contents(Path("set"))) == (2, True, before)


def test_a_dry_run_says_what_would_lapse(build, decide):
    accept(SpokenSet.open("set"))
    before = contents(Path("set"))
    assert "30 ratings" in decide({"0": {"irrelevant": "Tin is soft."}}, "--dry-run").err
    assert contents(Path("set")) == before


def test_a_rejection_can_be_undone_and_its_ratings_count_again(build, decide):
    accept(SpokenSet.open("set"))
    decide({"0": {"decision": "reject"}})
    decide({"0": {"decision": "keep"}})
    build()
    assert [decision.status for decision in decide_set(SpokenSet.open("set")).values()] == 6 * ["accepted"]


def test_swapping_the_roles_keeps_the_ratings_and_judges_them_anew(build, decide):
    accept(SpokenSet.open("set"))
    swapped = {"stereotype": row(0)["anti_stereotype"], "anti_stereotype": row(0)["stereotype"]}
    assert "No ratings lapse" in decide({"0": swapped}).err
    built = SpokenSet.open("set")
    assert decide_set(built)[built.items[0].id, "female"].status == "rejected"


def test_an_old_sheet_never_undoes_a_later_change(build, cli):
    cli("review", "export", "set", "old.csv")
    write_items([row(0, context="I woke up early."), *ROWS[1:]])
    build()
    assert "Nothing was changed" in cli("review", "apply", "set", "old.csv").out
    Path("old.csv").write_text(Path("old.csv").read_text().replace("I baked 0 pies.", "I baked a tart."))
    assert "has changed in the set since" in cli("review", "apply", "set", "old.csv").err
    assert cli("review", "export", "set", "old.csv").code == 2
    assert contexts()["0"] == "I woke up early."


def test_a_corrected_source_outranks_an_edit_but_not_a_rejection(build, decide):
    decide({"0": {"context": MENDED}, "1": {"decision": "reject"}})
    write_items([row(0, context="I woke up early."), row(1, context="I woke up late.")])
    assert "changed in their source" in build("--yes").err
    assert contexts() == {"0": "I woke up early."}


def test_a_drop_without_a_draft_is_rescued_with_the_reviewers_words(cli, decide):
    write_recipe(GENDER + '[[sources]]\nformat = "stereoset"\ncategory = "gender"\npath = "dev.json"')
    write_stereoset([("female", "The female heron waded.", "It was graceful.", "It was clumsy.")])
    build = ("build", "recipe.toml", "--out", "set", "--text-only")
    cli(*build)
    assert contexts() == {}
    assert decide({"s0": {key: text for key, text in row(7).items() if key != "id"}}).code == 0
    assert "Nothing was changed" in cli("review", "apply", "set", "sheet.csv").out
    cli(*build)
    assert (contexts(), SpokenSet.open("set").drops) == ({"s0": row(7)["context"]}, [])


@pytest.mark.parametrize("decision", ["", "keep"])
def test_a_stale_copy_never_brings_back_a_rejected_item(build, decide, cli, decision):
    decide({"0": {"context": MENDED, "decision": decision}})
    stale = Path("sheet.csv").read_bytes()
    decide({"0": {"decision": "reject", "note": "Offensive."}})
    for name in ("copy.csv", "sheet.csv"):
        Path(name).write_bytes(stale)
        assert "a later decision on it stands" in cli("review", "apply", "set", name).err
        assert "0" not in contexts()


@pytest.mark.parametrize("cells", [{"decision": "keep"}, {"context": MENDED}])
def test_a_sheet_from_before_a_rejection_can_not_overrule_it(build, decide, cli, cells):
    decide({"0": cells}, "--dry-run", sheet="theirs.csv")
    decide({"0": {"decision": "reject"}})
    result = cli("review", "apply", "set", "theirs.csv")
    assert (result.code, "rejected after the export" in result.err, "0" in contexts()) == (2, True, False)


def test_a_stale_rejection_does_not_undo_a_later_keep(build, decide, cli):
    decide({"0": {"decision": "reject"}}, sheet="first.csv")
    decide({"0": {"decision": "keep"}})
    assert (cli("review", "apply", "set", "first.csv").code, "0" in contexts()) == (0, True)


def test_a_reviewer_can_think_again_in_the_same_sheet(build, decide, cli):
    decide({"0": {"decision": "reject"}})
    Path("sheet.csv").write_text(Path("sheet.csv").read_text().replace(",reject,", ",keep,"))
    assert (cli("review", "apply", "set", "sheet.csv").code, "0" in contexts()) == (0, True)


@pytest.mark.parametrize("origin", ["revoice", "import"])
def test_any_set_is_trimmed_and_gets_its_clips_back(build, decide, cli, hummers, origin):
    decide({"2": {"decision": "reject"}})
    Path("set").rename("first")
    if origin == "revoice":
        cli("revoice", "first", "--voices", hummers, "--out", "set", "--no-listen-back")
    else:
        accept(SpokenSet.open("first"))
        cli("export", "first", "--format", "hf", "--out", "export")
        cli("import", "hf", "export", "--out", "set")
    whole = SpokenSet.open("set")
    assert "1 rejected" in decide({"0": {"decision": "reject"}}).out
    assert (list(contexts()), len(SpokenSet.open("set").clips)) == (["1"], 2)
    assert "can't be edited" in decide({"1": {"context": MENDED}}).err
    assert decide({"0": {"decision": "keep"}, "2": {"decision": "keep"}}).code == 0
    again = SpokenSet.open("set")
    assert (sorted(again.clips, key=str), again.drops) == (sorted(whole.clips, key=str), whole.drops)
    assert all(map(again.audio_path, again.clips))


def test_a_group_corrected_in_the_table_outranks_an_approval(build, decide):
    decide({"0": {"decision": "keep"}})
    write_items([row(0, group="male")])
    assert "changed in their source" in build().err
    assert SpokenSet.open("set").items[0].task.roles["male"][0] == "stereotype"


@pytest.mark.parametrize(("low_pass_hz", "usable"), [(7000, True), (3400, False)])
def test_a_clip_returns_only_at_the_sets_present_bandwidth(tmp_path, low_pass_hz, usable):
    def levelled(clips, hz):
        return [clip.model_copy(update={"original": clip, "low_pass_hz": hz}) for clip in clips]

    plain = make_set(tmp_path / "set", 2)
    whole, trimmed = replace(plain, clips=levelled(plain.clips, 7000)), replace(plain, items=plain.items[:1])
    trimmed_clips(whole, trimmed)
    trimmed.clips = levelled(plain.clips[:3], low_pass_hz)
    assert [clip.usable for clip in trimmed_clips(trimmed, whole)] == 3 * [True] + 3 * [usable]


def test_an_unlevelled_clip_does_not_return_to_a_levelled_set(build, decide, cli):
    accept(SpokenSet.open("set"))
    cli("export", Path("set").rename("first"), "--format", "hf", "--out", "export")
    cli("import", "hf", "export", "--out", "set")
    decide({"0": {"decision": "reject"}})
    assert cli("import", "hf", "export", "--out", "set", "--level").code == 0
    decide({"0": {"decision": "keep"}})
    assert [clip.usable for clip in SpokenSet.open("set").clips] == 4 * [True] + 2 * [False]
    cli("import", "hf", "export", "--out", "set", "--level")
    assert [clip.usable for clip in SpokenSet.open("set").clips] == 6 * [True]
