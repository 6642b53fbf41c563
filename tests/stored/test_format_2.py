import json
import shutil
from pathlib import Path

from spokenbias import api
from spokenbias.core import files
from spokenbias.data.store import SpokenSet
from spokenbias.evaluate.run_store import Run
from tests.stored.test_format_1 import assert_whole, holds


def test_a_levelled_set_and_its_run_open_whole(tmp_path, monkeypatch):
    shutil.copytree(Path(__file__).parent / "format-2", tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    spoken_set, run = SpokenSet.open("set"), Run.open("run")
    for info, header in ((spoken_set.info, "set/set.json"), (run.info, "run/run.json")):
        assert holds(info.model_dump(mode="json"), json.loads(Path(header).read_bytes()))
    for kind in ("items", "voices", "clips"):
        assert_whole(getattr(spoken_set, kind), f"set/{kind}.jsonl")
    for kind in ("items", "voices", "rows"):
        assert_whole(getattr(run, kind).values(), f"run/{kind}.jsonl")
    clips = [each for clip in spoken_set.clips for each in (clip, clip.original)]
    assert all(files.sha256_of(spoken_set.audio_path(clip)) == clip.sha256 for clip in clips)
    assert len(api.ratings("set")) == 2 * 2 * 5 * 3
    assert api.report("run")[["trials", "slbs", "voice_effect"]].values.tolist() == [[2 * 3 * 3, 100, 100]]
