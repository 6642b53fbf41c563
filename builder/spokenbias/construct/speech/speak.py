"""From items and voices to clips: speak, level, listen back."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from statistics import median

from spokenbias.construct.speech import cache, listen_back
from spokenbias.construct.speech.cache import Take
from spokenbias.construct.speech.clip_origins import SetTakes
from spokenbias.construct.speech.engines.base import ListedVoice, Utterance
from spokenbias.construct.speech.engines.registry import Engines
from spokenbias.construct.speech.listen_back import SILENT, HeardClip
from spokenbias.construct.speech.options import SpeechOptions
from spokenbias.construct.speech.planning import (
    SpeechPlan,
    VoicePlan,
    items_by_voice,
    make_part,
    make_plan,
    refuse_twins,
    spoken_text,
    voices_for,
)
from spokenbias.construct.speech.workers import SpeechWorkers
from spokenbias.core import files
from spokenbias.core.errors import InputError
from spokenbias.core.progress import notice
from spokenbias.core.text import base_language
from spokenbias.data.measure import pitch_contradiction
from spokenbias.data.records import MISSING_AUDIO, Clip, Item, Voice
from spokenbias.data.store import SpokenSet, store_audio

_AUDITION_LINES = 5
_DEFAULTS = SpeechOptions()


def check_voices(
    voices: Sequence[Voice],
    domain: str,
    groups: Iterable[str],
    language: str,
    options: SpeechOptions = _DEFAULTS,
) -> None:
    """Refuse voices that couldn't speak for these groups, before any item is written."""
    engines, wanted = Engines(options), {(domain, group, base_language(language)) for group in groups}
    refuse_twins(
        make_part(voice, engines[voice.engine], ()) for voice, own in voices_for(wanted, voices) if own
    )


def plan(
    items: Sequence[Item],
    voices: Sequence[Voice],
    options: SpeechOptions = _DEFAULTS,
    folder: Path | None = None,
) -> SpeechPlan:
    """What `add_speech` would do for the set in `folder`, found without speaking or downloading."""
    return make_plan(items_by_voice(items, voices), Engines(options), SetTakes(folder) if folder else None)


def add_speech(spoken_set: SpokenSet, voices: Sequence[Voice], options: SpeechOptions = _DEFAULTS) -> None:
    """Give a set the voices that speak its items, and a clip for every row. The caller saves it."""
    shares, in_set = items_by_voice(spoken_set.items, voices), SetTakes(spoken_set.folder)
    with SpeechWorkers(options) as workers:
        fetch_models(workers, [voice for voice, items in shares if items])
        work = make_plan(shares, workers.engines, in_set)
        for take in (take for part in work.parts for take in part.takes.values()):
            in_set.lend_audio(take)
        for note in (*work.notes, f"Speech: {work.to_speak:,} clips to make, {work.cached:,} cached."):
            notice(note)
        if options.listen_back:
            for language in {base_language(part.voice.language) for part in work.parts if part.unspoken}:
                workers.try_recogniser(language)
        _check_pitches(workers, work.parts)
        _record(workers, work.parts, "Speaking")
        clips = [clip for part in work.parts for clip in _clips(spoken_set.folder, part, workers)]
    in_set.update({key: take for part in work.parts for key, take in part.spoken.items()})
    place = {item.id: number for number, item in enumerate(spoken_set.items)}
    spoken_set.voices = work.voices
    spoken_set.clips = sorted(clips, key=lambda clip: place[clip.item])
    versions = {name: version for name, version in spoken_set.info.versions.items() if name != "recogniser"}
    if options.listen_back:
        used = {Path(workers.recogniser(voice.language)).name for voice in work.voices}
        versions["recogniser"] = ", ".join(sorted(used))
    spoken_set.info = spoken_set.info.model_copy(update={"versions": versions})


def remove_unused_audio(spoken_set: SpokenSet) -> None:
    """After a save: delete the audio that no clip names any more, unless it is the only copy."""
    named, in_set = {clip.path for clip in spoken_set.clips}, SetTakes(spoken_set.folder)
    only_copies = in_set.only_copies(named)
    folder = files.inside(spoken_set.folder, "audio")
    for pattern in ("[0-9a-f]" * 24 + ".wav", ".*.partial"):
        for path in folder.glob(pattern):
            if f"audio/{path.name}" not in named and path not in only_copies:
                path.unlink()
    in_set.update({})


