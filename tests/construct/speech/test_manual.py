from pathlib import Path

from spokenbias.construct.speech.engines.recordings import COLUMNS
from spokenbias.core.tables import read_table
from spokenbias.data.store import SpokenSet
from tests.construct.speech.support import hum_for_piper, unheard
from tests.manual import follow


def test_the_voices_page(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    hum_for_piper(monkeypatch)
    follow("docs/voices.md", cli, adapt=unheard)
    built, revoiced = SpokenSet.open("starter-set"), SpokenSet.open("starter-revoiced")
    assert revoiced.items == built.items
    assert (len(built.clips), len(revoiced.clips)) == (8, 12)
    assert [row["voice"] for row in read_table(Path("script.csv"), COLUMNS)] == ["ann"] * 4 + ["bob"] * 4
