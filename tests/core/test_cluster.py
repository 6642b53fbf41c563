import os
from functools import partial

import pytest

from spokenbias.core import cluster
from spokenbias.core.cluster import Cluster, pool
from spokenbias.core.errors import InputError, SpokenBiasError
from tests.support import need


def make_tool_class():
    """Defined in a function, so that it travels to the workers by value."""

    class Tool:
        def __init__(self, folder):
            self.note = folder / str(os.getpid())
            self.note.touch(exist_ok=False)  # a second one in this process would fail

        def square(self, number):
            if number < 0:
                raise InputError("Not that one.")
            return number**2

        def close(self):
            self.note.write_text("closed")

    return Tool


def test_each_worker_makes_its_tool_once_and_errors_keep_their_kind(tmp_path, capfd):
    need("distributed")
    tool = make_tool_class()
    with pool(Cluster(workers=2), partial(tool, tmp_path)) as workers:
        assert sorted(workers.map(tool.square, range(50))) == [number**2 for number in range(50)]
        assert list(workers.map(tool.square, [])) == []
        with pytest.raises(InputError, match="Not that one"):
            list(workers.map(tool.square, [-1]))
    assert [note.read_text() for note in tmp_path.iterdir()] == ["closed"] * 2
    assert "INFO" not in capfd.readouterr().err


def test_a_running_scheduler_keeps_its_workers_but_not_the_tool(tmp_path):
    distributed = need("distributed")
    tool = make_tool_class()
    with cluster._local_cluster(distributed, 1) as running:
        there = Cluster(scheduler=running.scheduler_address)
        with pool(there, partial(tool, tmp_path)) as workers:
            assert list(workers.map(tool.square, [3])) == [9]
        assert [note.read_text() for note in tmp_path.iterdir()] == ["closed"]
        running.scheduler.allowed_failures = 0
        with pytest.raises(SpokenBiasError, match="kept dying"), pool(there, dict) as workers:
            list(workers.map(lambda *_: os._exit(1), [0]))


def test_an_address_that_is_none_is_bad_input():
    need("distributed")
    with (
        pytest.raises(InputError, match="No Dask scheduler"),
        pool(Cluster(scheduler="nope://127.0.0.1:1"), dict),
    ):
        pass


def test_workers_take_the_gpus_that_the_user_left_visible(monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "2,5")
    assert [
        cluster._environment(number, 3, cluster._visible_gpus())["CUDA_VISIBLE_DEVICES"]
        for number in range(3)
    ] == ["2", "5", "2"]
