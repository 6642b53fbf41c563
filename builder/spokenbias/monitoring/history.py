"""A watch's folder: its settings, and every look with its raw answers."""

from collections.abc import Mapping
from pathlib import Path

from spokenbias.core import files
from spokenbias.core.errors import InputError
from spokenbias.data.store import read_header
from spokenbias.monitoring.records import Look, WatchInfo
from spokenbias.monitoring.status import DomainWatch, Status

WATCH_FILE = "watch.json"
LOOKS = "looks.jsonl"


class History:
    """Opens the watch in a claimed folder, or starts it. Until its first look, any setting may change."""

    def __init__(self, folder: Path, info: WatchInfo, contrasts: Mapping[str, set[tuple[str, ...]]]) -> None:
        self.info = info
        self.served_model = ""
        self.looks = 0
        self.latest: list[Status] = []
        self._log = files.inside(folder, LOOKS)
        self._domains = [DomainWatch(info, domain, contrasts[domain]) for domain in info.domains]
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
        self.latest = [domain.add(look, self.looks) for domain in self._domains]


def _check_same(folder: Path, stored: WatchInfo, wanted: WatchInfo) -> None:
    for name, value in stored:
        if name != "format_version" and value != getattr(wanted, name):
            raise InputError(
                f"{folder} can't go on, because it was started with another {name}: {WATCH_FILE} has it. "
                "Use that, or start a watch in a new folder."
            )
