"""A set or an export from someone else can't make us read or write outside its folder."""

import hashlib
import json
import shutil

import pytest

from spokenbias.core import files
from spokenbias.jobs.export import export_set
from tests.construct.speech.support import contents
from tests.exchange.published import clip
from tests.factories import accept, make_set

PRIVATE = clip(15)


@pytest.fixture
def outside(tmp_path):
    """A folder that is not the sender's, with a recording in it."""
    (tmp_path / "outside").mkdir()
    (tmp_path / "outside/private.wav").write_bytes(PRIVATE)
    return tmp_path / "outside"


@pytest.fixture
def sent(tmp_path):
    spoken_set = make_set(tmp_path / "set", 1)
    accept(spoken_set)
    return spoken_set


def move_out(path, outside):
    shutil.move(path, outside / path.name)
    path.symlink_to(outside / path.name)


def refused(result):
    return result.code == 2 and "outside" in result.err


@pytest.mark.parametrize("format", ["hf", "lhotse", "spoken-stereoset"])
@pytest.mark.parametrize("usable", [True, False])
@pytest.mark.parametrize("path", ["../outside/private.wav", "{outside}/private.wav", "audio/link.wav"])
def test_a_clip_outside_the_set_is_not_exported(cli, sent, outside, tmp_path, format, usable, path):
    (sent.folder / "audio/link.wav").symlink_to(outside / "private.wav")
    changes = {"path": path.format(outside=outside), "sha256": hashlib.sha256(PRIVATE).hexdigest()}
    sent.clips[0] = sent.clips[0].model_copy(update=changes | {"usable": usable})
    sent.save()
    assert refused(cli("export", sent.folder, "--format", format, "--out", tmp_path / "out"))
    assert not any(PRIVATE in content for content in contents(tmp_path / "out").values())


def test_a_path_that_leaves_and_returns_writes_nothing_beside_the_export(cli, sent, tmp_path):
    back_inside = f"audio/{'../' * 30}{sent.audio_path(sent.clips[0]).as_posix().lstrip('/')}"
    sent.clips[0] = sent.clips[0].model_copy(update={"path": back_inside})
    sent.save()
    assert refused(cli("export", sent.folder, "--format", "lhotse", "--out", tmp_path / "out"))


@pytest.mark.parametrize("name", ["set.json", "items.jsonl", "audio", "ratings.sqlite"])
def test_a_sets_links_are_not_followed_out(cli, sent, outside, tmp_path, name):
    move_out(sent.folder / name, outside)
    before = contents(outside)
    assert cli("export", sent.folder, "--format", "hf", "--out", tmp_path / "out").code == 2
    assert contents(outside) == before


@pytest.mark.parametrize(
    ("format", "name"),
    [
        ("hf", "data"),
        ("hf", "records"),
        ("hf", "records/ratings.jsonl"),
        ("lhotse", "audio"),
        ("spoken-stereoset", "speech"),
    ],
)
def test_an_exports_links_are_not_followed_out(cli, sent, outside, tmp_path, format, name):
    export = tmp_path / "export"
    export_set(sent.folder, format, export)
    move_out(export / name, outside)
    marker = json.loads((export / "export.json").read_text()) | {"files": {}}
    (export / "export.json").write_text(json.dumps(marker))
    assert refused(cli("import", format, export, "--out", tmp_path / "back"))


def test_an_exports_records_cant_name_a_file_outside_it(cli, sent, outside, tmp_path):
    export = tmp_path / "export"
    export_set(sent.folder, "lhotse", export)
    changes = {"path": "../outside/private.wav", "sha256": None}
    files.write_records(export / "records/clips.jsonl", [sent.clips[0].model_copy(update=changes)])
    marker = json.loads((export / "export.json").read_text()) | {"files": {}}
    (export / "export.json").write_text(json.dumps(marker))
    assert refused(cli("import", "lhotse", export, "--out", tmp_path / "back"))
    assert PRIVATE not in contents(tmp_path / "back").values()