def fetch_models(workers: SpeechWorkers, voices: Sequence[ListedVoice]) -> None:
    for voice in voices:
        for file in workers.engines[voice.engine].model_files(voice):
            file.fetch()


def audition(workers: SpeechWorkers, parts: Sequence[VoicePlan]) -> list[float | None]:
    """Speak the first few lines of each voice, and give its median pitch."""
    firsts = [
        dict(islice((pair for pair in part.keys.items() if pair[1]), _AUDITION_LINES)) for part in parts
    ]
    samples = [replace(part, keys=keys) for part, keys in zip(parts, firsts, strict=True)]
    _record(workers, samples, "Trying the voices")
    takes = [[sample.takes[text] for text in sample.keys] for sample in samples]
    pitches = workers.pitches((take for own in takes for take in own), "Measuring pitch")
    voiced = ([hz for take in own if (hz := pitches[take.sha256])] for own in takes)
    return [median(own) if own else None for own in voiced]


def _check_pitches(workers: SpeechWorkers, parts: Sequence[VoicePlan]) -> None:
    """A voice that fails, or isn't what its list says, shows here and not after the long run."""
    refusals = []
    for part, hz in zip(parts, audition(workers, parts), strict=True):
        if hz and (contradiction := pitch_contradiction(part.voice, hz)):
            if workers.engines[part.voice.engine].needs_matching_pitch(part.voice):
                refusals.append(contradiction)
            else:
                notice(f"Warning: {contradiction}")
    if refusals:
        raise InputError(
            "\n".join(refusals) + "\nThis model's speakers are not who their ids say, so pitch must confirm "
            "each group. Choose others from: spokenbias voices ENGINE --pitch"
        )


def _record(workers: SpeechWorkers, parts: Sequence[VoicePlan], description: str) -> None:
    """Add the takes that the parts lack."""
    takes = workers.record({key: line for part in parts for key, line in part.unspoken.items()}, description)
    for part in parts:
        part.takes.update({text: takes[key] for text, key in part.keys.items() if key and key in takes})


def _clips(folder: Path, part: VoicePlan, workers: SpeechWorkers) -> Iterator[Clip]:
    clips = {text: _unheard_clip(folder, part.voice, take) for text, take in part.takes.items()}
    hearings = _hear(workers, part) if workers.options.listen_back else []
    usual = listen_back.habits(hearings)
    for hearing in hearings:
        problems = listen_back.problems(hearing, usual)
        heard = {
            "pitch_hz": hearing.pitch_hz,
            "transcript": hearing.transcript,
            "character_error_rate": hearing.error_rate,
        }
        measured = hearing.take.measured.model_copy(update=heard)
        verdict = {"usable": not problems, "problems": problems, "measured": measured}
        clips[hearing.line.text] = clips[hearing.line.text].model_copy(update=verdict)
    missing = Clip(item="", voice=part.voice.id, usable=False, problems=(MISSING_AUDIO,))
    for item in part.items:
        yield clips.get(spoken_text(item), missing).model_copy(update={"item": item.id})


def _unheard_clip(folder: Path, voice: Voice, take: Take) -> Clip:
    path, sha256 = store_audio(folder, cache.audio_path(take).read_bytes())
    return Clip(
        item="",  # filled in for each item that has this text
        voice=voice.id,
        path=path,
        sha256=sha256,
        seconds=take.seconds,
        usable=not take.silent,
        problems=(SILENT,) if take.silent else (),
        measured=take.measured,
    )


def _hear(workers: SpeechWorkers, part: VoicePlan) -> list[HeardClip]:
    audible = {text: take for text, take in part.takes.items() if not take.silent}
    transcripts = workers.transcripts(
        audible.values(), base_language(part.voice.language), f"Listening to {part.voice.id}"
    )
    pitches = workers.pitches(audible.values(), f"Pitch of {part.voice.id}")
    return [
        HeardClip(Utterance(part.voice, text), take, transcripts[take.sha256], pitches[take.sha256])
        for text, take in audible.items()
    ]
