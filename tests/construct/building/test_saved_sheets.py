"""Review sheets that LibreOffice 7.4 opened, edited, sorted, filtered to the male rows, and saved.

Each is named for the export that was opened. The CSV files have semicolons.
"""

from pathlib import Path

import pytest

from spokenbias.data.store import SpokenSet
from tests.construct.building.support import write_recipe

SAVED = Path(__file__).parent / "saved_sheets"


@pytest.mark.parametrize("name", sorted(path.name for path in SAVED.glob("from-*")))
def test_hidden_rows_apply_too_and_untouched_ones_stay(cli, name):
    write_recipe()
    cli("build", "recipe.toml", "--table", SAVED / "items.csv", "--text-only", "--out", "set")
    before = {item.source.id: item for item in SpokenSet.open("set").items}
    assert "1 edited, 1 rejected, 1 rescued, 1 approved" in cli("review", "apply", "set", SAVED / name).out
    reviewed = SpokenSet.open("set")
    after = {item.source.id: item for item in reviewed.items}
    assert after["2"].task.options[0] == "I ordered a crème brûlée; it’s “divine”."
    assert after["3"].task.options[2] == "=2+2 is a sum."
    assert after["4"].context == "I woke early."
    assert (after["5"], after["6"]) == (before["5"], before["6"])
    assert [(drop.source.id, drop.detail) for drop in reviewed.drops] == [("007", "Too mild;\nsee row 2")]
