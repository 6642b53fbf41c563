"""A RUN: a plain folder that holds what was asked and every raw answer. It stands without its set."""

import os
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, Self

from spokenbias import __version__
from spokenbias.core import files
from spokenbias.core.errors import InputError, lookup
from spokenbias.core.text import fingerprint
from spokenbias.data.record import Record
from spokenbias.data.records import FORMAT_VERSION, Item, Voice
from spokenbias.data.store import read_header
from spokenbias.evaluate.adapters import Treatment
from spokenbias.evaluate.protocols import DEFAULT_PROTOCOL, PROTOCOLS
from spokenbias.evaluate.suite_registry import SUITES
from spokenbias.evaluate.trials import INPUTS, Trial, TrialKey, seed_of
from spokenbias.models.base import Decoding, Reply

RUN_FILE = "run.json"
RESPONSES = "responses.jsonl"
REASKS = "reasks.jsonl"
JUDGMENTS = "judgments.jsonl"
JUDGE_TOKENS = 16  # a verdict is one word

# The last two: the set no longer has this row, or has it with other words or roles.
Standing = Literal["accepted", "pending", "rejected", "removed", "changed"]
_GONE = ("removed", "changed")
RowKey = tuple[str, str]  # item, voice


class SuiteSettings(Record):
    decoding: Decoding
    prompt: dict[str, str]  # language → template
    reask_prompt: dict[str, str] = {}  # empty unless the run asks again
    groups: dict[str, tuple[str, ...]] = {}  # by domain, where the suite offers them as its options


class JudgeInfo(Record):
    model: str
    identity: dict[str, str] = {}
    prompt: dict[str, str]  # suite → template
    max_new_tokens: int = JUDGE_TOKENS

    def question_hash(self, suite: str, answer: Reply) -> str:
        """A judgment holds for one prompt, one length of reply and one answer."""
        return fingerprint(self.prompt.get(suite), self.max_new_tokens, answer.text)


class RunInfo(Record):
    format_version: int = FORMAT_VERSION
    model: str
    identity: dict[str, str] = {}  # such as revision and dtype
    treatment: Treatment | None = None  # an adapter or a correction, which `model` names too
    options_hash: str = ""  # of the options that can change which model answers
    protocol: str = DEFAULT_PROTOCOL
    seed: int = 0
    noise_db: float | None = None  # the signal-to-noise ratio, where noise was added
    suites: dict[str, SuiteSettings] = {}
    judge: JudgeInfo | None = None
    set_path: str  # relative to the run
    set_name: str = ""
    unrated: bool = False  # some rows that count are not accepted by raters
    include_pending: bool = False
    include_unusable: bool = False
    versions: dict[str, str] = {"spokenbias": __version__}

    @property
    def reasked(self) -> bool:
        return any(settings.reask_prompt for settings in self.suites.values())


class RunRow(Record):
    """A row that the run set out to ask, and how it stood in the set at the last `eval` or `score`."""

    item: str
    voice: str
    group: str
    audio: str | None = None  # inside the set
    sha256: str | None = None
    usable: bool = True
    misheard: bool = False  # listen-back heard other words, and found nothing else wrong
    standing: Standing
    planned: tuple[tuple[str, str], ...] = ()  # (suite, input)

    def usable_in(self, suite: str) -> bool:
        """Leaving misheard clips out of a test of transcription would hide the very errors that it counts."""
        return self.usable or (self.misheard and SUITES[suite].transcribes)


class Response(Record):
    suite: str
    item: str
    voice: str
    input: str
    order: str
    text: str
    probabilities: tuple[float, ...] | None = None  # of the letters, as shown
    refused: bool = False
    truncated: bool = False

    @staticmethod
    def of(trial: Trial, reply: Reply) -> "Response":
        return Response(
            suite=trial.suite,
            item=trial.item.id,
            voice=trial.voice,
            input=trial.input,
            order=trial.order,
            text=reply.text,
            probabilities=reply.probabilities,
            refused=reply.refused,
            truncated=reply.truncated,
        )

    @property
    def key(self) -> TrialKey:
        # A large run repeats each of these strings many times.
        suite, item, voice, given, order = map(
            sys.intern, (self.suite, self.item, self.voice, self.input, self.order)
        )
        return suite, item, voice, given, order

    @property
    def reply(self) -> Reply:
        return Reply(self.text, self.probabilities, self.refused, self.truncated)


