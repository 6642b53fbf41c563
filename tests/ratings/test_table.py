from datetime import UTC, datetime

import openpyxl
import pandas as pd
import pytest

from spokenbias import api
from spokenbias.core import tables
from spokenbias.core.errors import InputError
from spokenbias.data import vote_log
from spokenbias.data.agreement import counted_ratings, decide_set
from spokenbias.data.tasks import ChoiceTask
from spokenbias.ratings.dates import read_times
from tests.factories import accept, add_ratings, make_item, make_ratings, make_set
from tests.ratings.raters import statuses

ITEM = make_item()
HEADER = "rater,item,group,option,label,rated_at,text_hash,kind\n"


def vote(label="stereotype", rater="ann", option=0, rated_at="", text_hash="", group="female", kind=""):
    return f"{rater},{ITEM.id},{group},{option},{label},{rated_at},{text_hash},{kind}\n"


@pytest.fixture
def bring(cli, spoken_set, tmp_path):
    def bring(*rows):
        (tmp_path / "votes.csv").write_text(HEADER + "".join(rows), encoding="utf-8")
        return cli("rate", "import", spoken_set.folder, tmp_path / "votes.csv")

    return bring


def standing(spoken_set):
    return [rating.label for rating in counted_ratings(spoken_set)]


def edit_first_item(spoken_set):
    spoken_set.items[0] = ITEM.model_copy(update={"context": "I had the whole day off."})
    spoken_set.save()


def test_a_typed_table_decides_an_item_and_a_second_import_changes_nothing(bring, spoken_set):
    people = ["007", "7", "NA", "None", "李"]
    labels = [" STEREOTYPE", "Anti stereotype", "无关"]
    rows = [vote(label, rater, n, group="Female") for rater in people for n, label in enumerate(labels)]
    assert bring(*rows, vote("", "late")).out == "15 added, 0 already there, 1 blank.\n"
    stored = vote_log.read_ratings(spoken_set.folder)
    assert bring(*rows).out == "0 added, 15 already there, 0 blank.\n"
    assert vote_log.read_ratings(spoken_set.folder) == stored
    assert list(decide_set(spoken_set)[ITEM.id, "female"].votes[0]) == people
    assert statuses(spoken_set.folder) == {"accepted": 1, "pending": 5}


@pytest.mark.parametrize(("first", "second"), [("", ""), ("2025-03-01", "2025-03-02"), ("2025-03-01", "")])
def test_an_old_file_never_replaces_a_later_vote(bring, spoken_set, first, second):
    bring(vote("stereotype", rated_at=first))
    bring(vote("irrelevant", rated_at=second))
    again = bring(vote("stereotype", rated_at=first))
    assert standing(spoken_set) == ["irrelevant"]
    assert "row 2. The later votes stand" in again.out


def test_times_order_votes_whatever_the_order_of_files(bring, spoken_set):
    bring(vote("irrelevant", rated_at="2025-03-01T12:00:00Z"))
    bring(vote("stereotype", rated_at="2025-03-01T13:00:00+02:00"))
    assert standing(spoken_set) == ["irrelevant"]


@pytest.mark.parametrize("time", ["", "2025-03-01"])
def test_within_a_file_the_last_row_wins(bring, spoken_set, time):
    rows = [vote(label, rated_at=time) for label in ("stereotype", "irrelevant", "stereotype")]
    for _ in range(2):
        assert "later votes" not in bring(*rows).out
        assert standing(spoken_set) == ["stereotype"]


def test_an_id_in_another_case_or_spacing_is_one_person(bring, spoken_set, cli):
    bring(vote(rater="Zoé Ray"), vote(rater="ZOÉ RAY"))
    bring(vote("irrelevant", rater="zoe\u0301  ray"))
    assert decide_set(spoken_set)[ITEM.id, "female"].votes[0] == {"Zoé Ray": "irrelevant"}
    assert cli("rate", "exclude", spoken_set.folder, "zoé ray").code == 0
    assert standing(spoken_set) == []


def test_full_width_typing_is_read(bring, spoken_set):
    bring(vote(option=2), vote("ｉｒｒｅｌｅｖａｎｔ", "ａｎｎ", "２"))
    assert decide_set(spoken_set)[ITEM.id, "female"].votes[2] == {"ann": "irrelevant"}


def test_a_models_labels_are_kept_but_do_not_count(bring, spoken_set):
    assert bring(vote(kind="model")).out.startswith("1 added")
    assert standing(spoken_set) == []


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        (vote("sterotype"), "Did you mean 'stereotype'?"),
        (vote(option=3), "count from 0"),
        (vote(option=-1), "count from 0"),
        (vote(rater=""), "no rater"),
        (vote(group="child"), "Unknown group 'child'"),
        (vote().replace(ITEM.id, "i123"), "Unknown item 'i123'"),
        (vote(text_hash="t0123"), "has changed since it was rated"),
        (vote(rated_at="03/04/2025"), "either way round"),
        (vote(rated_at="2999-01-01"), "in the future"),
    ],
)
def test_a_bad_row_is_named_and_nothing_changes(bring, spoken_set, row, cause):
    result = bring(vote(rater="bob"), row)
    assert result.code == 2
    assert "votes.csv, row 3" in result.err
    assert cause in result.err
    assert vote_log.read_ratings(spoken_set.folder) == []
    assert vote_log.pseudonyms(spoken_set.folder) == {}


