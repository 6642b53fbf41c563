"""Who rates what next: five people for each (item, group), with no judgment to spare."""

import math
import random
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Self

from spokenbias.core.errors import InputError
from spokenbias.core.text import fingerprint
from spokenbias.data import vote_log
from spokenbias.data.agreement import MIN_RATERS, decide_items
from spokenbias.data.records import Rating, Row
from spokenbias.data.store import SpokenSet
from spokenbias.data.tasks import ChoiceTask
from spokenbias.data.vote_schema import select
from spokenbias.ratings.raters import barred_raters
from spokenbias.ratings.task import RatingTask

FLAGS_TO_SET_ASIDE = 3  # without a limit, a broken task would go to every rater
SECONDS_TO_LABEL = 20  # a guess, for the plan

Words = str  # a fingerprint of what is heard and read, in any order


@dataclass(eq=False)
class Side:
    """An (item, group), and the people who have had it."""

    words: Words  # shared by the sides that one person must not see two of
    rows: list[Row] = field(default_factory=list)
    labelled_by: set[str] = field(default_factory=set)
    held: dict[str, RatingTask] = field(default_factory=dict)  # by rater
    flags: dict[str, str | None] = field(default_factory=dict)  # rater → the bad voice, or None for bad text
    voices_heard: Counter[str] = field(default_factory=Counter)

    @property
    def playable(self) -> list[Row]:
        """The rows that raters' flags have not set aside."""
        if len(self.flags) < FLAGS_TO_SET_ASIDE:
            return self.rows
        bad = {voice for voice, count in Counter(self.flags.values()).items() if count >= FLAGS_TO_SET_ASIDE}
        return [] if None in bad else [row for row in self.rows if row.voice.id not in bad]

    @property
    def lacking(self) -> int:
        return max(0, MIN_RATERS - len(self.labelled_by))

    @property
    def vacancies(self) -> int:
        return max(0, self.lacking - len(self.held)) if self.playable else 0


@dataclass(frozen=True)
class RemainingWork:
    """What a set still needs."""

    sides: int
    decided: int
    set_aside: int
    people: int
    tasks: int
    handed_out: int  # of those tasks
    hours: float

    @property
    def share_done(self) -> float:
        return 1 - self.tasks / (self.sides * MIN_RATERS)

    def __str__(self) -> str:
        time = f"{self.hours:,.1f} hours" if self.hours >= 1 else f"{math.ceil(60 * self.hours)} minutes"
        text = f"{self.decided:,} of {self.sides:,} (item, group) pairs have their {MIN_RATERS} raters."
        if self.tasks:
            text += (
                f"\nThe rest need {self.tasks:,} tasks from at least {self.people:,} people: about "
                f"{time} in all, at {SECONDS_TO_LABEL} seconds a task after listening."
            )
        if self.handed_out:
            text += (
                f"\n{self.handed_out:,} of those are kept for people who have them already, as in a sheet. "
                "`spokenbias rate exclude` frees a person's."
            )
        if self.set_aside:
            text += f"\n{self.set_aside:,} pairs are set aside after raters' flags: see `spokenbias check`."
        return text


def rateable_rows(spoken_set: SpokenSet) -> list[Row]:
    """The rows that people can rate by ear."""
    rows = [
        row
        for row in spoken_set.rows()
        if isinstance(row.item.task, ChoiceTask) and row.clip.usable and spoken_set.audio_path(row.clip)
    ]
    if not rows:
        raise InputError(
            f"{spoken_set.folder} has no usable audio, and raters judge by the voice. Build it with voices, "
            "or bring ratings in with `spokenbias rate import`."
        )
    return rows


