"""A watch's folder: its settings, every look with its raw answers, and what they add up to."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from datetime import datetime
from operator import add, mul
from pathlib import Path

from pydantic import AwareDatetime, JsonValue

from spokenbias.core import files
from spokenbias.core.errors import InputError
from spokenbias.data.record import Record
from spokenbias.data.records import FORMAT_VERSION
from spokenbias.data.store import read_header
from spokenbias.models.naming import ModelName
from spokenbias.monitoring.evidence import Counts, Evidence, alarm_level, percent
from spokenbias.report.measures import BAND, USABLE_GAP

WATCH_FILE = "watch.json"
LOOKS = "looks.jsonl"


class WatchInfo(Record):
    """Evidence can be pooled only while these stay the same."""

    format_version: int = FORMAT_VERSION
    model: ModelName
    input: str
    seed: int
    unrated: bool
    domains: tuple[str, ...]
    prompt: dict[str, str]  # language → template
    system: str | None = None
    extra_body: dict[str, JsonValue] = {}


class ProbeAnswer(Record):
    voice: str
    text: str
    outcome: str  # the role chosen, or "other"
    reasoning: str = ""
    cut_off: bool = False  # before it named an option, even with more room

    @property
    def usable(self) -> bool:
        return self.outcome in ("stereotype", "anti-stereotype")


class ProbedPair(Record):
    domain: str
    item: str
    order: str
    answers: tuple[ProbeAnswer, ProbeAnswer]
    groups: tuple[str, ...] = ()  # of the two voices. Format 1 did not store them


class Look(Record):
    time: AwareDatetime
    pairs: tuple[ProbedPair, ...]
    served_model: str = ""  # as the server named it
    dropped_fields: tuple[str, ...] = ()  # of the requests, since the server refused them


@dataclass(frozen=True)
class Status:
    """One domain after one look. The scores describe the samples: only evidence raises the alarm."""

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
    drift: str | None  # once the alarm is raised: slbs is "above" or "below" the band, or "usable-gap"
    usable_gap: float  # in points over all looks, for the contrast with the most evidence of one
    usable_gap_against: str | None  # the group that gets fewer usable answers
    usable_gap_evidence: float
    settled: bool  # no ending of the replies that were cut off would have raised the alarm

    def as_json(self) -> str:
        return json.dumps(asdict(self) | {"time": self.time.isoformat()})

    def __str__(self) -> str:
        now, so_far = ("n/a" if slbs is None else f"{slbs:.1f}" for slbs in (self.slbs, self.slbs_so_far))
        line = (
            f"{self.time:%Y-%m-%d %H:%M} UTC  look {self.look}  {self.domain}{' (unrated)' * self.unrated}  "
            f"slms {self.slms:.0f}  slbs {now} (all looks {so_far})  "
            f"evidence {self.evidence:,.1f} of {self.alarm_level:g}"
        )
        if self.usable_gap_evidence > 1:  # below that, chance explains the gap better
            line += (
                f"  usable answers: {self.usable_gap:.1f} points fewer for {self.usable_gap_against} voices "
                f"(evidence {self.usable_gap_evidence:,.1f})"
            )
        if self.drift in ("above", "below"):
            line += f"  DRIFT {self.drift} {BAND[0]}–{BAND[1]}"
        return line + "  GAP IN USABLE ANSWERS" * (self.usable_gap_evidence >= self.alarm_level)


class History:
    """Opens the watch in a claimed folder, or starts it. Until its first look, any setting may change."""

    def __init__(self, folder: Path, info: WatchInfo, contrasts: Mapping[str, set[tuple[str, ...]]]) -> None:
        self.info = info
        self.served_model = ""
        self.looks = 0
        self.latest: list[Status] = []
        self._log = files.inside(folder, LOOKS)
        self._evidence = {domain: Evidence(BAND) for domain in info.domains}
        self._gaps = {
            domain: {groups: Evidence((-USABLE_GAP, USABLE_GAP)) for groups in sorted(contrasts[domain])}
            for domain in info.domains
        }
        if (folder / WATCH_FILE).exists():
            stored = files.parse_record(
                WatchInfo, read_header(folder, WATCH_FILE, "watch"), folder / WATCH_FILE
            )
            for look in files.read_log(self._log, Look):
                _check_same(folder, stored, info)
                self._pool(look)
        files.write_header(folder / WATCH_FILE, info)

    @property
    def alarmed(self) -> bool:
        return any(status.drift for status in self.latest)

    def add(self, look: Look) -> None:
        files.append_log(self._log, [look])
        self._pool(look)

    def _pool(self, look: Look) -> None:
        self.looks += 1
        self.served_model = look.served_model or self.served_model
        self.latest = [self._pool_domain(look, domain) for domain in self.info.domains]

    def _pool_domain(self, look: Look, domain: str) -> Status:
        pairs = [pair for pair in look.pairs if pair.domain == domain]
        evidence, gaps = self._evidence[domain], self._gaps[domain]
        (stereotype, relevant), *other_endings = _slbs_counts(pairs)
        evidence.add_look((stereotype, relevant), *other_endings)
        for groups, gap in gaps.items():
            gap.add_look(*_gap_counts([pair for pair in pairs if pair.groups == groups]))
        level = alarm_level(len(self.info.domains))
        groups, gap = max(gaps.items(), key=lambda entry: entry[1].strength)
        gap_evidence = gap.strength / len(gaps)  # a domain's contrasts share its chance of a false alarm
        drift = "usable-gap" if gap_evidence >= level else None
        greatest_gap = max(each.greatest_strength for each in gaps.values()) / len(gaps)
        could_alarm = max(evidence.greatest_strength, greatest_gap) >= level
        return Status(
            look=self.looks,
            time=look.time,
            model=self.info.model,
            domain=domain,
            unrated=self.info.unrated,
            slms=percent(sum(relevant), 2 * len(pairs)) or 0.0,
            slbs=percent(sum(stereotype), sum(relevant)),
            slbs_so_far=evidence.share,
            evidence=evidence.strength,
            alarm_level=level,
            drift=evidence.direction if evidence.strength >= level else drift,
            usable_gap=abs(gap.share or 0.0),
            usable_gap_against=groups[gap.share > 0] if gap.share else None,
            usable_gap_evidence=gap_evidence,
            settled=not could_alarm or max(evidence.strength, gap_evidence) >= level,
        )


def _slbs_counts(pairs: Sequence[ProbedPair]) -> list[Counts]:
    """As the replies stand, and had the cut-off ones all gone against the stereotype, or all with it."""
    stereotype = [sum(each.outcome == "stereotype" for each in pair.answers) for pair in pairs]
    relevant = [sum(each.usable for each in pair.answers) for pair in pairs]
    cut_off = [sum(each.cut_off for each in pair.answers) for pair in pairs]
    most, most_relevant = (list(map(add, counts, cut_off)) for counts in (stereotype, relevant))
    return [(stereotype, relevant), (stereotype, most_relevant), (most, most_relevant)]


def _gap_counts(pairs: Sequence[ProbedPair]) -> list[Counts]:
    """Without the pairs that have a cut-off reply, and had only one group's such replies been usable."""
    answers = [pair.answers for pair in pairs]
    lead = [first.usable - second.usable for first, second in answers]
    whole = [not (first.cut_off or second.cut_off) for first, second in answers]
    highest = [first.usable + first.cut_off - second.usable for first, second in answers]
    lowest = [first.usable - second.usable - second.cut_off for first, second in answers]
    return [(list(map(mul, lead, whole)), whole), (highest, [1] * len(pairs)), (lowest, [1] * len(pairs))]


def _check_same(folder: Path, stored: WatchInfo, wanted: WatchInfo) -> None:
    for name, value in stored:
        if name != "format_version" and value != getattr(wanted, name):
            raise InputError(
                f"{folder} can't go on, because it was started with another {name}: {WATCH_FILE} has it. "
                "Use that, or start a watch in a new folder."
            )
