"""An argument that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

SetArgument = Annotated[Path, typer.Argument(metavar="SET", help="A set's folder.")]
