"""The options of `import` and `export`."""

from dataclasses import dataclass
from typing import Annotated

from spokenbias.core.keywords import Flag, Options


@dataclass(frozen=True)
class ImportOptions(Options):
    level: Annotated[bool, Flag("Give all clips one loudness, silence and bandwidth.")] = False
    yes: Annotated[bool, Flag("Go on even if ratings, reviews or audio are put out of use.")] = False


@dataclass(frozen=True)
class ExportOptions(Options):
    unrated: Annotated[bool, Flag("Add rows that await ratings.")] = False
