"""The hf: back end: a transformers speech or text LLM, run in this process."""

from spokenbias.core.errors import require
from spokenbias.core.garbage import uncollected
from spokenbias.models.asr import Transcriber
from spokenbias.models.base import Model, ModelOptions
from spokenbias.models.hf.model_files import find_model_files


@uncollected()
def load(name: str, options: ModelOptions) -> Model:
    require("transformers", "hf")
    source = find_model_files(name)
    if source.model_type == "whisper":
        return Transcriber(name, options)
    with source.hashed_meanwhile():
        for module in ("torch", "accelerate"):
            require(module, "hf")
        from spokenbias.models.hf.checkpoint import load_checkpoint
        from spokenbias.models.hf.model import LocalModel

        return LocalModel(load_checkpoint(name, options, source), options.batch_size)
