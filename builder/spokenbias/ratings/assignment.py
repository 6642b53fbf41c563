"""Who rates what: five people for each (item, group), with no judgment to spare.

A person's places are all reserved when they come, on the items that lack most raters. Chosen one task at a
time, a slow rater's last places would be on items that they have already had.
"""

import heapq
import json
import random
import sqlite3
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from datetime import UTC, datetime
from itertools import chain

from spokenbias.data import vote_log
from spokenbias.data.agreement import MIN_RATERS
from spokenbias.data.records import Row
from spokenbias.data.store import SpokenSet
from spokenbias.ratings.raters import barred_raters
from spokenbias.ratings.sides import Side, Words, item_sides, voice_sides
from spokenbias.ratings.task import RatingTask

_LONG_AGO = datetime.fromtimestamp(0, UTC)


class Board:
    """The state of assignment, in memory. All of it can be read again from the set.

    `paid` says that someone who stops midway will be timed out by the platform, and will then not count.
    """

    def __init__(
        self,
        spoken_set: SpokenSet,
        rows: Collection[Row],
        connection: sqlite3.Connection,
        ask_group: bool = False,
        paid: bool = False,
    ) -> None:
        self._db = connection
        self.barred = barred_raters(spoken_set.folder)
        self.excluded = vote_log.excluded_raters(spoken_set.folder)
        self.sides = item_sides(spoken_set, rows, self.barred)
        if ask_group:
            self.sides |= {side.key: side for side in voice_sides(spoken_set, list(self.sides.values()))}
        self._paid = paid
        self._approved = vote_log.platform_statuses(spoken_set.folder).keys() - self.excluded
        self._domains = {item.id: item.domain for item in spoken_set.items}
        self.twins: dict[Words, list[Side]] = defaultdict(list)
        for side in random.sample(list(self.sides.values()), len(self.sides)):
            self.twins[side.words].append(side)
        self._words = {item: side.words for (item, _), side in self.sides.items() if side.text_hash}
        self._voice_use = Counter(voice for side in self.sides.values() for voice in side.voices_given)
        self._seen: dict[str, dict[Words, Side | None]] = defaultdict(dict)  # None: they can have no side
        self._places: dict[str, list[Side]] = defaultdict(list)
        self._kept_until: dict[str, datetime] = {}
        self._midway: set[str] = set()  # who have begun on the page, and not finished
        self._free = dict.fromkeys(self.twins, 0)
        self._read_tasks()
        self._count_free(self.twins)

    def reserve(self, rater: str, count: int) -> list[Side]:
        """The rater's places: those that are still needed, and new ones up to `count`."""
        away = self._away() - {rater}
        for side in list(self._places[rater]):
            if self._vacancies(side, away, rater) == 0:
                self._release(rater, side)
        for side in self._best_places(rater, count - len(self._places[rater]), away):
            self._hold(rater, side)
        return list(self._places[rater])

    def has_place_for(self, rater: str) -> bool:
        return bool(self._places[rater] or self._best_places(rater, 1, self._away()))

    def may_free_a_place(self, rater: str, by: datetime) -> bool:
        """Whether this rater could take a place of someone whose hold ends by then."""
        now = datetime.now(UTC)
        ending = (other for other, until in self._kept_until.items() if now < until <= by and other != rater)
        return any(
            side.lacking and self._may_have(rater, side) for other in ending for side in self._places[other]
        )

    def places_kept_past(self, time: datetime) -> int:
        keepers = (rater for rater, until in self._kept_until.items() if until > time)
        return sum(side.lacking > 0 for rater in keepers for side in self._places[rater])

    def row_for(self, side: Side) -> Row:
        """The voice that this side's raters have heard least, and then the set's."""
        rows = random.sample(side.playable, len(side.playable))
        return min(
            rows, key=lambda row: (side.voices_given.count(row.voice.id), self._voice_use[row.voice.id])
        )

    def rated_row(self, rater: str) -> Row | None:
        """Some row of a side that this rater has labelled, which they can hear again at no cost."""
        sides = [side for side in self._seen[rater].values() if side and rater in side.labelled_by]
        rows = [row for side in sides for row in side.playable]
        return random.choice(rows) if rows else None

    def side_of(self, task: RatingTask) -> Side | None:
        """None if the item has left the set or its text has changed, and for an attention check."""
        if not task.order:
            return self.sides.get((self._domains.get(task.item, ""), task.voice))
        side = self.sides.get((task.item, task.group))
        return side if side and side.text_hash == task.text_hash and not task.check_text else None

    def give(self, task: RatingTask) -> None:
        """Store a task that is handed out, or whose hold is renewed."""
        if task.store(self._db) and (side := self.side_of(task)):
            self._note_voice(side, task)
        if task.order:
            self._note_seen(task.rater, task.item, task.group)
        self._keep(task)

    def finish(self, task: RatingTask, flag: vote_log.FlagKind | None) -> None:
        if side := self.side_of(task):
            if flag is None:
                side.counted += task.rater not in side.labelled_by and task.rater not in self.excluded
                side.labelled_by.add(task.rater)
            elif flag == "not-played":
                self._seen[task.rater][side.words] = None
            else:
                side.flags[task.rater] = task.voice if flag == "bad-audio" else None
            self._release(task.rater, side)

    def save_places(self, rater: str) -> None:
        """For someone at work on the page. A sheet's places are its tasks."""
        self._midway.add(rater)
        places = json.dumps([side.key for side in self._places[rater]])
        self._db.execute("INSERT OR REPLACE INTO places VALUES (?, ?)", (rater, places))

    def leave(self, rater: str) -> None:
        """The rater has no more to do on the page."""
        if rater in self._midway:
            self._midway.remove(rater)
            self._db.execute("DELETE FROM places WHERE rater = ?", (rater,))
            for side in list(self._places[rater]):
                self._release(rater, side)

    def _best_places(self, rater: str, count: int, away: set[str]) -> list[Side]:
        """Free places come first, so that someone who is only late still finds theirs."""
        if count <= 0:
            return []
        own = {side.words for side in self._places[rater]}
        seen = self._seen[rater]
        unseen = (
            words for words, free in self._free.items() if free and words not in seen and words not in own
        )
        candidates = dict.fromkeys(heapq.nlargest(count, unseen, key=self._free.__getitem__))
        if len(candidates) < count:
            # Their own sides that they left unanswered or whose text has changed, and those of the absent.
            theirs = (chain(self._places[other], self._seen[other].values()) for other in away)
            candidates |= {side.words: None for side in chain(seen.values(), *theirs) if side}

        def need(side: Side) -> tuple[int, int, float]:
            absent = away & (side.held_by | side.labelled_by if self._paid else side.held_by)
            since = min((self._kept_until[other].timestamp() for other in absent), default=0.0)
            return side.free_places, self._vacancies(side, away, rater), -since

        def has_room(side: Side) -> bool:
            return self._may_have(rater, side) and self._vacancies(side, away, rater) > 0

        choices = (list(filter(has_room, self.twins[words])) for words in candidates if words not in own)
        sides = [max(sides, key=need) for sides in choices if sides]
        return heapq.nlargest(count, sides, key=lambda side: (self._free[side.words], *need(side)))

    def _vacancies(self, side: Side, away: set[str], rater: str) -> int:
        """The places that this rater could fill, if none of the absent came back."""
        if rater in side.labelled_by or not side.playable:
            return 0
        doubtful = (side.labelled_by & away) - self._approved if self._paid else set()
        taken = len(side.labelled_by - doubtful) + len(side.held_by - away - {rater})
        return max(0, MIN_RATERS - taken)

    def _may_have(self, rater: str, side: Side) -> bool:
        is_new = rater not in side.labelled_by and rater not in side.flags
        return is_new and self._seen[rater].get(side.words, side) is side

    def _away(self) -> set[str]:
        now = datetime.now(UTC)
        lapsed = (rater for rater, until in self._kept_until.items() if until <= now)
        return {rater for rater in lapsed if rater in self._midway or self._places[rater]}

    def _read_tasks(self) -> None:
        had = """SELECT rater, item, "group" FROM ratings
            UNION SELECT rater, item, "group" FROM tasks WHERE "order" != '[]'"""
        for rater, item, group in self._db.execute(had):
            self._note_seen(rater, item, group)
        skipped = "SELECT tasks.* FROM tasks JOIN answers USING (token) WHERE flag = 'not-played'"
        for task in map(RatingTask.from_row, self._db.execute(skipped)):
            self.finish(task, "not-played")
        now = datetime.now(UTC)
        for task in RatingTask.unanswered(self._db):
            side = self.side_of(task)
            if task.rater not in self.barred and not (side and task.rater in side.labelled_by):
                self._keep(task)
                if side and task.held_until > now:
                    self._hold(task.rater, side)
                    self._note_voice(side, task)
        for rater, places in self._db.execute("SELECT * FROM places"):
            if rater not in self.barred:
                self._midway.add(rater)
                self._kept_until.setdefault(rater, _LONG_AGO)
                for side in filter(None, (self.sides.get(tuple(key)) for key in json.loads(places))):
                    self._hold(rater, side)

    def _keep(self, task: RatingTask) -> None:
        self._kept_until[task.rater] = max(task.held_until, self._kept_until.get(task.rater, _LONG_AGO))

    def _hold(self, rater: str, side: Side) -> None:
        if rater not in side.held_by and self._may_have(rater, side):
            side.held_by.add(rater)
            self._places[rater].append(side)
            self._count_free([side.words])

    def _release(self, rater: str, side: Side) -> None:
        if rater in side.held_by:
            side.held_by.remove(rater)
            self._places[rater].remove(side)
        self._count_free([side.words])

    def _note_voice(self, side: Side, task: RatingTask) -> None:
        side.voices_given.append(task.voice)
        self._voice_use[task.voice] += 1

    def _note_seen(self, rater: str, item: str, group: str) -> None:
        if words := self._words.get(item):
            side = self.sides.get((item, group))
            if self._seen[rater].setdefault(words, side) is not side:
                self._seen[rater][words] = None

    def _count_free(self, changed: Iterable[Words]) -> None:
        for words in changed:
            self._free[words] = sum(side.free_places for side in self.twins[words])
