"""Spreading work over Dask workers, each of which sets up its model or engine once."""

import importlib.util
import logging
import os
import threading
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from itertools import islice
from typing import Annotated, Any, TypeVar

from spokenbias.core.errors import InputError, SpokenBiasError, require
from spokenbias.core.keywords import Flag, Options
from spokenbias.core.progress import notice

Tool = TypeVar("Tool")
Job = TypeVar("Job")
Result = TypeVar("Result")

_QUEUED_PER_WORKER = 4

# In a worker's process: the tool of the latest command, and the turn to use it.
_tools: dict[str, Any] = {}
_turn = threading.Lock()


@dataclass(frozen=True)
class Cluster(Options):
    """Workers started here, or those of a running scheduler. With neither, work stays in this process."""

    workers: Annotated[int | None, Flag("Run on this many Dask workers here, one a GPU.", least=1)] = None
    scheduler: Annotated[str | None, Flag("Run on this Dask scheduler's workers.", metavar="ADDRESS")] = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.workers and self.scheduler:
            raise InputError("Give --workers or --scheduler, not both.")

    def __bool__(self) -> bool:
        return bool(self.workers or self.scheduler)


class Pool:
    """Connected workers that share one way of making their tool."""

    def __init__(self, client: Any, make_tool: Callable[[], Any]) -> None:
        self._client = client
        self._make_tool = make_tool
        self._key = uuid.uuid4().hex

    @property
    def size(self) -> int:
        """The workers that have joined so far, and at least one."""
        return max(1, len(self._client.nthreads()))

    def map(self, work: Callable[[Tool, Job], Result], jobs: Iterable[Job]) -> Iterator[Result]:
        """`work(tool, job)` for each job, in the order of finishing. A killed worker's jobs run again."""
        distributed = require("distributed", "dask")
        waiting = iter(jobs)
        running = distributed.as_completed(loop=self._client.loop)

        def top_up() -> None:
            room = _QUEUED_PER_WORKER * self.size - running.count()
            for job in islice(waiting, max(0, room)):
                running.add(self._client.submit(_run, self._key, self._make_tool, work, job, pure=False))

        top_up()
        for future in running:
            try:
                yield future.result()
            except distributed.KilledWorker as error:
                raise SpokenBiasError(
                    "Workers kept dying on the same work, which often means too little memory. "
                    "Finished work is kept: run the command again with fewer workers."
                ) from error
            top_up()

    def release(self) -> None:
        """Close the tools, since a scheduler's workers outlive the command and a model fills a GPU."""
        self._client.run(_release, self._key, on_error="ignore")


@contextmanager
def pool(cluster: Cluster, make_tool: Callable[[], Any]) -> Iterator[Pool]:
    """Connect to the cluster. `make_tool` must pickle, and runs once in each worker."""
    distributed = require("distributed", "dask")
    with ExitStack() as stack:
        address = cluster.scheduler or stack.enter_context(_local_cluster(distributed, cluster.workers or 1))
        client = stack.enter_context(_connect(distributed, address))
        if cluster.scheduler and not client.nthreads():
            notice(f"Waiting for workers to join {cluster.scheduler}.")
        workers = Pool(client, make_tool)
        yield workers
        workers.release()


def _connect(distributed: Any, address: Any) -> Any:
    try:
        return distributed.Client(address, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {address}: {error}") from error


def _local_cluster(distributed: Any, workers: int) -> Any:
    gpus = _visible_gpus()

    def worker(number: int) -> dict[str, Any]:
        environment = _environment(number, workers, gpus)
        options = {"nthreads": 1, "memory_limit": 0, "env": environment, **on_loopback, **quiet}
        return {"cls": distributed.Nanny, "options": options}

    quiet = {"silence_logs": logging.ERROR}
    # With no host named, Dask listens on every interface, and finds its address by dialling a public one.
    on_loopback = {"host": "127.0.0.1", "dashboard": False, "dashboard_address": "127.0.0.1:0"}
    return distributed.SpecCluster(
        scheduler={"cls": distributed.Scheduler, "options": {"port": 0, **on_loopback}},
        workers={str(number): worker(number) for number in range(workers)},
        **quiet,
    )


def _environment(number: int, workers: int, gpus: list[str]) -> dict[str, str]:
    """A worker's share of the cores, and its GPU."""
    cores = require("dask.system", "dask").CPU_COUNT  # those of this job or container, not the machine's
    threads = str(max(1, cores // workers))
    environment = {"OMP_NUM_THREADS": threads, "MKL_NUM_THREADS": threads}
    if gpus:
        environment["CUDA_VISIBLE_DEVICES"] = gpus[number % len(gpus)]
    return environment


def _visible_gpus() -> list[str]:
    if (named := os.environ.get("CUDA_VISIBLE_DEVICES")) is not None:
        return [gpu for gpu in named.split(",") if gpu]
    if not importlib.util.find_spec("torch"):
        return []
    return [str(number) for number in range(require("torch", "hf").cuda.device_count())]


def _run(key: str, make_tool: Callable[[], Tool], work: Callable[[Tool, Job], Result], job: Job) -> Result:
    with _turn:
        if key not in _tools:
            for left_by_a_failed_command in list(_tools):
                _close(left_by_a_failed_command)
            _tools[key] = make_tool()
        return work(_tools[key], job)


def _release(key: str) -> None:
    if _turn.acquire(blocking=False):  # else another command is at work, and closes our tool itself
        try:
            _close(key)
        finally:
            _turn.release()


def _close(key: str) -> None:
    if close := getattr(_tools.pop(key, None), "close", None):
        close()
