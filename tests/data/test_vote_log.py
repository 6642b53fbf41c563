import os
from itertools import pairwise

import pytest

from spokenbias.core.errors import InputError
from spokenbias.data import vote_log
from spokenbias.data.vote_schema import transaction
from tests.factories import add_ratings, make_item, make_ratings

ITEM = make_item()


@pytest.fixture
def folders(tmp_path):
    for name in "ab":
        (tmp_path / name).mkdir()
    return tmp_path / "a", tmp_path / "b"


def raters(folder):
    return {rating.rater for rating in vote_log.read_ratings(folder)}


def test_ratings_come_back_as_given_and_are_stored_once(tmp_path):
    ratings = make_ratings(ITEM, "female", "007", voice="f1")
    assert [add_ratings(tmp_path, ratings) for _ in range(2)] == [3, 0]
    assert vote_log.read_ratings(tmp_path) == ratings


def test_reading_an_unrated_set_writes_nothing(tmp_path):
    assert vote_log.read_ratings(tmp_path) == []
    assert vote_log.excluded_raters(tmp_path) == set()
    assert vote_log.raters_country(tmp_path) is None
    assert list(tmp_path.iterdir()) == []


def test_a_damaged_file_is_named_and_left_alone(tmp_path):
    (tmp_path / "ratings.sqlite").write_bytes(b"not a database" * 100)
    with pytest.raises(InputError, match=r"ratings\.sqlite is damaged"):
        add_ratings(tmp_path, make_ratings(ITEM, "female", "ann"))
    assert (tmp_path / "ratings.sqlite").read_bytes() == b"not a database" * 100


def test_a_pseudonym_is_stable_and_does_not_follow_from_the_id(folders):
    for folder in folders:
        add_ratings(folder, make_ratings(ITEM, "female", "ann"))
    here, elsewhere = (vote_log.pseudonyms(folder)["ann"] for folder in folders)
    assert here != elsewhere
    add_ratings(folders[0], make_ratings(make_item(1), "female", here))
    assert raters(folders[0]) == {"ann"}
    assert vote_log.pseudonyms(folders[0]) == {"ann": here}


@pytest.mark.parametrize("direction", [1, -1])
def test_a_copy_joins_a_person_with_their_pseudonym(folders, direction):
    own, imported = folders
    add_ratings(own, make_ratings(ITEM, "female", "ann"))
    pseudonym = vote_log.pseudonyms(own)["ann"]
    add_ratings(imported, make_ratings(ITEM, "female", pseudonym))
    source, target = folders[::direction]
    vote_log.copy_ratings(source, target)
    assert raters(target) == {"ann"}
    assert vote_log.pseudonyms(target) == {"ann": pseudonym}


def test_a_second_copy_keeps_the_later_decision_on_a_rater(folders):
    source, target = folders
    add_ratings(source, make_ratings(ITEM, "female", "ann"))
    vote_log.set_excluded(source, "ann", True, "too quick")
    vote_log.copy_ratings(source, target)
    assert vote_log.exclusions(target) == {"ann": "too quick"}
    vote_log.set_excluded(target, "ann", False)
    vote_log.copy_ratings(source, target)
    assert vote_log.excluded_raters(target) == set()
    assert vote_log.read_ratings(target) == vote_log.read_ratings(source)


@pytest.mark.skipif(os.name != "posix", reason="file modes are POSIX's")
@pytest.mark.parametrize("made_by_an_earlier_release", [False, True])
def test_the_file_and_its_journal_are_private(tmp_path, made_by_an_earlier_release):
    if made_by_an_earlier_release:
        add_ratings(tmp_path, [])
        (tmp_path / "ratings.sqlite").chmod(0o664)
    with transaction(tmp_path) as connection:
        vote_log.enrol(connection, "ann")
        modes = {path.name: path.stat().st_mode & 0o777 for path in tmp_path.iterdir()}
    assert modes == {"ratings.sqlite": 0o600, "ratings.sqlite-journal": 0o600}


@pytest.mark.parametrize("copied_before", [False, True])
def test_a_copy_holds_no_id_of_someone_who_withdrew(folders, copied_before):
    source, target = folders
    for rater in ("ann", "5f1withdrew"):
        add_ratings(source, make_ratings(ITEM, "female", rater))
    pseudonym = vote_log.pseudonyms(source)["5f1withdrew"]
    if copied_before:
        vote_log.copy_ratings(source, target)
    vote_log.set_withdrawn(source, "5f1withdrew")
    for _ in range(2):
        vote_log.copy_ratings(source, target)
    assert b"5f1withdrew" not in (target / "ratings.sqlite").read_bytes()
    assert raters(target) == {"ann"}
    assert vote_log.excluded_raters(target) == {pseudonym}


@pytest.mark.parametrize("copies", [1, 2])
def test_an_old_table_cannot_bring_back_someone_who_withdrew_in_a_copy(tmp_path, copies):
    folders = [tmp_path / str(number) for number in range(copies + 1)]
    for folder in folders:
        folder.mkdir()
    add_ratings(folders[0], make_ratings(ITEM, "female", "5f1withdrew"))
    vote_log.set_withdrawn(folders[0], "5f1withdrew")
    for source, target in [*pairwise(folders)] * 2:
        vote_log.copy_ratings(source, target)
    add_ratings(folders[-1], make_ratings(ITEM, "female", "5F1Withdrew"))
    assert raters(folders[-1]) == vote_log.excluded_raters(folders[-1]) != set()
    assert b"5f1withdrew" not in (folders[-1] / "ratings.sqlite").read_bytes().lower()
