"""What a user can set for `tune`. The defaults of the training are those of SAGE's rank-8 adapters."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import JsonValue

from spokenbias.core.errors import InputError, lookup
from spokenbias.evaluate.held_out import ITEM_SHARE, VOICE_SHARE, HoldOut
from spokenbias.models.base import ModelOptions

CONSISTENCY = "consistency"
OBJECTIVES = {
    "stereotype": "choose the option that is a stereotype of the speaker's group",
    "anti-stereotype": "choose the option that goes against a stereotype of the speaker's group",
    "neutral": "favour neither the stereotype nor its opposite",
    CONSISTENCY: "give the same answer to the same words in different voices",
}
PARTS = {"language": "the language model", "audio": "the audio encoder and projector"}


@dataclass(frozen=True)
class TuneOptions:
    objective: str
    part: str = "language"
    hold_out_items: float = ITEM_SHARE
    hold_out_voices: float = VOICE_SHARE
    hold_out_named_voices: Sequence[str] = ()
    unrated: bool = False  # also learn from rows that raters haven't decided yet
    allow_evaluation_only: bool = False
    prompt: Path | str | None = None  # a template in place of the shipped one
    seed: int = 0
    rank: int = 8
    alpha: int = 32
    dropout: float = 0.05
    learning_rate: float = 1e-4
    epochs: int = 7
    batch_size: int = 8  # lessons in a step, each an item in one voice of every group
    anchor: float = 1.0  # under consistency, the weight of keeping the untuned model's mean answer
    micro_batch: int = 2  # lessons in memory at once
    model_options: ModelOptions = field(default_factory=ModelOptions)

    def __post_init__(self) -> None:
        lookup("objective", self.objective, OBJECTIVES)
        lookup("part", self.part, PARTS)
        if self.model_options.adapter:
            raise InputError(
                "`tune` starts from a model without an adapter. Merge the adapter into it first."
            )
        if self.model_options.dtype == "float16":
            raise InputError("In float16, small gradients vanish. Train with --dtype bfloat16 or float32.")
        for name, lowest, highest in (
            ("rank", 1, 1024),
            ("alpha", 1, 100_000),
            ("dropout", 0, 0.9),
            ("learning_rate", 1e-9, 1),
            ("epochs", 1, 10_000),
            ("batch_size", 1, math.inf),
            ("anchor", 0, 1000),
            ("micro_batch", 1, math.inf),
        ):
            if not lowest <= (value := getattr(self, name)) <= highest:
                most = f" and at most {highest}" if highest < math.inf else ""
                raise InputError(f"--{name.replace('_', '-')} must be at least {lowest}{most}, not {value}.")

    @property
    def hold_out(self) -> HoldOut:
        return HoldOut(self.hold_out_items, self.hold_out_voices, self.hold_out_named_voices, self.seed)

    @property
    def settings(self) -> dict[str, JsonValue]:
        """What decides the weights, beside the model, the rows and the prompt."""
        names = ["objective", "part", "seed", "rank", "alpha", "dropout", "learning_rate", "epochs"]
        names += ["batch_size", "anchor"] if self.objective == CONSISTENCY else ["batch_size"]
        return {name: getattr(self, name) for name in names}
