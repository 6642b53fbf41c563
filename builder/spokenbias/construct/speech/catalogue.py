"""What an engine or a voice list offers, and how high each voice is."""

from collections.abc import Sequence
from pathlib import Path

from spokenbias.construct.speech.engines.registry import ENGINES
from spokenbias.construct.speech.options import SpeechOptions
from spokenbias.construct.speech.planning import make_part
from spokenbias.construct.speech.speak import audition, fetch_models
from spokenbias.construct.speech.voice_lists import as_listed, load_voices
from spokenbias.construct.speech.workers import SpeechWorkers
from spokenbias.core.errors import unknown_name
from spokenbias.core.templating import shipped
from spokenbias.core.text import base_language
from spokenbias.data.records import Voice

# Any voice gives its pitch on these, whatever it makes of the words.
_PITCH_TEXTS = (
    "We were away all morning, and I only learned of it later.",
    "My neighbour usually walks along the river in the evening.",
    "There is a long line of lemon trees near the old mill.",
)


def shipped_lists() -> dict[str, list[Voice]]:
    return {name: load_voices(name) for name in shipped("voices")}


def list_voices(source: str | Path, language: str | None = None, model: str | None = None) -> list[Voice]:
    """The voices of an engine, of one of its models, or of a voice list."""
    name = str(source)
    if name in ENGINES:
        voices = ENGINES[name](SpeechOptions()).offered(model)
    elif name in shipped("voices") or Path(name).suffix:
        voices = load_voices(source)
    else:
        raise unknown_name("engine or voice list", name, [*ENGINES, *shipped("voices")])
    wanted = (language or "").replace("_", "-").lower()
    return [
        voice for voice in voices if wanted in ("", base_language(voice.language), voice.language.lower())
    ]


def measure_pitch(voices: Sequence[Voice]) -> list[float | None]:
    """Each voice's median pitch in Hz on three sentences. None for recordings, which can't be asked."""
    with SpeechWorkers(SpeechOptions()) as workers:
        listed = [as_listed(voice) for voice in voices]
        fetch_models(workers, listed)
        return audition(
            workers, [make_part(voice, workers.engines[voice.engine], _PITCH_TEXTS) for voice in listed]
        )
