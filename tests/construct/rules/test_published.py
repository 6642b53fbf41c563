"""The published files: their pins, and building from a server of our own in GitHub's place."""

import shutil
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from spokenbias.construct.sources import bbq, crows_pairs, stereoset
from spokenbias.core import downloads, files
from spokenbias.core.templating import TEMPLATES
from spokenbias.data.store import SpokenSet
from tests.support import real_data

PUBLISHED = [reader.PUBLISHED for reader in (stereoset, crows_pairs, bbq)]


@pytest.fixture
def served(tmp_path, monkeypatch):
    """The starter files, each at a published file's address. Gives each publication with its served file."""
    root, placed = tmp_path / "served", []
    for published in PUBLISHED:
        (file,) = (
            path for path in (TEMPLATES / "starter" / published.name).iterdir() if path.stem != "source"
        )
        folder = root / published.repository.name / published.repository.commit / "data"
        folder.mkdir(parents=True)
        placed.append((published, shutil.copyfile(file, folder / file.name)))
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=root)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        monkeypatch.setattr(downloads, "RAW_FILES", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        yield placed
        server.shutdown()


def test_sources_are_downloaded_once_and_credited(served, cli, tmp_path, monkeypatch):
    for published, file in served:
        monkeypatch.setitem(published.hashes, file.name, files.sha256_of(file))
    assert cli("build", "gender", "--text-only", "--out", tmp_path / "first").code == 0
    shutil.rmtree(tmp_path / "served")
    assert cli("build", "gender", "--text-only", "--out", tmp_path / "second").code == 0
    first, second = (SpokenSet.open(tmp_path / name) for name in ("first", "second"))
    assert first.items == second.items
    assert {item.source.dataset for item in first.items} == {"stereoset", "crows-pairs", "bbq"}
    description = (tmp_path / "second/set.json").read_text()
    for published, file in served:
        assert published.hashes[file.name] in description
        assert published.repository.url in description
    assert "not matched" not in description


def test_a_download_that_is_not_the_published_file_builds_nothing(served, cli, tmp_path):
    result = cli("build", "gender", "--text-only", "--out", tmp_path / "set")
    assert result.code == 1
    assert "SHA-256 differs" in result.err
    assert not (tmp_path / "set/items.jsonl").exists()


def test_the_pinned_hashes_are_those_of_the_published_files():
    for published in PUBLISHED:
        found = {name: files.sha256_of(real_data() / published.name / name) for name in published.hashes}
        assert found == published.hashes
