import hashlib

import pytest

from spokenbias.core import files


@pytest.mark.parametrize("size", [0, 1, files._HASHED_AT_ONCE, 2 * files._HASHED_AT_ONCE + 1])
def test_a_file_is_hashed_whole(tmp_path, size):
    content = (bytes(range(251)) * (size // 251 + 1))[:size]
    (tmp_path / "weights").write_bytes(content)
    assert files.sha256_of(tmp_path / "weights") == hashlib.sha256(content).hexdigest()
