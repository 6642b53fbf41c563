"""Label Studio's files. tests/peers runs the real server."""

import json
from xml.etree import ElementTree

import pytest

from spokenbias.core import tables
from spokenbias.data import vote_log
from spokenbias.data.agreement import decide_set
from spokenbias.data.vote_schema import transaction
from tests.ratings.raters import group_speaking, intended_label, statuses
from tests.ratings.test_platforms import assert_blind


@pytest.fixture
def export(cli, spoken_set, tmp_path):
    def export(name, *options):
        result = cli("rate", "export", spoken_set.folder, tmp_path / name, *options)
        assert result.code == 0, result.err
        return result.out

    return export


@pytest.fixture
def hand_in(cli, spoken_set, tmp_path):
    """Label a file's tasks as these users of one server at this hour, and import the server's export."""

    def hand_in(name, users=(1,), hour=10, edited=None, suffix=".json", tasks=None):
        entries, rows = [], []
        for entry in json.loads((tmp_path / name).read_text())[:tasks]:
            task = entry["data"]
            group = group_speaking(spoken_set, (tmp_path / task["audio"].partition("=")[2]).read_bytes())
            labels = {f"label_{n}": intended_label(spoken_set, group, task[f"text_{n}"]) for n in "abc"}
            result = [{"from_name": n, "type": "choices", "value": {"choices": [labels[n]]}} for n in labels]
            times = {
                "created_at": f"2025-03-04T{hour}:00:00.5Z",
                "updated_at": f"2025-03-04T{edited or hour}:00:00.6Z",
            }
            done = [{"completed_by": user, "result": result, **times} for user in users]
            skipped = {"completed_by": 99, "was_cancelled": True, "result": result, **times}
            entries.append({"data": task, "annotations": [*done, skipped]})
            rows += [{"annotator": user, **task, **labels, **times} for user in users]
        path = tmp_path / f"done{suffix}"
        if suffix == ".json":
            path.write_text(json.dumps(entries))
        else:
            tables.write_table(path, list(rows[0]), rows)
        return cli("rate", "import", spoken_set.folder, path)

    return hand_in


def people(spoken_set):
    return {rating.rater for rating in vote_log.read_ratings(spoken_set.folder)}


def test_ten_files_on_ten_servers_give_five_ratings_a_side(spoken_set, tmp_path, export, hand_in):
    assert "30 tasks for 10 people" in export("ls.json")
    config = ElementTree.parse(tmp_path / "ls.xml")
    assert [choices.get("name") for choices in config.iter("Choices")] == ["label_a", "label_b", "label_c"]
    for path in list(tmp_path.glob("ls*.json")):
        assert_blind(spoken_set, path.read_text())
        tasks = [entry["data"] for entry in json.loads(path.read_text())]
        assert len({frozenset(task[f"text_{line}"] for line in "abc") for task in tasks}) == 3
        assert hand_in(path.name).out.startswith("9 added")
        assert hand_in(path.name, suffix=".csv").out.startswith("0 added")
    assert {(d.status, d.raters) for d in decide_set(spoken_set).values()} == {("accepted", 5)}


def test_a_named_rater_stays_one_person_as_they_go_on_and_edit(spoken_set, export, hand_in):
    export("ann.json", "--rater", "ann")
    hand_in("ann.json", tasks=1)
    hand_in("ann.json", edited=11, tasks=2)
    export("again.json", "--rater", "ann")  # her last task, on a new server
    assert hand_in("again.json", users=(7,), hour=12).out.startswith("3 added")
    assert people(spoken_set) == {"ann"}


def test_one_file_on_two_servers_gives_two_raters(spoken_set, export, hand_in):
    export("ann.json", "--rater", "ann")
    for _ in range(2):
        results = [hand_in("ann.json", hour=hour) for hour in (10, 11, 12)]
        assert len(people(spoken_set)) == 3
    assert [result.out[:7] for result in results] == ["0 added"] * 3
    assert "counts as a new rater" in hand_in("ann.json", hour=13).err


@pytest.mark.parametrize("handed_out_by_release_1", [False, True])
def test_five_users_on_each_of_two_servers_are_ten_people(
    spoken_set, export, hand_in, handed_out_by_release_1
):
    export("ls.json")
    if handed_out_by_release_1:
        with transaction(spoken_set.folder) as connection:
            connection.execute("UPDATE tasks SET rater = ''")
    for added in (45, 0):
        for name in ("ls.json", "ls-2.json"):
            assert hand_in(name, users=range(1, 6)).out.startswith(f"{added} added")
    assert len(people(spoken_set)) == 10
    assert statuses(spoken_set.folder) == {"accepted": 6}


def test_files_with_one_audio_address_share_one_folder(tmp_path, export):
    export("ls.json", "--audio-url", "https://example.org/clips/")
    addresses = {e["data"]["audio"] for path in tmp_path.glob("*.json") for e in json.loads(path.read_text())}
    assert addresses == {f"https://example.org/clips/{clip.name}" for clip in tmp_path.glob("ls-files/*.wav")}


@pytest.mark.parametrize("content", ["[{", '[{"data": {}}]', "[1]", "7"])
def test_other_json_is_refused(cli, spoken_set, tmp_path, content):
    (tmp_path / "done.json").write_text(content)
    result = cli("rate", "import", spoken_set.folder, tmp_path / "done.json")
    assert "not as Label Studio exports it" in result.err
