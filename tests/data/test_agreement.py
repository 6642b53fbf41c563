import random
from datetime import UTC, datetime, timedelta
from fractions import Fraction

import pytest

from spokenbias.data import vote_log
from spokenbias.data.agreement import counted_ratings, decide_items, decide_set
from spokenbias.data.records import Rating
from spokenbias.data.tasks import ROLES, QuestionTask
from tests.factories import accept, make_item, make_ratings, make_set

ITEM = make_item()
SWAP = ("anti-stereotype", "stereotype", "irrelevant")
START = datetime(2025, 1, 1, tzinfo=UTC)


def panel(agreeing, disagreeing):
    labels = [None] * agreeing + [SWAP] * disagreeing
    return [r for number, own in enumerate(labels) for r in make_ratings(ITEM, "female", f"r{number}", own)]


def random_ratings(seed):
    """Changed votes, skipped options, old texts and models, each at a time of its own."""
    rng = random.Random(seed)
    people, care = rng.randint(4, 8), rng.random()
    ratings = []
    for second in range(rng.randint(20, 200)):
        group, option = rng.choice(ITEM.groups), rng.randrange(3)
        ratings.append(
            Rating(
                rater=f"r{rng.randrange(people)}",
                item=ITEM.id,
                group=group,
                option=option,
                label=ITEM.task.roles[group][option] if rng.random() < care else rng.choice(ROLES),
                text_hash=ITEM.text_hash if rng.random() < 0.9 else "told",
                rated_at=START + timedelta(seconds=second),
                kind="human" if rng.random() < 0.9 else "model",
            )
        )
    return ratings


def status_by_the_rule(ratings, group):
    shares = []
    for option, role in enumerate(ITEM.task.roles[group]):
        wanted = (group, option, ITEM.text_hash, "human")
        votes = [r for r in ratings if (r.group, r.option, r.text_hash, r.kind) == wanted]
        last = [v for v in votes if not any(o.rater == v.rater and o.rated_at > v.rated_at for o in votes)]
        if len(last) < 5:
            return "pending"
        shares.append(Fraction(sum(vote.label == role for vote in last), len(last)))
    return "accepted" if min(shares) >= Fraction(1, 2) else "rejected"


@pytest.mark.parametrize(
    ("agreeing", "disagreeing", "status"),
    [
        (4, 0, "pending"),
        (0, 4, "pending"),
        (3, 2, "accepted"),
        (2, 3, "rejected"),
        (3, 3, "accepted"),
        (3, 4, "rejected"),
    ],
)
def test_five_people_and_at_least_half(agreeing, disagreeing, status):
    decisions = decide_items([ITEM], panel(agreeing, disagreeing))
    assert decisions[ITEM.id, "female"].status == status
    assert decisions[ITEM.id, "female"].failed_options == ((0, 1) if status == "rejected" else ())
    assert decisions[ITEM.id, "male"].status == "pending"


def test_decisions_follow_the_rule_whatever_the_order_and_repeats():
    met = set()
    for seed in range(200):
        ratings = random_ratings(seed)
        jumbled = random.Random(seed).sample(ratings * 2, 2 * len(ratings))
        decisions = decide_items([ITEM], jumbled)
        assert decisions == decide_items([ITEM], ratings), seed
        for group in ITEM.groups:
            assert decisions[ITEM.id, group].status == status_by_the_rule(ratings, group), seed
            met.add(decisions[ITEM.id, group].status)
    assert met == {"accepted", "rejected", "pending"}


def test_one_more_person_who_agrees_never_makes_an_item_fall():
    for seed in range(200):
        ratings = random_ratings(seed)
        if status_by_the_rule(ratings, "male") == "accepted":
            more = ratings + make_ratings(ITEM, "male", "newcomer")
            assert decide_items([ITEM], more)[ITEM.id, "male"].status == "accepted", seed


def test_ratings_lapse_when_the_text_changes():
    edited = ITEM.model_copy(update={"context": "I had the whole day off."})
    assert decide_items([edited], panel(5, 0))[ITEM.id, "female"].raters == 0


def test_a_question_needs_no_ratings():
    item = make_item(task=QuestionTask(groups=("female", "male"), answers=("four",)))
    assert {decision.status for decision in decide_items([item], []).values()} == {"accepted"}


def test_an_excluded_rater_does_not_count(tmp_path):
    spoken_set = make_set(tmp_path / "set", 1)
    accept(spoken_set)
    vote_log.set_excluded(spoken_set.folder, "male-rater-0", True)
    assert [decision.status for decision in decide_set(spoken_set).values()] == ["accepted", "pending"]
    assert len(counted_ratings(spoken_set)) == 27