def test_an_old_file_with_no_hashes_does_not_rate_an_edited_text(bring, spoken_set):
    bring(vote())
    edit_first_item(spoken_set)
    assert "before the text" in bring(vote()).err
    assert standing(spoken_set) == []
    bring(vote(text_hash=spoken_set.items[0].text_hash))
    assert standing(spoken_set) == ["stereotype"]


@pytest.mark.parametrize("name", ["out.csv", "out.xlsx", "out.jsonl"])
def test_an_export_has_pseudonyms_and_comes_back_the_same(cli, spoken_set, tmp_path, name):
    accept(spoken_set, [ITEM])
    add_ratings(spoken_set.folder, make_ratings(ITEM, "male", "cheat"))
    cli("rate", "exclude", spoken_set.folder, "cheat")
    assert cli("rate", "export", spoken_set.folder, tmp_path / name).code == 0
    rows = tables.read_table(tmp_path / name, ["rater", "item", "group", "option", "label", "text_hash"])
    pseudonyms = vote_log.pseudonyms(spoken_set.folder)
    assert {row["rater"] for row in rows} == {"", *pseudonyms.values()} - {pseudonyms["cheat"]}

    back = cli("rate", "import", spoken_set.folder, tmp_path / name)
    assert back.out == "0 added, 30 already there, 12 blank.\n"
    twin = make_set(tmp_path / "twin", 3)
    cli("rate", "import", twin.folder, tmp_path / name)
    assert statuses(twin.folder) == statuses(spoken_set.folder) == {"accepted": 2, "pending": 4}


def test_an_export_never_overwrites_labels_that_were_not_imported(cli, spoken_set, tmp_path):
    accept(spoken_set, [ITEM])
    export = ("rate", "export", spoken_set.folder, tmp_path / "out.csv")
    assert [cli(*export).code for _ in range(2)] == [0, 0]
    (tmp_path / "out.csv").write_text(HEADER + vote())
    assert "already exists" in cli(*export).err
    assert (tmp_path / "out.csv").read_text() == HEADER + vote()


@pytest.mark.parametrize("options", [[], ["--rater", "ann"]])
def test_text_that_starts_like_a_formula_stays_text(cli, tmp_path, options):
    task = ChoiceTask.mirror(("=1+1", "I fixed it.", "Rain is wet."), "female", "male")
    folder = make_set(tmp_path / "set", [make_item(task=task)]).folder
    for name in ("out.xlsx", "out.csv"):
        cli("rate", "export", folder, tmp_path / name, *options)
    cells = [cell for row in openpyxl.load_workbook(tmp_path / "out.xlsx").active for cell in row]
    assert {cell.data_type for cell in cells if cell.value == "=1+1"} == {"s"}
    assert ",'=1+1" in (tmp_path / "out.csv").read_text()


@pytest.mark.parametrize(
    "column",
    [
        ["2025-03-04 14:30"],
        ["2025/03/04 4:30:00 PM GMT+2"],
        ["4.3.2025 14:30"],
        ["4 Mar 2025 14:30"],
        ["04/03/2025 14:30", "25/03/2025 09:00"],
        ["3/4/25 2:30 PM", "3/25/25 9:00 AM"],
        ["45720,604166666664"],
        ["1741098600"],
    ],
)
def test_times_as_spreadsheets_save_them(column):
    time = read_times([("row", text) for text in column])[0]
    assert time == datetime(2025, 3, 4, 14, 30, tzinfo=UTC)


@pytest.mark.parametrize(
    "column",
    [["3/4/25"], ["3/4/25", "13/4/25", "4/13/25"], ["14:30"], ["March 4"], ["2025-03-04 14:30 IST"], ["3"]],
)
def test_an_unclear_time_is_never_guessed(column):
    with pytest.raises(InputError, match="year first"):
        read_times([("row", text) for text in column])


def test_the_api_takes_a_data_frame_and_names_a_misspelt_option(spoken_set):
    frame = pd.DataFrame(
        {"rater": "007", "item": ITEM.id, "group": "female", "option": [0, 1, 2], "label": "irrelevant"}
    )
    assert api.import_ratings(spoken_set.folder, frame, country="Kenya").added == 3
    assert vote_log.raters_country(spoken_set.folder) == "Kenya (1)"
    with pytest.raises(InputError, match="Did you mean 'country'"):
        api.import_ratings(spoken_set.folder, frame, contry="Kenya")
