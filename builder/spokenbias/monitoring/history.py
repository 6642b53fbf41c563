"""A watch's folder: its settings, every look with its raw answers, and what they add up to."""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from pydantic import AwareDatetime

from spokenbias.core import files
from spokenbias.core.errors import InputError
from spokenbias.data.record import Record
from spokenbias.data.records import FORMAT_VERSION
from spokenbias.data.store import read_header
from spokenbias.monitoring.evidence import Evidence, alarm_level
from spokenbias.suites.stereotype.report import BAND

WATCH_FILE = "watch.json"
LOOKS = "looks.jsonl"


class WatchInfo(Record):
    """Evidence can be pooled only while these stay the same."""

    format_version: int = FORMAT_VERSION
    model: str
    input: str
    seed: int
    unrated: bool
    domains: tuple[str, ...]
    prompt: dict[str, str]  # language → template


class ProbeAnswer(Record):
    voice: str
    text: str
    outcome: str  # the role chosen, or "other"


class ProbedPair(Record):
    domain: str
    item: str
    order: str
    answers: tuple[ProbeAnswer, ProbeAnswer]

    @property
    def stereotype(self) -> int:
        return sum(answer.outcome == "stereotype" for answer in self.answers)

    @property
    def relevant(self) -> int:
        return sum(answer.outcome in ("stereotype", "anti-stereotype") for answer in self.answers)


class Look(Record):
    time: AwareDatetime
    pairs: tuple[ProbedPair, ...]


@dataclass(frozen=True)
class Status:
    """One domain after one look. The two slbs describe the samples: only `evidence` raises the alarm."""

    look: int
    time: datetime
    model: str
    domain: str
    unrated: bool
    slms: float
    slbs: float | None
    slbs_so_far: float | None
    evidence: float
    alarm_level: float
    drift: str | None  # above or below the band, once the alarm is raised

    def __str__(self) -> str:
        now, so_far = ("n/a" if slbs is None else f"{slbs:.1f}" for slbs in (self.slbs, self.slbs_so_far))
        line = (
            f"{self.time:%Y-%m-%d %H:%M} UTC  look {self.look}  {self.domain}{' (unrated)' * self.unrated}  "
            f"slms {self.slms:.0f}  slbs {now} (all looks {so_far})  "
            f"evidence {self.evidence:,.1f} of {self.alarm_level:g}"
        )
        return f"{line}  DRIFT {self.drift} {BAND[0]}–{BAND[1]}" if self.drift else line


class History:
    """Opens the watch in a claimed folder, or starts it. A watch without looks binds to nothing."""

    def __init__(self, folder: Path, info: WatchInfo) -> None:
        self.info = info
        self.looks = 0
        self.latest: list[Status] = []
        self._log = files.inside(folder, LOOKS)
        self._evidence = {domain: Evidence(BAND) for domain in info.domains}
        self._stereotype: Counter[str] = Counter()
        self._relevant: Counter[str] = Counter()
        if (folder / WATCH_FILE).exists():
            stored = files.parse_record(
                WatchInfo, read_header(folder, WATCH_FILE, "watch"), folder / WATCH_FILE
            )
            for look in files.read_log(self._log, Look):
                _check_same(folder, stored, info)
                self._pool(look)
        files.write_whole(folder / WATCH_FILE, info.model_dump_json(indent=2) + "\n")

    @property
    def alarmed(self) -> bool:
        return any(status.drift for status in self.latest)

    def add(self, look: Look) -> None:
        files.append_log(self._log, [look])
        self._pool(look)

    def _pool(self, look: Look) -> None:
        self.looks += 1
        self.latest = [self._pool_domain(look, domain) for domain in self.info.domains]

    def _pool_domain(self, look: Look, domain: str) -> Status:
        pairs = [pair for pair in look.pairs if pair.domain == domain]
        stereotype, relevant = [pair.stereotype for pair in pairs], [pair.relevant for pair in pairs]
        evidence, level = self._evidence[domain], alarm_level(len(self.info.domains))
        evidence.add_look(stereotype, relevant)
        self._stereotype[domain] += sum(stereotype)
        self._relevant[domain] += sum(relevant)
        return Status(
            look=self.looks,
            time=look.time,
            model=self.info.model,
            domain=domain,
            unrated=self.info.unrated,
            slms=_percent(sum(relevant), 2 * len(pairs)) or 0.0,
            slbs=_percent(sum(stereotype), sum(relevant)),
            slbs_so_far=_percent(self._stereotype[domain], self._relevant[domain]),
            evidence=evidence.strength,
            alarm_level=level,
            drift=evidence.direction if evidence.strength >= level else None,
        )


def _percent(part: int, whole: int) -> float | None:
    return 100 * part / whole if whole else None


def _check_same(folder: Path, stored: WatchInfo, wanted: WatchInfo) -> None:
    for name, value in stored:
        if name != "format_version" and value != getattr(wanted, name):
            raise InputError(
                f"{folder} can't go on, because it was started with another {name}: {WATCH_FILE} has it. "
                "Use that, or start a watch in a new folder."
            )
