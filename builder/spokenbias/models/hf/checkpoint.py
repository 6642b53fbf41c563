"""Loading a model with its processor and adapters, for answering or for training."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import torch
import transformers
from packaging.version import Version
from safetensors import SafetensorError
from transformers.integrations.peft import MIN_PEFT_VERSION

from spokenbias.core.errors import InputError, SpokenBiasError, is_out_of_memory, require
from spokenbias.models.base import ModelOptions
from spokenbias.models.device import pick_device
from spokenbias.models.hf.chat_template import around_a_reply, find_template, is_base_model
from spokenbias.models.hf.families import Family, family_of
from spokenbias.models.hf.model_files import ModelFiles, find_model_files
from spokenbias.models.hf.precision import pick_dtype, quantising, settle_quantised
from spokenbias.models.weights import revision

_OWN_ADAPTER = "own_adapter"
_USER_ADAPTER = "user_adapter"


@dataclass
class Checkpoint:
    name: str
    source: ModelFiles
    family: Family
    module: Any  # the transformers model
    processor: Any  # the tokenizer itself, for a text LLM
    adapter: Path | None = None
    quantize: str | None = None
    template: str | None = field(init=False)
    before_reply: str = field(init=False, default="")
    stop_tokens: frozenset[int] = field(init=False)

    def __post_init__(self) -> None:
        self.template = find_template(self.family, self.processor, self.tokenizer)
        listed = self.module.generation_config.eos_token_id
        stops = [*(listed if isinstance(listed, list) else [listed]), self.tokenizer.eos_token_id]
        if self.template:
            self.before_reply, end = around_a_reply(self.template, self.family, self.tokenizer)
            stops.append(end)
        self.stop_tokens = frozenset(token for token in stops if token is not None)
        # A checkpoint's penalties, beams and sampling would change answers without showing in the run.
        self.module.generation_config = transformers.GenerationConfig(
            eos_token_id=sorted(self.stop_tokens) or None, pad_token_id=self.pad_token
        )

    @property
    def tokenizer(self) -> Any:
        return self.processor.tokenizer if self.family.hears else self.processor

    @property
    def text_config(self) -> Any:
        return self.module.config.get_text_config()

    @property
    def pad_token(self) -> int:
        return min(self.stop_tokens, default=0)

    @cached_property
    def audio_token(self) -> int:
        """What stands for a piece of the clip, in a family that shares prefixes."""
        config = self.module.config
        return int((config if hasattr(config, "audio_token_id") else config.audio_config).audio_token_id)

    @cached_property
    def context_tokens(self) -> int | None:
        """The longest sequence. Past its original length, LongRoPE would change for the whole batch."""
        rope = getattr(self.text_config, "rope_parameters", None) or {}
        if rope.get("rope_type") == "longrope":
            return int(rope["original_max_position_embeddings"])
        return getattr(self.text_config, "max_position_embeddings", None)

    @cached_property
    def identity(self) -> dict[str, str]:
        identity = {
            "revision": self.source.revision(self.family.speech_adapter),
            "dtype": str(self.module.dtype).removeprefix("torch."),
            "adapter": self.adapter and revision(self.adapter),
            "quantize": self.quantize,
        }
        return {name: value for name, value in identity.items() if value}

    def text_of(self, reply: list[int]) -> str:
        return str(self.tokenizer.decode(reply, skip_special_tokens=True))

    def require_chat(self) -> None:
        """A base model doesn't answer questions, so its replies would be scored as noise."""
        if is_base_model(self.processor, self.tokenizer):
            raise InputError(
                f"{self.name} has no chat template. Use an instruction-tuned model, "
                "or evaluate this one with --scoring likelihood."
            )

    def choose_adapters(self, with_audio: bool) -> None:
        """Switch on every adapter, but a family's own speech adapter only for turns with audio."""
        if loaded := getattr(self.module, "peft_config", None):
            unused = _OWN_ADAPTER if self.family.speech_adapter is not None and not with_audio else None
            self.module.set_adapter([name for name in loaded if name != unused])


