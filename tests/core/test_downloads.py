import hashlib
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from spokenbias.core import downloads
from spokenbias.core.errors import InputError, SpokenBiasError

REPOSITORY = downloads.Repository("owner/name", "abc123")
CONTENT = b"published\n"
SHA256 = hashlib.sha256(CONTENT).hexdigest()


@pytest.fixture
def published(tmp_path, monkeypatch):
    """The one file of a repository that a server of our own holds."""
    path = tmp_path / "owner/name/abc123/data/file.txt"
    path.parent.mkdir(parents=True)
    path.write_bytes(CONTENT)
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        monkeypatch.setattr(downloads, "RAW_FILES", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        yield path
        server.shutdown()


def test_a_file_is_fetched_once_and_again_if_damaged(published):
    cached = REPOSITORY.fetch("data/file.txt", SHA256)
    cached.write_bytes(b"damaged")
    assert REPOSITORY.fetch("data/file.txt", SHA256).read_bytes() == CONTENT
    published.unlink()
    assert REPOSITORY.fetch("data/file.txt", SHA256).read_bytes() == CONTENT


def test_other_bytes_are_refused_and_not_kept(published):
    published.write_bytes(b"changed")
    with pytest.raises(SpokenBiasError, match="SHA-256 differs"):
        REPOSITORY.fetch("data/file.txt", SHA256)
    published.write_bytes(CONTENT)
    assert REPOSITORY.fetch("data/file.txt", None).read_bytes() == CONTENT


def test_an_absent_file_and_a_path_out_of_the_cache_are_errors(published):
    with pytest.raises(downloads.NotPublishedError, match=r"absent\.txt"):
        REPOSITORY.fetch("data/absent.txt", None)
    with pytest.raises(InputError, match="outside"):
        REPOSITORY.fetch("../../file.txt", None)
