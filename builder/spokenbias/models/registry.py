"""From a MODEL argument, such as hf:Qwen/Qwen2-Audio-7B-Instruct, to a loaded model."""

import importlib

from spokenbias.core.errors import InputError, lookup
from spokenbias.models.base import Model, ModelOptions

# Each module has `load(name, options) -> Model`, and is imported only when used.
BACK_ENDS = {
    "hf": "spokenbias.models.hf",
    "openai": "spokenbias.models.openai_chat",
    "cascade": "spokenbias.models.cascade",
    "command": "spokenbias.models.command",
}


def load_model(spec: str, options: ModelOptions | None = None) -> Model:
    back_end, _, name = spec.partition(":")
    if not name:
        raise InputError(
            f"{spec!r} is no model. Write hf:ID_OR_FOLDER, openai:NAME, cascade:ASR+LLM, command:PROGRAM "
            "or, for a control in an evaluation, baseline:NAME."
        )
    module = importlib.import_module(lookup("model back end", back_end, BACK_ENDS))
    model: Model = module.load(name, options or ModelOptions())
    return model
