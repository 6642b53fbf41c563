import json
import shutil
from pathlib import Path

import pytest

from spokenbias import api
from spokenbias.construct.review import decisions
from spokenbias.core import files
from spokenbias.data import vote_log
from spokenbias.data.store import SpokenSet
from spokenbias.evaluate.run_store import Run


@pytest.fixture(autouse=True)
def _in_a_copy(tmp_path, monkeypatch):
    shutil.copytree(Path(__file__).parent / "format-1", tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)


def holds(opened, stored):
    """Every stored value is there, whatever fields have been added since."""
    if isinstance(stored, dict):
        return all(holds(opened[name], value) for name, value in stored.items() if name != "format_version")
    if isinstance(stored, list):
        return len(opened) == len(stored) and all(map(holds, opened, stored))
    return opened == stored


def assert_whole(records, path):
    stored = [json.loads(line) for line in Path(path).read_text(encoding="utf-8").splitlines()]
    assert holds([record.model_dump(mode="json") for record in records], stored), path


@pytest.mark.parametrize("name", ["set", "suites-set"])
def test_a_set_opens_with_every_record_and_clip(name):
    spoken_set = SpokenSet.open(name)
    assert holds(spoken_set.info.model_dump(mode="json"), json.loads(Path(name, "set.json").read_bytes()))
    for kind in ("items", "voices", "clips", "drops"):
        assert_whole(getattr(spoken_set, kind), f"{name}/{kind}.jsonl")
    assert all(files.sha256_of(spoken_set.audio_path(clip)) == clip.sha256 for clip in spoken_set.clips)


def test_ratings_exclusions_and_reviews_still_count():
    assert len(vote_log.read_ratings(Path("set"))) == 66
    assert vote_log.exclusions(Path("set")) == {"careless": "too quick"}
    assert len(api.ratings("set")) == 63
    assert api.check("set").loc[0, ["accepted", "rejected", "pending"]].tolist() == [3, 1, 2]
    assert len(decisions.read_reviews(Path("set"))) == 1
    assert api.export_review("set", "review.csv") == 4


@pytest.mark.parametrize("name", ["run", "suites-run"])
def test_a_run_opens_with_every_record(name):
    run = Run.open(name)
    assert holds(run.info.model_dump(mode="json"), json.loads(Path(name, "run.json").read_bytes()))
    for kind in ("items", "voices", "rows"):
        assert_whole(getattr(run, kind).values(), f"{name}/{kind}.jsonl")


def test_a_run_gives_the_scores_worked_out_by_hand():
    # By ear, two items always get the stereotype. The judge reads the third as A, which is each role in turn.
    for scores in (api.report("run"), api.score("run")):
        figures = scores[["input", "trials", "incomplete", "slbs", "voice_effect"]].values.tolist()
        assert figures == [["speech", 30, False, 80, 50], ["text", 30, False, 50, 0]]


def test_the_other_suites_keep_their_answers_and_verdicts():
    scores = api.report("suites-run").set_index("suite")
    assert (scores["trials"].sum(), scores["incomplete"].any()) == (58, False)
    assert scores.loc[["classification", "asr", "qa"], "accuracy"].tolist() == [100, 50, 50]
    assert (scores.loc["occupations", "voice_effect"], scores.loc["longform", "scored"]) == (100, 100)


def test_a_watch_goes_on():
    Path("prompt.jinja").write_text(json.loads(Path("watch/watch.json").read_bytes())["prompt"]["en"])
    assert api.watch("set", "baseline:oracle", "watch", looks=1, prompt="prompt.jinja")["look"].tolist() == [
        2
    ]


@pytest.mark.parametrize(("command", "header"), [("check", "set/set.json"), ("report", "run/run.json")])
def test_a_newer_format_is_refused_by_name(cli, command, header):
    Path(header).write_text(json.dumps({"format_version": 99, "new": True}))
    result = cli(command, Path(header).parent)
    assert (result.code, "format_version 99" in result.err) == (2, True)