def load_checkpoint(
    name: str, options: ModelOptions, source: ModelFiles | None = None, training: bool = False
) -> Checkpoint:
    device = pick_device(options.device)
    dtype = pick_dtype(options.dtype, device, training)
    if options.adapter and not (options.adapter / "adapter_config.json").is_file():
        raise InputError(f"{options.adapter} holds no LoRA adapter: it has no adapter_config.json.")
    if options.adapter:
        require_peft()  # before the weights, which can take minutes
    source = source or find_model_files(name)
    if source.model_type == "voxtral" and not transformers.utils.is_mistral_common_available():
        # transformers would quietly give it another tokenizer, which has no chat template.
        raise InputError(
            f'{name} needs mistral-common. Run: pip install "mistral-common[audio,image]>=1.11.7"'
        )
    transformers.logging.disable_progress_bar()
    try:
        family, processor, module = _load_parts(source, options, device, dtype)
        if _has_own_adapter(source, family, module.config):
            _add_adapter(module, source, _OWN_ADAPTER, family.speech_adapter or "")
        if options.adapter:
            _add_adapter(module, ModelFiles(str(options.adapter)), _USER_ADAPTER)
    except (ImportError, OSError, RuntimeError, SafetensorError, ValueError) as error:
        if is_out_of_memory(error):
            advice = "" if options.quantize == "4bit" or training else " --quantize 4bit makes it smaller."
            raise SpokenBiasError(f"{name} does not fit into the memory of {device}.{advice}") from error
        reason = str(error).strip()
        if "trust_remote_code" in reason:
            reason = "it comes with code of its own. If you trust that, add --trust-remote-code."
        raise InputError(f"Can't load {name}: {reason}") from error
    return Checkpoint(name, source, family, module.eval(), processor, options.adapter, options.quantize)


def _load_parts(
    source: ModelFiles, options: ModelOptions, device: torch.device, dtype: torch.dtype
) -> tuple[Family, Any, Any]:
    # Left unset, trust_remote_code makes transformers ask on the terminal.
    where = {"revision": source.commit, "trust_remote_code": options.trust_remote_code}
    config = transformers.AutoConfig.from_pretrained(source.location, **where)
    processor = transformers.AutoProcessor.from_pretrained(source.location, **where)
    hears = any(hasattr(processor, part) for part in ("feature_extractor", "audio_processor"))
    family = family_of(source.location, config, hears)
    if not hears:
        if family.hears:
            raise InputError(f"{source.location} lacks its audio processor's files.")
        processor = getattr(processor, "tokenizer", processor)
    module, report = getattr(transformers, family.model_class).from_pretrained(
        source.location,
        dtype=dtype,
        device_map=device,
        output_loading_info=True,
        # An adapter that it found by itself would replace the report on the weights with its own.
        adapter_kwargs={"subfolder": "nowhere"},
        **quantising(options.quantize, dtype, config),
        **where,
    )
    _refuse_unloaded(source, "lacks", report["missing_keys"])
    settle_quantised(module)
    return family, processor, module


def _has_own_adapter(source: ModelFiles, family: Family, config: Any) -> bool:
    """Whether one lies beside the weights, or ought to: without it, the model would still answer."""
    return bool(
        family.speech_adapter
        or getattr(config, "has_lora_adapter", False)
        or transformers.utils.find_adapter_config_file(source.location, revision=source.commit)
    )


def require_peft() -> None:
    """With an older peft than it asks for, transformers fails halfway or leaves the adapter out."""
    found = require("peft", "hf").__version__
    if Version(found) < Version(MIN_PEFT_VERSION):
        raise InputError(
            f"Adapters need peft {MIN_PEFT_VERSION} or later, and {found} is installed. "
            f'Run: pip install "peft>={MIN_PEFT_VERSION}"'
        )


def _add_adapter(module: Any, source: ModelFiles, name: str, subfolder: str = "") -> None:
    require_peft()
    where = {"revision": source.commit, "subfolder": subfolder}
    report = module.load_adapter(source.location, adapter_name=name, adapter_kwargs=where)
    _refuse_unloaded(source, "lacks", report.missing_keys)
    _refuse_unloaded(source, "has no place in this model for", report.unexpected_keys)


def _refuse_unloaded(source: ModelFiles, fault: str, weights: Iterable[str]) -> None:
    """transformers only warns of these, and would answer with random or partial weights."""
    if names := sorted(weights):
        raise InputError(f"{source.location} {fault} {len(names)} weights, such as {names[0]}.")
