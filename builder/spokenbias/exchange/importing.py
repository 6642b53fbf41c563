"""Making a set from another format. Text and audio are kept as they come."""

import io
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import soundfile

from spokenbias.core import audio, files
from spokenbias.core.acoustics import speech_span
from spokenbias.core.errors import InputError, lookup
from spokenbias.core.progress import notice, track
from spokenbias.data import vote_log
from spokenbias.data.measure import measure
from spokenbias.data.records import MISSING_AUDIO, Clip, Item, Rating
from spokenbias.data.store import SpokenSet, store_audio, writing_set
from spokenbias.exchange import basis, exporting, package, sage, stereoset, stereoset_plus
from spokenbias.exchange.incoming import UNDATED, Incoming

PUBLISHED: dict[str, Callable[[Path | None], Incoming]] = {
    stereoset.DATASET: stereoset.read,
    stereoset_plus.DATASET: stereoset_plus.read,
    basis.FORMAT: basis.read,
    sage.DATASET: sage.read_occupations,
    sage.LONGFORM: sage.read_longform,
}

_PROGRESS_FILE = "imported.jsonl"  # the clips so far, until the set is saved

Clips = dict[tuple[str, str], Clip]  # by item and voice


def import_set(format: str, path: str | Path | None = None, *, out: str | Path) -> SpokenSet:
    """Import a published set or an export. Importing again adds audio that has arrived, and keeps ratings."""
    incoming = _read(format, None if path is None else Path(path))
    folder = Path(out)
    with writing_set(folder, "import"):
        known = _earlier_clips(folder, incoming)
        progress = files.inside(folder, _PROGRESS_FILE)
        files.append_log(progress, _stored_clips(folder, incoming, known))
        stored = {(clip.item, clip.voice): clip for clip in files.read_log(progress, Clip)}
        vote_log.add_ratings(folder, incoming.ratings)
        spoken_set = SpokenSet(
            folder,
            incoming.info.model_copy(update={"origin": "import"}),
            incoming.items,
            incoming.voices,
            [stored[clip.item, clip.voice] for clip in incoming.clips],
            incoming.drops,
        )
        spoken_set.save()
        progress.unlink()
    return spoken_set


def _read(format: str, path: Path | None) -> Incoming:
    lookup("format", format, {**PUBLISHED, **exporting.FORMATS})
    if path is not None and not path.is_dir():
        raise InputError(f"{path}: there is no such folder.")
    if path is not None and (path / package.MARKER).exists():
        return exporting.read_export(path, format)
    if format not in PUBLISHED:
        raise InputError(f"Name the folder that `spokenbias export` wrote. It holds {package.MARKER}.")
    incoming = PUBLISHED[format](path)
    if not incoming.items:
        raise InputError(f"{path} lists no rows.")
    return incoming


def _earlier_clips(folder: Path, incoming: Incoming) -> Clips:
    """What an earlier import into this folder stored. Only the same set, or more of it, may follow."""
    # An import that was killed leaves a set that doesn't open, so its files are read one by one.
    items = files.read_log(files.inside(folder, "items.jsonl"), Item)
    clips = list(files.read_log(files.inside(folder, "clips.jsonl"), Clip))
    labels = [rating for rating in vote_log.read_ratings(folder) if rating.rated_at.year == UNDATED.year]
    if _contents(items, clips, labels) - _contents(incoming.items, incoming.clips, incoming.ratings):
        raise InputError(f"{folder} holds items, rows or labels that this import lacks. Name a new folder.")
    clips += files.read_log(files.inside(folder, _PROGRESS_FILE), Clip)
    return {(clip.item, clip.voice): clip for clip in clips if clip.sha256}


def _contents(items: Iterable[Item], clips: Iterable[Clip], ratings: Iterable[Rating]) -> set[object]:
    return {
        *((item.id, item.context, item.task.model_dump_json()) for item in items),
        *((clip.item, clip.voice) for clip in clips),
        *ratings,
    }


def _stored_clips(folder: Path, incoming: Incoming, known: Clips) -> Iterator[Clip]:
    for clip, content in track(incoming.recordings, "Importing", len(incoming.clips)):
        earlier = known.get((clip.item, clip.voice))
        if content is None:
            yield earlier if earlier and SpokenSet(folder).audio_path(earlier) else _without_audio(clip)
            continue
        path, sha256 = store_audio(folder, content, _suffix(content))
        stored = clip.model_copy(update={"path": path, "sha256": sha256})
        if clip.sha256 == sha256:  # an export brings its own measurements
            yield stored
        elif clip.sha256:
            raise InputError(f"The audio of {clip.item} in {clip.voice} has changed. Copy the export again.")
        else:
            yield earlier if earlier and earlier.sha256 == sha256 else _measured(stored, folder / path)


def _suffix(content: bytes) -> str:
    """The true ending, since players go by it and many published .wav files are MP3."""
    try:
        container = soundfile.info(io.BytesIO(content)).format
    except soundfile.LibsndfileError:
        return ".wav"
    return {"MP3": ".mp3", "FLAC": ".flac", "OGG": ".ogg"}.get(container, ".wav")


def _measured(clip: Clip, path: Path) -> Clip:
    try:
        sound = audio.decode(path)
    except InputError as error:
        notice(f"{clip.item} in {clip.voice} counts as missing audio: {error}")
        path.unlink()
        return _without_audio(clip)
    samples = sound.waveform()
    measured = measure(samples, sound).model_copy(update={"pitch_hz": audio.median_pitch(samples)})
    problems = () if speech_span(samples) else ("silent",)
    return clip.model_copy(
        update={"seconds": sound.seconds, "measured": measured, "usable": not problems, "problems": problems}
    )


def _without_audio(clip: Clip) -> Clip:
    return Clip(item=clip.item, voice=clip.voice, usable=False, problems=(MISSING_AUDIO,))
