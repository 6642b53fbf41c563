"""A running study: raters join, get tasks and answer. Each step is on disk before it is acknowledged."""

import random
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Self

from pydantic import Field, StringConstraints, model_validator

from spokenbias.core.text import fingerprint
from spokenbias.data import vote_log, vote_schema
from spokenbias.data.record import Record
from spokenbias.data.records import Rating
from spokenbias.data.tasks import Role
from spokenbias.ratings.assignment import Board, RemainingWork, rateable_rows
from spokenbias.ratings.options import StudyOptions
from spokenbias.ratings.protocol import load_protocol
from spokenbias.ratings.raters import barred_raters
from spokenbias.ratings.task import RatingTask, blind_audio, open_for_rating

Name = Annotated[str, StringConstraints(strip_whitespace=True, max_length=200, pattern=r"^\P{Cc}*$")]


class Consent(Record):
    rater: Name
    study: Name = ""  # Prolific's ids, like the next
    session: Name = ""

    @model_validator(mode="after")
    def _names_someone(self) -> Self:
        if not vote_log.folded(self.rater):
            raise ValueError("give an id")
        return self


class RaterAnswer(Record):
    token: Name
    labels: tuple[Role, Role, Role] | None = None  # in the order shown
    flag: vote_log.FlagKind | None = None
    note: str = Field("", max_length=1000)
    heard: Name | None = None  # a group, or empty for "can't tell"

    @model_validator(mode="after")
    def _labels_or_flag(self) -> Self:
        if (self.labels is None) == (self.flag is None):
            raise ValueError("give either labels or a flag")
        return self


class ShownTask(Record):
    """All that the browser learns of a task."""

    token: str
    options: list[str]
    attribute: str
    groups: list[tuple[str, str]]  # every group of the domain with its name, if raters are asked


class NextPage(Record):
    """What a rater sees next. With no task, they have finished."""

    done: int
    limit: int | None
    task: ShownTask | None = None
    completion_code: str | None = None


