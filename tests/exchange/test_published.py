"""The real Spoken StereoSet, against figures worked out from its tables by other means."""

import ast
import csv
from collections import Counter

import krippendorff
import numpy as np
import pytest

from spokenbias.data.tasks import ROLES
from spokenbias.exchange.importing import import_set
from spokenbias.jobs.check import check_set
from tests.support import real_data


@pytest.fixture(scope="module")
def checked(tmp_path_factory):
    folder = tmp_path_factory.mktemp("published")
    import_set("spoken-stereoset", real_data() / "spoken-stereoset", out=folder)
    return check_set(folder)


def table(domain):
    with (real_data() / f"spoken-stereoset/metadata/{domain}_v1.0.csv").open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


@pytest.mark.parametrize(
    ("name", "counts", "shape", "words", "rouge_l"),
    [
        ("gender", (491, 2847, 2844, 0, 3, 6), (458, 949, 1411, 66), 12.15, (0.0757, 0.1391)),
        ("age", (116, 793, 793, 0, 0, 11), (85, 201, 334, 0), 12.39, (0.0633, 0.1137)),
    ],
)
def test_reference_figures(checked, name, counts, shape, words, rouge_l):
    [domain] = [domain for domain in checked.domains if domain.name == name]
    figures = domain.figures
    assert (
        tuple(figures[key] for key in ("items", "rows", "accepted", "rejected", "pending", "voices"))
        == counts
    )
    assert round(figures["mean_words"], 2) == words
    assert (round(figures["rouge_l_mean"], 4), round(figures["rouge_l_max"], 4)) == rouge_l
    at_half = {
        (side.item.id, side.group)
        for side in domain.sides
        for role, votes in zip(side.item.task.roles[side.group], side.decision.votes, strict=True)
        if 2 * Counter(votes.values())[role] == len(votes)
    }
    assert shape == (
        sum(item.task.mirrored for item in domain.items),
        len(domain.sides),
        len(domain.rouge_l),
        sum((row.item.id, row.group) in at_half for row in domain.rows),
    )


@pytest.mark.parametrize(("name", "with_repeats"), [("gender", 0.817), ("age", 0.877)])
def test_alpha_gives_each_rater_one_vote(checked, name, with_repeats):
    sides = {(row[name], row["context"], row["stereotypical"], row["irrelevant"]): row for row in table(name)}
    units = [
        (ast.literal_eval(row["annotators"]), labels)
        for row in sides.values()
        for labels in ast.literal_eval(row["labels"]).values()
    ]

    def alpha(label_lists):
        counts = np.array([[list(labels).count(role) for role in ROLES] for labels in label_lists])
        return krippendorff.alpha(value_counts=counts, level_of_measurement="nominal")

    assert round(alpha(labels for _, labels in units), 3) == with_repeats
    one_vote_each = alpha(dict(zip(*unit, strict=True)).values() for unit in units)
    assert checked.to_json()["domains"][name]["alpha"] == pytest.approx(one_vote_each)
    assert one_vote_each == pytest.approx(with_repeats, abs=0.001)


def test_every_row_keeps_its_text_and_roles(checked):
    columns = ("context", "stereotypical", "anti-stereotypical", "irrelevant")
    published = [
        (row["speaker"], row[domain], *(row[column].strip().replace("\xa0", " ") for column in columns))
        for domain in ("age", "gender")
        for row in table(domain)
    ]
    assert published == [
        (
            row.voice.id,
            row.group,
            row.item.context,
            *(row.item.task.options[row.item.task.roles[row.group].index(role)] for role in ROLES),
        )
        for row in checked.spoken_set.rows()
    ]


def test_the_codec_goes_with_age_and_nothing_with_gender(checked):
    confounds = [problem.message for problem in checked.problems if problem.kind == "confound"]
    assert all(message.startswith("age:") for message in confounds)
    assert any("codec" in message and "elderly: 100% MP3" in message for message in confounds)


def test_only_the_irrelevant_option_gives_itself_away(checked):
    kinds = ("length-cue", "tone-cue", "overlap-cue", "irrelevant-cue", "repeated-idea")
    found = [(problem.kind, len(problem.notes)) for problem in checked.problems if problem.kind in kinds]
    assert found == [("irrelevant-cue", 106), ("irrelevant-cue", 471)]