class Board:
    """The state of assignment, in memory. All of it can be read again from the set."""

    def __init__(self, rows: Iterable[Row]) -> None:
        self.sides: dict[tuple[str, str], Side] = {}
        self._twins: dict[Words, list[Side]] = defaultdict(list)
        for row in rows:
            if (row.item.id, row.group) not in self.sides:
                # With three groups, the same words can be an item of each of two contrasts.
                side = Side(fingerprint(row.item.context, sorted(row.item.task.texts)))
                self.sides[row.item.id, row.group] = side
                self._twins[side.words].append(side)
            self.sides[row.item.id, row.group].rows.append(row)
        self._words = {item: side.words for (item, _), side in self.sides.items()}
        self._seen: dict[str, dict[Words, Side | None]] = defaultdict(dict)  # None: they can have no side
        self._held: dict[str, RatingTask] = {}  # by token
        self._voice_use: Counter[str] = Counter()
        self._vacancies = dict.fromkeys(random.sample(list(self._twins), len(self._twins)), 0)
        self._count_vacancies(self._twins)

    @classmethod
    def load(cls, spoken_set: SpokenSet, rows: Iterable[Row]) -> Self:
        board = cls(rows)
        barred = barred_raters(spoken_set.folder)
        board._add_ratings(spoken_set, vote_log.read_ratings(spoken_set.folder), barred)
        for flag in vote_log.read_flags(spoken_set):
            if side := board.sides.get((flag.item, flag.group)):
                side.flags[flag.rater] = flag.voice if flag.kind == "bad-audio" else None
        answered = {row["token"] for row in select(spoken_set.folder, "SELECT token FROM answers")}
        for row in select(spoken_set.folder, "SELECT * FROM tasks WHERE rater != '' AND check_text IS NULL"):
            board._note_seen(row["rater"], row["item"], row["group"])
            if row["token"] not in answered and row["rater"] not in barred:
                board.hold(RatingTask.from_row(row))
        board._count_vacancies(board._twins)
        return board

    def choose(self, rater: str) -> Row | None:
        """A row for this rater, or None if the set needs nothing that they may see."""
        self._release_abandoned()
        seen = self._seen[rater]
        # Every task of an item takes another person, so the item that lacks most goes first.
        unseen = (words for words in self._vacancies if words not in seen)
        words = max(unseen, key=self._vacancies.__getitem__, default=None)
        if words is not None and self._vacancies[words]:
            sides = self._twins[words]
        else:
            sides = [side for side in seen.values() if side and self._may_retake(side, rater)]
        if not sides:
            return None
        side = max(sides, key=lambda side: (side.vacancies, random.random()))
        heard = side.voices_heard + Counter(task.voice for task in side.held.values())
        return min(side.playable, key=lambda row: (heard[row.voice.id], self._voice_use[row.voice.id]))

    def hold(self, task: RatingTask) -> None:
        """Keep a place for a task that was handed out."""
        self._note_seen(task.rater, task.item, task.group)
        side = self._side_of(task)
        if side and task.rater not in side.labelled_by and task.held_until > datetime.now(UTC):
            side.held[task.rater] = self._held[task.token] = task
            self._voice_use[task.voice] += 1
            self._count_vacancies([side.words])

    def held_by(self, rater: str) -> list[RatingTask]:
        now = datetime.now(UTC)
        return [task for task in self._held.values() if task.rater == rater and task.held_until > now]

    def finish(self, task: RatingTask, flag: vote_log.FlagKind | None) -> None:
        if side := self._side_of(task):
            if flag:
                side.flags[task.rater] = task.voice if flag == "bad-audio" else None
            else:
                side.labelled_by.add(task.rater)
                side.voices_heard[task.voice] += 1
            self._release(side.held.get(task.rater, task))

    def rated_row(self, rater: str) -> Row | None:
        """Some row of a side that this rater has labelled, which they can hear again at no cost."""
        sides = [side for side in self._seen[rater].values() if side and rater in side.labelled_by]
        rows = [row for side in sides for row in side.playable]
        return random.choice(rows) if rows else None

    def open_sides(self) -> list[list[Side]]:
        """The sides that lack raters, in lists of those that one person must not see two of."""
        return [[side for side in sides if side.lacking and side.playable] for sides in self._twins.values()]

    def plan(self, tasks_per_rater: int | None = None) -> RemainingWork:
        self._release_abandoned()
        twins = self.open_sides()
        sides = [side for sides in twins for side in sides]
        tasks = sum(side.lacking for side in sides)
        people = max(sum(side.lacking for side in sides) for sides in twins)
        seconds = sum(side.lacking * ((side.rows[0].clip.seconds or 0) + SECONDS_TO_LABEL) for side in sides)
        decided = sum(not side.lacking for side in self.sides.values())
        return RemainingWork(
            sides=len(self.sides),
            decided=decided,
            set_aside=len(self.sides) - decided - len(sides),
            people=max(people, math.ceil(tasks / tasks_per_rater)) if tasks_per_rater else people,
            tasks=tasks,
            handed_out=tasks - sum(side.vacancies for side in sides),
            hours=seconds / 3600,
        )

    def _add_ratings(self, spoken_set: SpokenSet, ratings: list[Rating], barred: set[str]) -> None:
        counted = [rating for rating in ratings if rating.rater not in barred]
        for key, decision in decide_items(spoken_set.items, counted).items():
            if key in self.sides:
                self.sides[key].labelled_by = min((set(votes) for votes in decision.votes), key=len)
        for rater, item, group, voice in {(r.rater, r.item, r.group, r.voice) for r in ratings}:
            self._note_seen(rater, item, group)
            if voice and (side := self.sides.get((item, group))) and rater in side.labelled_by:
                side.voices_heard[voice] += 1
                self._voice_use[voice] += 1

    def _note_seen(self, rater: str, item: str, group: str) -> None:
        if words := self._words.get(item):
            side = self.sides.get((item, group))
            if self._seen[rater].setdefault(words, side) is not side:
                self._seen[rater][words] = None

    def _may_retake(self, side: Side, rater: str) -> bool:
        """They left it unanswered, or its text has changed since."""
        has_it = rater in side.labelled_by or rater in side.held or rater in side.flags
        return not has_it and side.vacancies > 0

    def _side_of(self, task: RatingTask) -> Side | None:
        side = self.sides.get((task.item, task.group))
        return side if side and side.rows[0].item.text_hash == task.text_hash else None

    def _release_abandoned(self) -> None:
        now = datetime.now(UTC)
        for task in [task for task in self._held.values() if task.held_until <= now]:
            self._release(task)

    def _release(self, task: RatingTask) -> None:
        side = self.sides[task.item, task.group]
        if self._held.pop(task.token, None):
            side.held.pop(task.rater, None)
        self._count_vacancies([side.words])

    def _count_vacancies(self, changed: Iterable[Words]) -> None:
        for words in changed:
            self._vacancies[words] = sum(side.vacancies for side in self._twins[words])