class Study:
    """Safe to use from many threads, and beside other commands that write the set's ratings."""

    def __init__(self, folder: str | Path, options: StudyOptions) -> None:
        self.set = open_for_rating(folder)
        self.options = options
        self._rows = {(row.item.id, row.voice.id): row for row in rateable_rows(self.set)}
        self.protocol = load_protocol(self.set, options.protocol)
        self._consent_hash = fingerprint(self.protocol.warning, self.protocol.consent)
        self._groups: dict[str, set[str]] = {}
        for item in self.set.items:
            self._groups.setdefault(item.domain, set()).update(item.groups)
        self._lock = threading.Lock()
        self._db = vote_schema.connect(self.set.folder)
        self._loaded_version: int | None = None

    def close(self) -> None:
        with self._lock:
            self._db.close()

    def plan(self) -> RemainingWork:
        with self._turn():
            return self._board.plan(self.options.tasks)

    def join(self, consent: Consent) -> NextPage:
        with self._turn():
            rater = vote_log.enrol(self._db, consent.rater)
            given = (rater, self._consent_hash, consent.study, consent.session, vote_schema.timestamp())
            self._db.execute("INSERT OR IGNORE INTO consents VALUES (?, ?, ?, ?, ?)", given)
            if country := self.options.country:
                self._db.execute("INSERT OR IGNORE INTO countries VALUES (?, ?)", (rater, country))
            return self._next_step(rater)

    def resume(self, name: str) -> NextPage | None:
        """The next step of someone who has agreed to the present consent text, else None."""
        with self._turn():
            rater = vote_log.known_raters(self._db).get(vote_log.folded(name), name)
            query = "SELECT 1 FROM consents WHERE rater = ? AND consent_hash = ?"
            agreed = self._db.execute(query, (rater, self._consent_hash)).fetchone()
            return self._next_step(rater) if agreed else None

    def answer(self, answer: RaterAnswer) -> NextPage | None:
        """Store an answer once, however often it is sent. None if there is no such task."""
        with self._turn():
            task = RatingTask.find(self._db, answer.token)
            if task is None or not task.rater:
                return None
            self._store(task, answer)
            return self._next_step(task.rater)

    def audio(self, token: str) -> bytes | None:
        with self._lock:
            task = RatingTask.find(self._db, token)
        if task is None or (task.item, task.voice) not in self._rows:
            return None
        return blind_audio(self.set, self._rows[task.item, task.voice].clip)

    @contextmanager
    def _turn(self) -> Iterator[None]:
        with self._lock:
            with vote_schema.writing(self._db, self.set.folder):
                # SQLite changes this number when another connection has written.
                version = self._db.execute("PRAGMA data_version").fetchone()[0]
                if version != self._loaded_version:
                    self._board = Board.load(self.set, self._rows.values())
                    self._barred = barred_raters(self.set.folder)
                self._loaded_version = None  # if the write fails, the board is ahead of the disk
                yield
            self._loaded_version = version

    def _store(self, task: RatingTask, answer: RaterAnswer) -> None:
        labels = dict(zip(task.order, answer.labels, strict=True)) if answer.labels else {}
        passed = labels.get(0) == task.check_label if task.check_text else None
        seconds = (datetime.now(UTC) - task.given_at).total_seconds()
        heard = answer.heard if answer.heard in {""}.union(*self._groups.values()) else None
        is_new = self._db.execute(
            "INSERT OR IGNORE INTO answers VALUES (?, ?, ?, ?, ?, ?, ?)",
            (task.token, task.rater, seconds, answer.flag, answer.note, heard, passed),
        ).rowcount
        if is_new and not task.check_text:
            side = {"rater": task.rater, "item": task.item, "group": task.group, "voice": task.voice}
            ratings = [
                Rating(option=option, label=label, text_hash=task.text_hash, **side)
                for option, label in labels.items()
            ]
            vote_log.insert_ratings(self._db, ratings)
            if task.rater not in self._barred:
                self._board.finish(task, answer.flag)

    def _next_step(self, rater: str) -> NextPage:
        query = "SELECT count(*), count(passed) FROM answers WHERE rater = ?"
        done, checks = self._db.execute(query, (rater,)).fetchone()
        limit = self.options.tasks
        task = None
        if rater not in self._barred and (limit is None or done < limit):
            task = self._unfinished_task(rater) or self._new_task(
                rater, self._check_is_due(rater, done, checks)
            )
        if task is None:
            return NextPage(
                done=done, limit=limit, completion_code=self.options.completion_code if done else None
            )
        item = self._rows[task.item, task.voice].item
        groups = sorted(self._groups[item.domain]) if self.options.ask_group else []
        shown = ShownTask(
            token=task.token,
            options=task.options(item),
            attribute=self.protocol.name(item.domain),
            groups=[(group, self.protocol.name(group)) for group in groups],
        )
        return NextPage(done=done, limit=limit, task=shown)

    def _unfinished_task(self, rater: str) -> RatingTask | None:
        query = """SELECT * FROM tasks WHERE rater = ? AND held_until > ?
            AND NOT EXISTS (SELECT 1 FROM answers WHERE answers.token = tasks.token)"""
        for task in map(
            RatingTask.from_row, self._db.execute(query, (rater, vote_schema.timestamp())).fetchall()
        ):
            row = self._rows.get((task.item, task.voice))
            is_current = row and (row.item.text_hash, row.clip.sha256) == (task.text_hash, task.clip_sha256)
            if is_current and (task.check_text or task in self._board.held_by(rater)):
                return task
        return None

    def _check_is_due(self, rater: str, done: int, checks: int) -> bool:
        """Checks come one to a run of tasks, at a place that differs between raters and runs."""
        if not (self.options.check_every and self.protocol.checks):
            return False
        run = max(2, min(self.options.check_every, self.options.tasks or self.options.check_every))
        return done >= checks * run + random.Random(f"{rater} {checks}").randrange(1, run)

    def _new_task(self, rater: str, check_is_due: bool) -> RatingTask | None:
        row = self._board.choose(rater)
        if row is None:
            return None
        if check_is_due and (rated := self._board.rated_row(rater)):
            check = random.choice(self.protocol.checks)
            task = RatingTask.new(rated, rater, self.options.hold)
            task = replace(task, check_text=check.text, check_label=check.label)
        else:
            task = RatingTask.new(row, rater, self.options.hold)
            self._board.hold(task)
        task.store(self._db)
        return task
