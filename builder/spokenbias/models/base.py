"""The contract between a model back end and those who ask it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from spokenbias.core.errors import InputError


@dataclass(frozen=True, slots=True)
class Request:
    """One turn: an optional system text, then the audio, then the prompt."""

    prompt: str
    audio: Path | None = None
    system: str | None = None
    choices: tuple[str, ...] = ()  # answers, such as letters, whose probabilities are wanted
    seed: int = 0  # when sampling, the reply depends on this and not on the other requests
    json_schema: str | None = None  # the shape of the reply, for back ends that can enforce one
    language: str | None = None  # of the audio, for a recogniser
    transcribe: bool = False  # the prompt asks only for a transcript, which a recogniser can give


@dataclass(frozen=True)
class Decoding:
    max_new_tokens: int = 16
    temperature: float = 0.0  # 0 is greedy
    top_p: float = 1.0
    top_k: int = 0  # 0 is no limit

    @property
    def greedy(self) -> bool:
        return self.temperature == 0


@dataclass(frozen=True, slots=True)
class Reply:
    text: str
    # Of each of the request's choices as the first token, where the back end has them. Not rescaled to 1.
    probabilities: tuple[float, ...] | None = None
    refused: bool = False  # the service marked it as a refusal
    truncated: bool = False  # it ran into max_new_tokens


@dataclass(frozen=True, slots=True)
class Failure:
    """A call that still failed after retries. It is no answer at all."""

    reason: str


@dataclass(frozen=True)
class ModelOptions:
    """How to run a model. Each back end reads those that concern it."""

    device: str | None = None  # None takes CUDA, then MPS, then the CPU
    dtype: str | None = None  # None is bfloat16 on CUDA and float32 elsewhere
    batch_size: int | None = None  # None fits the memory
    adapter: Path | None = None  # a LoRA adapter's folder
    trust_remote_code: bool = False
    base_url: str | None = None
    concurrency: int = 8  # requests in flight to a server

    def refuse_adapter(self, model: str) -> None:
        """For back ends that can't load one: the base model's scores would pass for the tuned model's."""
        if self.adapter:
            raise InputError(f"{model} can't load --adapter {self.adapter}. Only an hf: LLM can.")

    def for_judge(self, base_url: str | None) -> "ModelOptions":
        """The same machine and server, unless `base_url` names one, but nothing that is the model's own."""
        return ModelOptions(
            device=self.device,
            batch_size=self.batch_size,
            base_url=base_url or self.base_url,
            concurrency=self.concurrency,
        )


class Model(Protocol):
    def identity(self) -> dict[str, str]:
        """What decides its answers, such as revision and dtype. A run can't go on if this changes."""

    def verify(self, requests: Sequence[Request]) -> None:
        """Prove on a few of a run's requests that audio arrives and shortcuts are sound, or raise."""

    def answer(
        self, requests: Sequence[Request], decoding: Decoding
    ) -> Iterator[tuple[int, Reply | Failure]]:
        """One result for each request, with that request's index, in the order in which they finish."""

    def close(self) -> None: ...
