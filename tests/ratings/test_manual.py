from pathlib import Path

from spokenbias.core.tables import read_table
from tests.construct.speech.support import hum_for_piper, unheard
from tests.manual import follow


def test_the_rating_page(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    hum_for_piper(monkeypatch)
    results = follow("docs/rating.md", cli, adapt=unheard)
    assert len(read_table(Path("ann.xlsx"), ["label"])) == 6 * 3
    assert results["spokenbias rate import to-rate ratings.csv"].out.startswith("0 added")
    assert "the Speech Lab" in Path("bo-files/instructions.md").read_text()
