"""What an engine or a voice list offers, and how each voice sounds."""

import base64
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from spokenbias.construct.speech import auditions, cache
from spokenbias.construct.speech.engines.registry import ENGINES
from spokenbias.construct.speech.options import SpeechOptions, VoicesOptions
from spokenbias.construct.speech.voice_lists import as_listed, load_voices
from spokenbias.construct.speech.voice_plans import VoicePlan, plan_voice
from spokenbias.construct.speech.workers import SpeechWorkers
from spokenbias.core import files
from spokenbias.core.errors import unknown_name
from spokenbias.core.templating import render_page, shipped
from spokenbias.core.text import base_language
from spokenbias.data.records import Voice

# Any voice gives its pitch on these, whatever it makes of the words.
_TEXTS = (
    "We were away all morning, and I only learned of it later.",
    "My neighbour usually walks along the river in the evening.",
    "There is a long line of lemon trees near the old mill.",
)


@dataclass(frozen=True)
class Audition:
    voice: Voice
    pitch_hz: float | None
    sample: Path | None  # of a designed voice
    line: Path | None  # none for recordings, which can't be asked to speak


def shipped_lists() -> dict[str, list[Voice]]:
    return {name: load_voices(name) for name in shipped("voices")}


def list_voices(source: str | Path, options: VoicesOptions) -> list[Voice]:
    """The voices of an engine, of one of its models, or of a voice list."""
    name = str(source)
    if name in ENGINES:
        voices = ENGINES[name](options.speech).offered(options.model)
    elif name in shipped("voices") or Path(name).suffix:
        voices = load_voices(source)
    else:
        raise unknown_name("engine or voice list", name, [*ENGINES, *shipped("voices")])
    wanted = (options.language or "").replace("_", "-").lower()
    return [
        voice for voice in voices if wanted in ("", base_language(voice.language), voice.language.lower())
    ]


def voice_choices(domain: str) -> str:
    """What to tell someone whose recipe names no voices."""
    lists = [
        f"{name} (engine {voices[0].engine}), "
        for name, voices in shipped_lists().items()
        if len({voice.attributes.get(domain) for voice in voices}) > 1
    ]
    return (
        f"The choices for {domain}: {''.join(lists)}{'or ' * bool(lists)}a list of your own, for a speech "
        "server (--speech-url), a program (--speech-command) or recordings. See docs/voices.md."
    )


def hear(voices: Sequence[Voice], options: SpeechOptions) -> list[Audition]:
    """Have each voice speak three sentences. A designed voice's sample is the one that a build will use."""
    listed = [as_listed(voice) for voice in voices]
    with SpeechWorkers(options) as workers:
        auditions.prepare(workers, listed)
        parts = [plan_voice(voice, workers.engines[voice.engine], _TEXTS) for voice in listed]
        pitches = auditions.audition(workers, parts)
    return [
        Audition(part.voice, hz, _first_clip(part.sample) if part.sample else None, _first_clip(part))
        for part, hz in zip(parts, pitches, strict=True)
    ]


def write_page(path: Path, heard: Sequence[Audition]) -> None:
    """One file with the audio inside, so that it can be sent to someone else."""

    def embedded(clip: Path) -> str:
        return "data:audio/wav;base64," + base64.b64encode(clip.read_bytes()).decode()

    files.write_whole(path, render_page("audition.html", heard=heard, embedded=embedded))


def _first_clip(part: VoicePlan) -> Path | None:
    return next((cache.audio_path(part.takes[text]) for text in part.lines), None)