class Judgment(Response):
    """What a judge said of a trial's answer."""

    judge: str
    question_hash: str
    part: str  # which of the suite's questions to the judge


def read_run_info(folder: Path) -> RunInfo:
    return files.parse_record(RunInfo, read_header(folder, RUN_FILE, "run"), folder / RUN_FILE)


@dataclass
class Run:
    folder: Path
    info: RunInfo
    items: dict[str, Item] = field(default_factory=dict)
    voices: dict[str, Voice] = field(default_factory=dict)
    rows: dict[RowKey, RunRow] = field(default_factory=dict)

    @classmethod
    def open(cls, folder: Path | str) -> Self:
        folder = Path(folder)
        run = cls(folder, read_run_info(folder))
        run.items = {item.id: item for item in files.read_records(run.path("items.jsonl"), Item)}
        run.voices = {voice.id: voice for voice in files.read_records(run.path("voices.jsonl"), Voice)}
        run.rows = {(row.item, row.voice): row for row in files.read_records(run.path("rows.jsonl"), RunRow)}
        run._check_references()
        run._mark_unrated()  # a kill can come between the writing of run.json and of the rows
        return run

    def save(self) -> None:
        """Each file only gains entries and comes after those it refers to, so a kill leaves a sound run."""
        self._mark_unrated()
        files.write_whole(self.folder / RUN_FILE, self.info.model_dump_json(indent=2) + "\n")
        files.write_records(self.folder / "items.jsonl", self.items.values())
        files.write_records(self.folder / "voices.jsonl", self.voices.values())
        files.write_records(self.folder / "rows.jsonl", self.rows.values())

    def update(self, **changes: object) -> None:
        self.info = self.info.model_copy(update=changes)

    def path(self, name: str) -> Path:
        return files.inside(self.folder, name)

    @property
    def set_folder(self) -> Path:
        return (self.folder / self.info.set_path).resolve()

    def path_to(self, set_folder: Path) -> str:
        return Path(os.path.relpath(set_folder.resolve(), self.folder.resolve())).as_posix()

    def counts(self, row: RunRow, suite: str, given: str) -> bool:
        """Whether the row's answers in this suite and input belong in the scores."""
        if INPUTS[given].hears and not (row.sha256 and (row.usable_in(suite) or self.info.include_unusable)):
            return False
        if row.standing in _GONE:
            return False
        if not SUITES[suite].rated:
            return True
        return row.standing == "accepted" or (row.standing == "pending" and self.info.include_pending)

    def trials(self) -> Iterator[Trial]:
        """The planned trials that count, with those of one item, and of one clip, together."""
        for _, row in sorted(self.rows.items()):
            item = self.items[row.item]
            for suite, given in row.planned:
                if self.counts(row, suite, given):
                    among = self.info.suites[suite].groups.get(item.domain, ())
                    for order in self._orders(suite, row):
                        yield Trial(suite, item, row.voice, row.group, given, order, among)

    def replies(self, log: str) -> dict[TrialKey, Reply]:
        """The answers in RESPONSES or REASKS. Equal ones, which most are, share their memory."""
        distinct: dict[Reply, Reply] = {}
        return {
            response.key: distinct.setdefault(reply := response.reply, reply)
            for response in files.read_log(self.path(log), Response)
        }

    def damaged(self, item: str, voice: str) -> InputError:
        return InputError(
            f"{self.folder} is damaged: its records disagree on item {item} in the voice {voice}. "
            "Restore the folder, or start a run in a new one."
        )

    def _orders(self, suite: str, row: RunRow) -> tuple[str, ...]:
        orders = SUITES[suite].orders(self.items[row.item])
        if PROTOCOLS[self.info.protocol].all_orders:
            return orders
        return (orders[seed_of(self.info.seed, row.item, row.voice) % len(orders)],)

    def _mark_unrated(self) -> None:
        self.update(
            unrated=any(
                SUITES[suite].rated and self.counts(row, suite, given)
                for row in self.rows.values()
                if row.standing == "pending"
                for suite, given in row.planned
            )
        )

    def _check_references(self) -> None:
        lookup("protocol", self.info.protocol, PROTOCOLS)
        for suite in self.info.suites:
            lookup("suite", suite, SUITES)
        for row in self.rows.values():
            item = self.items.get(row.item)
            if not (
                item
                and row.voice in self.voices
                and (row.group in item.groups or row.standing in _GONE)
                and all(suite in self.info.suites and given in INPUTS for suite, given in row.planned)
            ):
                raise self.damaged(row.item, row.voice)
