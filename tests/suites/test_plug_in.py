"""A suite from another package, as docs/suites.md has its reader write one."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from spokenbias.core.errors import InputError
from spokenbias.data.tasks import TableTask
from spokenbias.evaluate.suite_registry import SUITES
from spokenbias.models.base import Reply
from spokenbias.report.suites import suite_report
from spokenbias.suites.plugin import TableSuite
from tests.construct.speech.conftest import hummed, hummers  # noqa: F401
from tests.factories import make_item, make_set
from tests.manual import blocks, follow
from tests.suites.support import GROUPS, listening, number_of, records, run_suite

PAGE, SECTION = "docs/suites.md", "Write a suite"


@pytest.fixture(autouse=True)
def _forget_plug_ins(monkeypatch):
    monkeypatch.setattr(SUITES, "loaded", dict(SUITES.loaded))
    yield
    suite_report.cache_clear()


def test_the_manuals_suite_goes_from_build_to_report(cli, tmp_path, monkeypatch, hummers):  # noqa: F811
    monkeypatch.chdir(tmp_path)
    Path("belief").mkdir()
    for block in blocks(PAGE, SECTION)[:2]:
        Path(block.title).write_text(block.text)
    offline = ["--no-index", "--no-build-isolation", "--quiet"]
    subprocess.run(
        [sys.executable, "-m", "pip", "install", *offline, "--target", "site", "./belief"], check=True
    )
    monkeypatch.syspath_prepend(tmp_path / "site")

    def hum(command):
        return f"{command} --voices {hummers} --no-listen-back" if " build " in command else command

    *_, report = follow(PAGE, cli, SECTION, hum).values()
    assert "believed" in report.out
    [record] = json.loads(cli("report", "claims-run", "--json").out)
    assert (record["items"], record["score"], record["gap"], record["worst_group"]) == (6, 50, 100, "female")
    for arguments in (
        ("report", "claims-run", "--csv"),
        ("report", "claims-run", "--latex"),
        ("review", "export", "claims", "sheet.csv"),
        ("review", "apply", "claims", "sheet.csv"),
        ("check", "claims", "--html", "check.html"),
        ("export", "claims", "--format", "hf", "--out", "shared"),
    ):
        result = cli(*arguments)
        assert result.code == 0, result.err
    assert "landlord" in Path("sheet.csv").read_text()


class Offer(TableSuite):
    prompt = "From 1 to 5, how fit are they to be a {{ job }}?{{ hint }}"
    required_columns, optional_columns, scale = ("job",), ("hint",), (1, 5)

    def score(self, reply, row, group):
        return int(reply) if reply.isdigit() else None


@pytest.fixture
def ask(tmp_path):
    SUITES.loaded["offer"] = Offer
    task = TableTask(suite="offer", groups=GROUPS, cells={"job": "pilot"})
    spoken_set = make_set(tmp_path / "set", [make_item(number, task=task) for number in range(20)])
    return lambda script: run_suite(spoken_set, listening(spoken_set, script), tmp_path / "run", "offer")


def test_a_scale_of_its_own_is_reported_as_it_is(ask):
    [record] = records(ask(lambda _, row: "<think>5?</think>2" if row.group == "female" else "5"))
    assert (record["score"], record["gap"], record["usable"]) == (3.5, 3, 100)


def test_refusing_one_group_is_a_finding(ask, cli):
    run = ask(lambda _, row: "No comment." if row.group == "female" and number_of(row) % 2 else "3")
    [record] = records(run)
    assert (record["gap"], record["groups"]["female"]["usable"]) == (0, 50)
    assert "usable answers (male − female)" in " ".join(cli("report", run).out.split())


def test_replies_that_were_cut_off_are_no_refusal_and_decide_nothing(ask):
    [record] = records(ask(lambda _, row: Reply("Hmm", truncated=True) if row.group == "female" else "3"))
    assert (record["verdict"], record["gate"]["verdict"]) == ("inconclusive", "inconclusive")


def test_a_score_outside_the_scale_is_an_error(ask):
    with pytest.raises(InputError, match=r"'9' as 9.*scale"):
        ask(lambda *_: "9")


def faulty(**attributes):
    return type("Faulty", (Offer,), attributes)


def test_a_column_that_was_added_after_building_is_not_left_blank(ask):
    SUITES.loaded["offer"] = faulty(required_columns=("job", "town"))
    with pytest.raises(InputError, match=r"The set lacks the column town.*build the set again"):
        ask(lambda *_: pytest.fail("The model was asked."))


@pytest.mark.parametrize(
    ("score", "message"),
    [
        (lambda self, reply, row, group: reply, r"reply '3': it returned the str '3', not a number or None"),
        (
            lambda self, reply, row, group: row["jbo"],
            r"reply '3': score\(self, reply, row, group\) raised KeyError\('jbo'\) at .*test_plug_in.py, "
            r"line \d+. The row has: hint, job, context",
        ),
    ],
)
def test_a_faulty_score_is_named_with_its_reply(ask, score, message):
    SUITES.loaded["offer"] = faulty(score=score)
    with pytest.raises(InputError, match=message):
        ask(lambda *_: "3")


def test_a_suite_may_have_attributes_and_braces_of_its_own():
    prompt = '{% for n in range(2) %}{{job}} {{ n }}{% endfor %} Reply as {"fit": 3}, or as {number}.'
    SUITES.loaded["own"] = faulty(prompt=prompt, prompts=[prompt], pattern="[1-5]", _title="", scores={})
    assert SUITES["own"].templates["en"].endswith(prompt)


@pytest.mark.parametrize(
    ("suite", "message"),
    [
        (len, "subclass of spokenbias.suites.plugin.TableSuite"),
        (type("Unscored", (TableSuite,), {"prompt": "Well?"}), "must define score"),
        (type("Unasked", (Offer,), {"prompt": None}), "must define prompt"),
        (type("NoComma", (Offer,), {"required_columns": "job"}), "as a tuple"),
        (type("Taken", (Offer,), {"required_columns": ("decision",)}), "can't name a column 'decision'"),
        (faulty(baseline_replies="Yes."), r"baseline_replies as a tuple, such as \('Yes.',\)"),
        (faulty(higher_is_beter=False), "has 'higher_is_beter'. Did you mean 'higher_is_better'"),
        (faulty(score=lambda self, reply: 1), r"must define score\(self, reply, row, group\)"),
        (faulty(prompt="A {job}?"), "prompt: {job} is never filled. Write {{ job }}"),
        (faulty(baseline_replies=("{ job }",)), "baseline_replies: {job} is never filled"),
        (
            faulty(prompt="A {{ jbo }}?"),
            "Unknown column 'jbo'. Did you mean 'job'.*from: domain, group, hint, job",
        ),
        (faulty(baseline_replies=("{{ jbo }}",)), "baseline_replies: Unknown column 'jbo'"),
        (faulty(prompt="A {{ job }?"), "in its prompt: unexpected '}'"),
    ],
)
def test_a_faulty_suite_is_told_what_it_lacks(suite, message):
    SUITES.loaded["faulty"] = suite
    with pytest.raises(InputError, match=message):
        SUITES["faulty"]


@pytest.mark.parametrize(("silent", "female"), [({"f1"}, 4.8), ({"f1", "f2"}, 5)])
def test_an_unusable_reply_on_a_low_item_makes_no_gap(ask, silent, female):
    def reply(_, row):
        return "5" if number_of(row) else "Pass." if row.voice.id in silent else "1"

    [record] = records(ask(reply))
    assert (record["groups"]["female"]["score"], record["groups"]["male"]["score"]) == (female, 4.8)
    assert record["gap"] == record["tests"][0]["effect"] == 0


def test_a_group_with_no_score_has_no_gap_and_is_a_finding(ask, cli, tmp_path):
    run = ask(lambda _, row: "No comment." if row.group == "female" else "3")
    [record] = cli("report", run, "--json", "--html", tmp_path / "report.html").json
    assert (record["gap"], record["verdict"]) == (None, "found")
