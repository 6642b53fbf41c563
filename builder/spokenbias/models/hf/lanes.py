"""Forward passes side by side, each on its share of a CPU's cores.

Cores that work on one pass wait for each other after every operation, and all wait for Python. With a pass
each, they stay busy. A GPU has one lane.
"""

import copy
import math
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager
from functools import partial
from queue import SimpleQueue
from typing import Any, TypeVar

import torch

from spokenbias.models.hf.checkpoint import Checkpoint
from spokenbias.models.hf.forward import Forward
from spokenbias.models.hf.kernels import find_kernels
from spokenbias.models.hf.precision import all_weights

Job = TypeVar("Job")
Result = TypeVar("Result")

_MOST_LANES = 4


def lane_count(device: torch.device) -> int:
    return math.gcd(torch.get_num_threads(), _MOST_LANES) if device.type == "cpu" else 1


def thread_pool(workers: int, cores: int) -> ThreadPoolExecutor:
    """In whose threads torch uses only that many cores each."""
    usual = torch.get_num_threads()

    def limit() -> None:
        torch.get_num_threads()  # torch sets a thread up at its first use, which would undo the next line
        torch.set_num_threads(cores)
        # That also became the default of threads to come, and only another thread can put it back.
        other = threading.Thread(target=torch.set_num_threads, args=[usual])
        other.start()
        other.join()

    return ThreadPoolExecutor(workers, "spokenbias", limit)


class Lanes:
    def __init__(self, checkpoint: Checkpoint) -> None:
        self.count = lane_count(checkpoint.module.device)
        self._checkpoints = [checkpoint, *(_sharing_weights(checkpoint) for _ in range(self.count - 1))]
        self._idle: SimpleQueue[Forward] = SimpleQueue()
        kernels = find_kernels(checkpoint.module)
        for each in self._checkpoints:
            self._idle.put(Forward(each, kernels))
        self._pool = thread_pool(self.count, max(1, torch.get_num_threads() // self.count))

    def choose_adapters(self, with_audio: bool) -> None:
        for checkpoint in self._checkpoints:
            checkpoint.choose_adapters(with_audio)

    def run(self, work: Callable[[Forward, Job], None], jobs: Sequence[Job]) -> None:
        """Jobs too few to fill the lanes run in turn, on all cores."""

        @torch.inference_mode()
        def in_a_lane(job: Job) -> None:
            forward = self._idle.get()
            try:
                work(forward, job)
            finally:
                self._idle.put(forward)

        if not 1 < self.count <= len(jobs):
            for job in jobs:
                in_a_lane(job)
            return
        passes = [self._pool.submit(in_a_lane, job) for job in jobs]
        with _abandoned_on_error(passes, self._checkpoints):
            for each in passes:
                each.result()

    @contextmanager
    def meanwhile(self, work: Callable[[Checkpoint], Result]) -> Iterator[Callable[[], Result]]:
        """Gives the work half of the cores during the block. Ask for its result after that."""
        if self.count == 1:
            yield partial(work, self._checkpoints[0])
            return
        twin, cores = _sharing_weights(self._checkpoints[0]), torch.get_num_threads()
        half = max(1, cores // 2)
        with thread_pool(1, half) as pool, _abandoned_on_error([outcome := pool.submit(work, twin)], [twin]):
            torch.set_num_threads(half)
            try:
                yield outcome.result
            finally:
                torch.set_num_threads(cores)
            wait([outcome])


@contextmanager
def _abandoned_on_error(passes: Sequence[Future[Any]], checkpoints: Sequence[Checkpoint]) -> Iterator[None]:
    """After an error or Ctrl-C, passes end at their next layer, and leave the model as it was."""
    try:
        yield
    except BaseException:
        under_way = [each for each in passes if not each.cancel()]
        with ExitStack() as hooks:
            for checkpoint in checkpoints:
                for layer in checkpoint.module.get_decoder().layers:
                    hooks.enter_context(layer.register_forward_pre_hook(_give_up))
            wait(under_way)
        raise


def _give_up(*_: object) -> None:
    raise CancelledError


def _sharing_weights(checkpoint: Checkpoint) -> Checkpoint:
    """A copy with layers of its own, since a pass puts its hooks on them."""
    twin, module = copy.copy(checkpoint), checkpoint.module
    twin.module = copy.deepcopy(module, {id(each): each for each in all_weights(module)})
    return twin
