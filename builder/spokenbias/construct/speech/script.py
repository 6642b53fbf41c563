"""The script that people read aloud. Once they have, it is the table of their recordings."""

from collections.abc import Sequence
from pathlib import Path

import regex

from spokenbias.construct.speech.engines.recordings import COLUMNS, person
from spokenbias.construct.speech.planning import items_by_voice, spoken_text
from spokenbias.core.errors import InputError
from spokenbias.core.tables import read_table, write_table
from spokenbias.core.text import fingerprint, normalised
from spokenbias.data.records import Item, Voice


def write_script(path: str | Path, items: Sequence[Item], voices: Sequence[Voice] = ()) -> int:
    """Write a row for each text that each person must record, and say how many rows are new.

    Without a list of people, each group stands for one. The options are left out, so that they can't
    colour the reading. An existing script is only added to.
    """
    path = Path(path)
    people = [voice for voice in voices if voice.engine == "recordings"]
    if people:
        shares = items_by_voice(items, voices)
        lines = [(voice.name, item) for voice, own in shares if voice.engine == "recordings" for item in own]
    else:
        lines = [(group, item) for item in items for group in item.groups]
    rows = [row.cells for row in read_table(path, COLUMNS)] if path.exists() else []
    listed = {(person(row["voice"]), normalised(row["text"])) for row in rows}
    new = {
        (person(name), normalised(item.context)): _row(name, spoken_text(item))
        for name, item in sorted(lines, key=lambda line: line[0])
    }
    added = [row for key, row in new.items() if key not in listed]
    if added and rows and path.suffix.lower() == ".xlsx":
        raise InputError(f"{path} exists, and writing it again would lose its other sheets. Name a new file.")
    if added:
        write_table(path, list(rows[0]) if rows else COLUMNS, rows + added)
    return len(added)


def _row(name: str, text: str) -> dict[str, str]:
    folder = regex.sub(r"[^\w-]+", "-", name)
    # Named by its words, a recording can't be taken for another text's when items come and go.
    return {"voice": name, "file": f"{folder}/s{fingerprint(normalised(text))[:8]}", "text": text}
