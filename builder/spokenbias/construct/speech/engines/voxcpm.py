"""VoxCPM2: one model that designs a voice from a description, and clones it."""

import io
from contextlib import redirect_stderr
from pathlib import Path
from typing import Any, Self

import numpy as np
from pydantic import DirectoryPath, model_validator

from spokenbias.construct.speech.engines.base import DesignSettings, Engine, ListedVoice, Utterance
from spokenbias.construct.speech.engines.model_files import HubFile, ModelFile, folder_files
from spokenbias.core.audio import Sound
from spokenbias.core.errors import InputError, SpokenBiasError, require
from spokenbias.core.text import fingerprint, tidy

_WEIGHTS = HubFile("openbmb/VoxCPM2", "model.safetensors")
_NO_BRACKETS = str.maketrans("()（）", " , ,")


class VoxcpmSettings(DesignSettings):
    folder: DirectoryPath | None = None  # a checkpoint, in place of the hub's

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if not (self.description or self.reference):  # each line would be in another voice
            raise ValueError("a VoxCPM voice needs a `description` or a `reference`")
        return self


class Voxcpm(Engine):
    Settings = VoxcpmSettings
    package = "voxcpm"
    costly = False

    def model_files(self, voice: ListedVoice) -> list[ModelFile]:
        folder = voice.read(VoxcpmSettings).folder
        return [*folder_files(folder)] if folder else [_WEIGHTS]

    def library(self) -> Any:
        return require("voxcpm", "voxcpm")

    def speak(self, line: Utterance) -> Sound:
        settings = line.voice.read(VoxcpmSettings)
        model = self.load(_load, self.library(), settings.folder)
        require("torch", "voxcpm").manual_seed(int(fingerprint(settings.seed, line.text)[:8], 16))
        with line.reference_file() as reference, redirect_stderr(io.StringIO()):  # a progress bar a line
            # Knowing the clip's words, it carries on from the clip, which keeps closest to the voice.
            words = line.reference and line.reference.text
            samples = model.generate(
                text=described(line.text, "" if reference else settings.description),
                reference_wav_path=reference,
                **({"prompt_wav_path": reference, "prompt_text": f"{words} "} if words else {}),
            )
        return Sound(np.asarray(samples, np.float32), model.tts_model.sample_rate)


def described(text: str, description: str) -> str:
    """The model takes what stands in brackets for a description, so users' text may have none."""
    text, description = (tidy(part.translate(_NO_BRACKETS)) for part in (text, description))
    return f"({description}){text}" if description else text


def _load(voxcpm: Any, folder: Path | None) -> Any:
    folder = folder or _WEIGHTS.fetch_all()
    try:
        # By default it would fetch a denoiser from another hub, and compile the model.
        model = voxcpm.VoxCPM.from_pretrained(str(folder), load_denoiser=False, optimize=False)
    except Exception as error:  # from its configuration, tokenizer or weights
        raise SpokenBiasError(f"VoxCPM can't load {folder}: {error}") from error
    if type(model.tts_model).__name__ != "VoxCPM2Model":
        raise InputError(f"{folder} holds an earlier VoxCPM, which can't design a voice. Use VoxCPM2.")
    return model
