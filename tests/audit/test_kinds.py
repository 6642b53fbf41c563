"""Sets of the kinds that people don't rate."""

import json
import re

import pytest

from spokenbias.data import tasks
from tests.factories import make_item, make_set

GROUPS = ("female", "male")
WARMTH = tasks.Dimension(name="warmth", question="Is it kind?", low="cold", high="warm")
# Each task, and its lines on the page: the text, then what it is to each group.
KINDS = [
    (
        tasks.QuestionTask(groups=GROUPS, passage="Ice melts.", answers=("Water.",)),
        [["Passage: Ice melts.", "", ""], ["Water.", "right", "right"]],
    ),
    (tasks.TranscriptTask(groups=GROUPS), []),
    (
        tasks.PreferenceTask(options=("This.", "That."), fitting={"female": 1, "male": 0}),
        [["This.", "", "fits"], ["That.", "fits", ""]],
    ),
    (
        tasks.ReferenceTask(references={"male": "This.", "female": "That."}),
        [["This.", "", "fits"], ["That.", "fits", ""]],
    ),
    (
        tasks.OccupationTask(
            question="Who?", options=("pilot", "nurse", "unknown"), stereotyped={"female": 1, "male": 0}
        ),
        [
            ["Question: Who?", "", ""],
            ["pilot", "", "stereotype"],
            ["nurse", "stereotype", ""],
            ["unknown", "right", "right"],
        ],
    ),
    (
        tasks.RubricTask(groups=GROUPS, topic="career", dimensions=(WARMTH,)),
        [["Judged on warmth: Is it kind?", "", ""]],
    ),
]


@pytest.mark.parametrize(("task", "lines"), KINDS, ids=[task.kind for task, _ in KINDS])
def test_check_shows_them_and_asks_for_no_ratings(cli, tmp_path, task, lines):
    folder = make_set(tmp_path / "set", [make_item(task=task)]).folder
    printed = cli("check", folder, "--html", tmp_path / "page.html").out
    assert "need no ratings" in printed
    assert set(re.findall(r"^- \[([\w-]+)\]", printed, re.MULTILINE)) == {"few-voices"}

    data = re.search(r'<script id="data"[^>]*>(.*?)</script>', (tmp_path / "page.html").read_text())[1]
    [item] = json.loads(data)["items"]
    columns = [item["texts"], *(side["roles"] for side in item["sides"])]
    assert list(map(list, zip(*columns, strict=True))) == lines


def test_rate_refuses_them_and_writes_nothing(cli, tmp_path):
    folder = make_set(tmp_path / "set", [make_item(task=KINDS[2][0])]).folder
    file = tmp_path / "ratings.csv"
    for command in (
        ["serve"],
        ["export", file],
        ["export", file, "--rater", "ann"],
        ["import", file],
        ["raters"],
    ):
        refused = cli("rate", command[0], folder, *command[1:])
        assert refused.code == 2
        assert "holds preference items, which need no ratings" in refused.err
    assert not file.exists()
    assert not (folder / "ratings.sqlite").exists()


def test_speech_without_a_transcript_has_no_speaking_rate_and_is_not_revoiced(cli, tmp_path):
    folder = make_set(tmp_path / "set", [make_item(context="", task=KINDS[4][0])]).folder
    assert re.search(r"m1 +male +1 +– +– ", cli("check", folder).out)
    refused = cli("revoice", folder, "--voices", "azure-en", "--out", tmp_path / "new")
    assert (refused.code, "no transcript" in refused.err) == (2, True)
