from pathlib import Path

from tests.construct.speech.support import hum_for_piper, unheard
from tests.manual import follow


def test_the_section_on_checking(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    hum_for_piper(monkeypatch)
    *_, last = follow("docs/sharing.md", cli, "Check", adapt=unheard).values()
    assert last.json["domains"]["gender"]["pending"] == 6 * 3
    assert Path("to-check.html").is_file()
