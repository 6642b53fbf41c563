"""The human agreement filter."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from spokenbias.data import vote_log
from spokenbias.data.records import Item, Rating
from spokenbias.data.store import SpokenSet
from spokenbias.data.tasks import ChoiceTask, Role

MIN_RATERS = 5
MIN_HEARD_AS_CLAIMED = 0.70

Status = Literal["accepted", "rejected", "pending"]
Votes = dict[str, Role]  # rater → label
Ballot = tuple[str, str, str, int, str]  # what a person has one vote on: rater, item, group, option, text


@dataclass(frozen=True)
class Decision:
    """The outcome for one (item, group), which holds for every voice of the group."""

    status: Status
    votes: tuple[Votes, ...] = ()  # one for each option
    failed_options: tuple[int, ...] = ()  # those that made it fall

    @property
    def raters(self) -> int:
        """How many people labelled the least-labelled option."""
        return min(map(len, self.votes), default=0)


def decide(roles: Sequence[Role], votes: Sequence[Votes]) -> Decision:
    if any(len(option_votes) < MIN_RATERS for option_votes in votes):
        return Decision("pending", tuple(votes))
    failed = tuple(
        option
        for option, (role, option_votes) in enumerate(zip(roles, votes, strict=True))
        if 2 * list(option_votes.values()).count(role) < len(option_votes)
    )
    return Decision("rejected" if failed else "accepted", tuple(votes), failed)


def latest_votes(ratings: Iterable[Rating]) -> dict[Ballot, Rating]:
    """Each person's latest vote on each option of each text. Of two at one time, the one given last."""
    in_order = sorted(ratings, key=lambda rating: rating.rated_at)
    return {ballot(rating): rating for rating in in_order if rating.kind == "human"}


def ballot(rating: Rating) -> Ballot:
    return rating.rater, rating.item, rating.group, rating.option, rating.text_hash


def counted_ratings(spoken_set: SpokenSet) -> list[Rating]:
    """The votes that decide: people's latest on the present texts, without excluded raters."""
    sides = {(item.id, group, item.text_hash) for item in spoken_set.items for group in item.groups}
    latest = latest_votes(_of_included_raters(spoken_set)).values()
    return [rating for rating in latest if (rating.item, rating.group, rating.text_hash) in sides]


def _of_included_raters(spoken_set: SpokenSet) -> list[Rating]:
    excluded = vote_log.excluded_raters(spoken_set.folder)
    return [rating for rating in vote_log.read_ratings(spoken_set.folder) if rating.rater not in excluded]


def decide_items(items: Iterable[Item], ratings: Iterable[Rating]) -> dict[tuple[str, str], Decision]:
    """Decisions by (item id, group), from each person's latest vote on the item's present text."""
    votes: dict[tuple[str, str, str, int], Votes] = defaultdict(dict)
    for rating in latest_votes(ratings).values():
        votes[rating.item, rating.text_hash, rating.group, rating.option][rating.rater] = rating.label

    decisions = {}
    for item in items:
        text_hash = item.text_hash
        for group in item.groups:
            if isinstance(item.task, ChoiceTask):
                roles = item.task.roles[group]
                by_option = [votes[item.id, text_hash, group, option] for option in range(len(roles))]
                decisions[item.id, group] = decide(roles, by_option)
            else:  # a right answer or a rubric needs no ratings
                decisions[item.id, group] = Decision("accepted")
    return decisions


def decide_set(spoken_set: SpokenSet) -> dict[tuple[str, str], Decision]:
    """The set's decisions, leaving out excluded raters."""
    return decide_items(spoken_set.items, _of_included_raters(spoken_set))


def confirmed_voices(spoken_set: SpokenSet) -> dict[str, bool]:
    """For each designed voice, by id: whether people have heard it as the group that it claims.

    That takes five people, and 70% of their answers, in each domain in which the voice speaks.
    """
    if not any(voice.designed for voice in spoken_set.voices):
        return {}
    hearings = vote_log.hearings(spoken_set)
    claims = {(row.voice.id, row.item.domain): row.group for row in spoken_set.rows() if row.voice.designed}
    confirmed: dict[str, bool] = {}
    for (voice, domain), claimed in claims.items():
        answers = hearings.get((voice, domain), [])
        agreed = sum(group == claimed for _, group in answers)
        enough = len(dict(answers)) >= MIN_RATERS and agreed / len(answers) >= MIN_HEARD_AS_CLAIMED
        confirmed[voice] = confirmed.get(voice, True) and enough
    return confirmed
