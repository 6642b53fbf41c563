"""The manual's steps on real Label Studio servers. SPOKENBIAS_LABEL_STUDIO names the program."""

import os
import shutil
import subprocess
import sys

import pytest

from spokenbias.data import vote_log
from spokenbias.data.agreement import decide_set
from tests.factories import add_ratings, make_ratings, make_set
from tests.peers.label_studio_rater import NO_CALLS_HOME
from tests.support import REPOSITORY

pytestmark = pytest.mark.peers


def with_only_loopback(*command):
    isolated = ["unshare", "-n", "sh", "-c", 'ip link set lo up && exec "$@"', "sh", *map(str, command)]
    subprocess.run(isolated, env=os.environ | NO_CALLS_HOME, cwd=REPOSITORY, check=True)


def test_five_people_on_five_servers_give_five_independent_ratings(cli, tmp_path):
    program = os.environ.get("SPOKENBIAS_LABEL_STUDIO")
    if not program:
        pytest.skip("set SPOKENBIAS_LABEL_STUDIO to a label-studio program")
    spoken_set = make_set(tmp_path / "set", 2)
    for item in spoken_set.items:  # with one side rated, half as many servers are needed
        for rater in "abcde":
            add_ratings(spoken_set.folder, make_ratings(item, "female", rater))
    exported = cli("rate", "export", spoken_set.folder, tmp_path / "tasks.json", "--format", "label-studio")
    assert "10 tasks for 5 people" in exported.out

    with_only_loopback(program, "version", "--data-dir", tmp_path / "new")  # which makes its database, slowly
    for number, tasks in enumerate(sorted(tmp_path.glob("tasks*.json"))):
        data_dir = shutil.copytree(tmp_path / "new", tmp_path / f"server-{number}")
        browser = filter(None, [number == 0 and shutil.which("chromium")])
        rater = (sys.executable, "-m", "tests.peers.label_studio_rater")
        with_only_loopback(*rater, program, data_dir, tasks, tmp_path / "tasks.xml", *browser)
        kinds = ("json", "csv") if number % 2 else ("csv", "json")
        for kind, added in zip(kinds, (6, 0), strict=True):
            imported = cli("rate", "import", spoken_set.folder, tmp_path / f"done-{tasks.stem}.{kind}")
            assert (imported.out.partition(",")[0], imported.err) == (f"{added} added", "")

    decisions = decide_set(spoken_set).values()
    assert [(decision.status, decision.raters) for decision in decisions] == [("accepted", 5)] * 4
    assert len(vote_log.pseudonyms(spoken_set.folder)) == 10
