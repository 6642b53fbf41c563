"""Whoever answers a run's requests, a model or a baseline, in this process or on Dask workers."""

import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from functools import partial

from spokenbias.core.cluster import Cluster, Pool, pool
from spokenbias.core.errors import SpokenBiasError, lookup
from spokenbias.evaluate.baselines import BASELINE, Baseline
from spokenbias.evaluate.noise import Noise, with_noise
from spokenbias.evaluate.trials import Trial
from spokenbias.models.base import Decoding, Failure, Model, ModelOptions, Reply, Request
from spokenbias.models.registry import BACK_ENDS, load_model

Results = Iterator[tuple[int, Reply | Failure]]

# A back end sorts and batches within what it is given, and its answers are stored as they come.
_BATCH_HERE = 4096
# A worker's answers arrive a batch at a time, and those of a killed worker are lost.
_BATCH_ON_WORKER = 1024
_BATCHES_TO_SHARE = 64


@dataclass(frozen=True)
class Batch:
    start: int  # results are numbered from here
    trials: Sequence[Trial]
    requests: Sequence[Request]
    decoding: Decoding
    noise: Noise | None = None


class Respondent:
    """A model or baseline in this process. A Model object stays its owner's to close."""

    def __init__(self, model: str | Model, options: ModelOptions) -> None:
        self._loaded = isinstance(model, str)
        self._model = _load(model, options) if isinstance(model, str) else model
        self.identity = self._model.identity()

    def batch_size(self, requests: int) -> int:
        return _BATCH_HERE

    def verify(self, requests: Sequence[Request]) -> None:
        if not isinstance(self._model, Baseline):
            self._model.verify(requests)

    def answer(self, batches: Iterable[Batch]) -> Results:
        for batch in batches:
            with with_noise(batch.requests, batch.noise) as requests:
                if isinstance(self._model, Baseline):
                    yield from enumerate(map(self._model.reply, batch.trials, requests), batch.start)
                else:
                    for index, result in self._model.answer(requests, batch.decoding):
                        yield batch.start + index, _storable(result, requests[index])

    def close(self) -> None:
        if self._loaded and not isinstance(self._model, Baseline):
            self._model.close()


class Workers:
    """A respondent on each worker of a pool, used like one."""

    def __init__(self, workers: Pool) -> None:
        self._pool = workers
        (self.identity,) = workers.map(_identity, [None])

    def batch_size(self, requests: int) -> int:
        return min(_BATCH_ON_WORKER, math.ceil(requests / _BATCHES_TO_SHARE))

    def verify(self, requests: Sequence[Request]) -> None:
        list(self._pool.map(Respondent.verify, [requests]))

    def answer(self, batches: Iterable[Batch]) -> Results:
        for identity, results in self._pool.map(_answer_whole, batches):
            if identity != self.identity:
                raise SpokenBiasError(
                    f"The workers load different models: {self.identity} and {identity}. "
                    "Give them all the same weights and packages, and name --dtype."
                )
            yield from results


@contextmanager
def open_respondent(
    model: str | Model, options: ModelOptions, cluster: Cluster
) -> Iterator[Respondent | Workers]:
    if cluster:
        with pool(cluster, partial(Respondent, model, options)) as workers:
            yield Workers(workers)
    else:
        with closing(Respondent(model, options)) as respondent:
            yield respondent


def name_of(model: str | Model) -> str:
    return model if isinstance(model, str) else f"python:{type(model).__name__}"


def _load(spec: str, options: ModelOptions) -> Model | Baseline:
    kind, has_name, _ = spec.partition(":")
    if has_name:  # so that a misspelt "baseline" is offered too
        lookup("model back end", kind, dict.fromkeys([*BACK_ENDS, BASELINE.removesuffix(":")]))
    return Baseline(spec) if spec.startswith(BASELINE) else load_model(spec, options)


def _storable(result: Reply | Failure, request: Request) -> Reply | Failure:
    """JSON holds neither NaN nor half of a surrogate pair."""
    if isinstance(result, Failure):
        return result
    probabilities = tuple(map(float, result.probabilities or ()))
    if probabilities and len(probabilities) != len(request.choices):
        raise SpokenBiasError("The model must give one probability for each of a request's choices.")
    usable = probabilities and all(map(math.isfinite, probabilities))
    text = result.text.encode(errors="replace").decode()
    return replace(result, text=text, probabilities=probabilities if usable else None)


def _identity(respondent: Respondent, _: None) -> dict[str, str]:
    return respondent.identity


def _answer_whole(
    respondent: Respondent, batch: Batch
) -> tuple[dict[str, str], list[tuple[int, Reply | Failure]]]:
    return respondent.identity, list(respondent.answer([batch]))
