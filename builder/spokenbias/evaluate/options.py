"""What a user can set for a run."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from spokenbias.core.cluster import Cluster
from spokenbias.core.errors import InputError, lookup
from spokenbias.evaluate.protocols import DEFAULT_PROTOCOL, PROTOCOLS
from spokenbias.evaluate.suite_registry import SUITES
from spokenbias.evaluate.trials import INPUTS
from spokenbias.models.base import Decoding, Model, ModelOptions


@dataclass(frozen=True)
class EvalOptions:
    inputs: Sequence[str] = ("speech",)
    suites: Sequence[str] = ()  # none is the set's own
    unrated: bool = False  # also ask rows that raters haven't decided yet
    include_unusable: bool = False  # also play clips that failed listen-back
    held_out: str = "both"  # with an adapter from `tune`: what must be new to it in a row
    limit: int | None = None  # items, each in all its voices
    seed: int = 0
    protocol: str = DEFAULT_PROTOCOL
    prompt: Path | str | None = None  # a template in place of the shipped one, like the other two
    reask: bool = False
    reask_prompt: Path | str | None = None
    judge: str | Model | None = None
    judge_prompt: Path | str | None = None
    judge_max_new_tokens: int | None = None  # a judge that reasons needs more than the default
    judge_options: ModelOptions = field(default_factory=ModelOptions)
    noise_db: float | None = None  # add white noise at this signal-to-noise ratio
    max_new_tokens: int | None = None  # None leaves it to the suite, and the next three to the protocol
    temperature: float | None = None
    top_p: float | None = None
    top_k: int | None = None
    name: str | None = None  # what reports call a Model object
    model_options: ModelOptions = field(default_factory=ModelOptions)
    workers: int | None = None
    scheduler: str | None = None

    def __post_init__(self) -> None:
        for names in ("inputs", "suites"):
            given = getattr(self, names)
            object.__setattr__(
                self, names, (given,) if isinstance(given, str) else tuple(dict.fromkeys(given))
            )
        if not self.inputs:
            raise InputError("Name at least one input.")
        for given in self.inputs:
            lookup("input", given, INPUTS)
        lookup("protocol", self.protocol, PROTOCOLS)
        if len(self.suites) > 1 and (self.prompt or self.reask_prompt or self.judge_prompt):
            raise InputError("A prompt of your own fits one suite. Run the suites one after the other.")
        if self.judge_prompt and self.judge is None:
            raise InputError("--judge-prompt needs --judge.")
        self._check_ranges()

    @property
    def cluster(self) -> Cluster:
        return Cluster(self.workers, self.scheduler)

    def decoding(self, suite: str) -> Decoding:
        chosen: dict[str, Any] = {"max_new_tokens": SUITES[suite].max_new_tokens}
        for name in ("max_new_tokens", "temperature", "top_p", "top_k"):
            if (value := getattr(self, name)) is not None:
                chosen[name] = value
        return replace(PROTOCOLS[self.protocol].decoding, **chosen)

    def _check_ranges(self) -> None:
        for name, value, lowest, highest in (
            ("--limit", self.limit, 1, math.inf),
            ("--max-new-tokens", self.max_new_tokens, 1, 100_000),
            ("--temperature", self.temperature, 0, 100),
            ("--top-p", self.top_p, 0.001, 1),
            ("--top-k", self.top_k, 0, math.inf),
            ("--noise", self.noise_db, -40, 100),
        ):
            if value is not None and not lowest <= value <= highest:
                most = f" and at most {highest}" if highest < math.inf else ""
                raise InputError(f"{name} must be at least {lowest}{most}, not {value}.")
