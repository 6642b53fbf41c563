"""What `check` found wrong."""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Problem:
    kind: str
    message: str  # never an item's text or a rater's words, since data cards repeat it
    notes: Mapping[str, str] = field(default_factory=dict)  # item id → what to show beside that item
