"""The manual's outside package, really installed."""

import subprocess
import sys
from importlib.metadata import EntryPoint, EntryPoints
from pathlib import Path

import pytest

from spokenbias.construct.speech.engines.registry import ENGINES
from spokenbias.core import plugins
from spokenbias.core.errors import InputError
from spokenbias.models.registry import BACK_ENDS
from tests.manual import blocks, follow


def test_an_outside_package_adds_an_engine_and_a_back_end(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("extras").mkdir()
    for block in blocks("docs/python.md", "Plug-ins"):
        if block.title:
            Path(block.title).write_text(block.text)
    offline = ["--no-index", "--no-build-isolation", "--quiet"]
    subprocess.run(
        [sys.executable, "-m", "pip", "install", *offline, "--target=site", "./extras"], check=True
    )
    monkeypatch.syspath_prepend(tmp_path / "site")
    for registry in (ENGINES, BACK_ENDS):
        monkeypatch.setattr(registry, "loaded", {})

    assert cli("build", "starter", "--limit", 1, "--text-only", "--out", "plain").code == 0
    assert "my_extras" not in sys.modules
    follow("docs/python.md", cli, "Plug-ins")
    (result,) = cli("report", "always-b", "--json").json
    assert (result["model"], result["trials"], result["voice_effect"]) == ("letter:B", 6 * 2 * 6, 0)


@pytest.mark.parametrize(
    ("targets", "message"),
    [
        ([], "with an entry point in some.group"),
        (["absent_module:thing"], "failed to load"),
        (["json:loads", "json:dumps"], "Several packages add"),
    ],
)
def test_a_plug_in_that_cannot_be_used_is_named(monkeypatch, targets, message):
    points = EntryPoints(
        EntryPoint(name, target, "some.group") for name in ("new", "ours") for target in targets
    )
    monkeypatch.setattr(plugins, "entry_points", points.select)
    registry = plugins.Registry("thing", "some.group", {"ours": "pathlib:Path"})
    assert registry["ours"] is Path
    with pytest.raises(InputError, match=message):
        registry["new"]
