"""Doing the costly work, here or on Dask workers. Only this process writes to the cache."""

import functools
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from functools import cached_property, partial
from itertools import chain, groupby, islice, takewhile
from pathlib import Path
from typing import TypeVar

from spokenbias.construct.speech import cache
from spokenbias.construct.speech.cache import Pitch, R, Take, Transcript
from spokenbias.construct.speech.engines.base import Engine, Utterance
from spokenbias.construct.speech.engines.model_files import digest, folder_files
from spokenbias.construct.speech.engines.registry import Engines
from spokenbias.construct.speech.levelling import make_take
from spokenbias.construct.speech.listen_back import default_recogniser, says
from spokenbias.construct.speech.options import SpeechOptions
from spokenbias.construct.speech.voice_plans import VoicePlan
from spokenbias.core import audio, cluster
from spokenbias.core.audio import Waveform
from spokenbias.core.errors import InputError
from spokenbias.core.limits import MAX_AUDIO_SECONDS
from spokenbias.core.progress import track
from spokenbias.core.text import fingerprint
from spokenbias.models.asr import Recogniser, skimmed_seconds
from spokenbias.models.in_flight import concurrently

Job = TypeVar("Job")
Result = TypeVar("Result")

_HEARD_AT_ONCE = 32


class LoadedModels:
    """One process's engines and recognisers. Each loads its model when first used."""

    def __init__(self, options: SpeechOptions) -> None:
        self.engines = Engines(options)
        self._recogniser = functools.cache(Recogniser)

    def speak(self, job: tuple[str, Utterance]) -> tuple[str, Take, bytes]:
        key, line = job
        sound = self.engines[line.voice.engine].speak(line)
        if sound.seconds > MAX_AUDIO_SECONDS - 1:
            raise InputError(f"{line.text[:60]!r}… lasts past the limit of {MAX_AUDIO_SECONDS} seconds.")
        return key, *make_take(sound)

    def hear(self, job: tuple[str, str, dict[str, tuple[Waveform, str | None]]]) -> dict[str, Transcript]:
        """Clips that come with their texts are only skimmed."""
        name, language, clips = job
        recogniser, waveforms = self._recogniser(name), [waveform for waveform, _ in clips.values()]
        texts = [text for _, text in clips.values() if text is not None]
        heard = (
            recogniser.skim(waveforms, texts, language)
            if texts
            else recogniser.transcribe(waveforms, language)
        )
        return {key: Transcript(text=text) for key, text in zip(clips, heard, strict=True)}

    def pitch(self, job: tuple[str, Waveform]) -> dict[str, Pitch]:
        hz = audio.median_pitch(job[1])
        return {job[0]: Pitch(hz=hz and round(hz, 1))}

    def close(self) -> None:
        for engine in self.engines.values():
            engine.close()


class SpeechWorkers(ExitStack):
    """Answers from the cache where it can. With nothing left to do, no model loads and no worker starts."""

    def __init__(self, options: SpeechOptions) -> None:
        super().__init__()
        self.options = options
        self._models = LoadedModels(options)
        self.engines = self._models.engines
        self.callback(self._models.close)

    def record(self, parts: Sequence[VoicePlan], description: str) -> None:
        """Speak what the voices lack into the cache, and add it to their takes."""
        by_engine: dict[Engine, dict[str, Utterance]] = {}
        for part in parts:
            by_engine.setdefault(part.engine, {}).update(part.unspoken)
        spoken = chain.from_iterable(
            self._speak(engine, lines.items()) for engine, lines in by_engine.items()
        )
        takes = dict(track(spoken, description, sum(map(len, by_engine.values()))))
        for part in parts:
            part.takes.update({text: takes[key] for text, (key, _) in part.lines.items() if key in takes})

    def pitches(self, takes: Iterable[Take], description: str) -> dict[str, float | None]:
        """By the audio's SHA-256."""
        by_hash = {take.sha256: take for take in takes}

        def measure(keys: list[str]) -> Iterator[dict[str, Pitch]]:
            return self._run(LoadedModels.pitch, ((key, _waveform(by_hash[key])) for key in keys))

        return {key: pitch.hz for key, pitch in _cached(Pitch, by_hash, measure, description).items()}

    def transcripts(self, clips: Sequence[tuple[Take, str]], language: str) -> list[str]:
        """What is heard in each take that should say a text. Only doubtful ones get Whisper's whole work."""
        skimmed = self._hear(clips, language, "Listening back")
        doubtful = [
            place for place, (_, text) in enumerate(clips) if not says(text, skimmed[place], language)
        ]
        again = self._hear([(clips[place][0], None) for place in doubtful], language, "Listening again")
        return list((dict(enumerate(skimmed)) | dict(zip(doubtful, again, strict=True))).values())

    def try_recogniser(self, language: str) -> None:
        """Fail now, rather than after hours of speech, if clips in this language can't be heard."""
        try:
            list(self._run(LoadedModels.hear, [(self.recogniser(language), language, {})]))
        except InputError as error:
            raise InputError(
                f"{error}\nOr pass --no-listen-back, which leaves the clips unchecked."
            ) from error

    def recogniser(self, language: str) -> str:
        return self.options.recogniser or default_recogniser(language)

    def _hear(self, clips: Sequence[tuple[Take, str | None]], language: str, description: str) -> list[str]:
        name = self.recogniser(language)
        weights = [digest(file) for file in folder_files(Path(name))] if Path(name).is_dir() else name
        keys = [
            fingerprint(weights, language, take.sha256, *([text] if text else [])) for take, text in clips
        ]
        by_key = dict(zip(keys, clips, strict=True))

        def seconds(key: str) -> int:
            take, text = by_key[key]
            return skimmed_seconds(round(take.seconds * audio.SAMPLE_RATE)) if text else 0

        def hear(unheard: list[str]) -> Iterator[dict[str, Transcript]]:
            unheard.sort(
                key=lambda key: (seconds(key), len(by_key[key][1] or ""))
            )  # a batch waits for its longest
            jobs = (
                (name, language, {key: (_waveform(by_key[key][0]), by_key[key][1]) for key in batch})
                for _, alike in groupby(unheard, seconds)
                for batch in _batches(alike)
            )
            return self._run(LoadedModels.hear, jobs)

        known = _cached(Transcript, by_key, hear, description)
        return [known[key].text for key in keys]

    def _speak(self, engine: Engine, jobs: Iterable[tuple[str, Utterance]]) -> Iterator[tuple[str, Take]]:
        if engine.on_workers and engine.threads == 1:
            yield from (_keep(*spoken) for spoken in self._run(LoadedModels.speak, jobs))
            return
        failures: list[Exception] = []

        def speak(job: tuple[str, Utterance]) -> tuple[str, Take] | None:
            """After a failure, the requests in flight are waited for: they have been paid for."""
            try:
                return _keep(*self._models.speak(job))
            except Exception as error:
                failures.append(error)
                engine.close()
                return None

        until_failure = takewhile(lambda job: not failures, jobs)
        yield from (spoken for _, spoken in concurrently(speak, until_failure, engine.threads) if spoken)
        if failures:
            raise failures[0]

    def _run(self, work: Callable[[LoadedModels, Job], Result], jobs: Iterable[Job]) -> Iterator[Result]:
        if not self.options.cluster:
            return (work(self._models, job) for job in jobs)
        first = list(islice(waiting := iter(jobs), 1))
        return self._pool.map(work, chain(first, waiting)) if first else iter(())

    @cached_property
    def _pool(self) -> cluster.Pool:
        return self.enter_context(cluster.pool(self.options.cluster, partial(LoadedModels, self.options)))


def _keep(key: str, take: Take, wav: bytes) -> tuple[str, Take]:
    cache.write_take(key, take, wav)
    return key, take


def _cached(
    kind: type[R], keys: Iterable[str], make: Callable[[list[str]], Iterator[dict[str, R]]], description: str
) -> dict[str, R]:
    """The entries of these keys. `make` gives those that the cache lacks, and they are added to it."""
    found = {key: cache.read(kind, key) for key in keys}
    unknown = [key for key, entry in found.items() if entry is None]
    made = chain.from_iterable(batch.items() for batch in make(unknown))
    for key, entry in track(made, description, len(unknown)):
        cache.write(key, entry)
        found[key] = entry
    return {key: entry for key, entry in found.items() if entry}


def _waveform(take: Take) -> Waveform:
    return audio.load(cache.audio_path(take))


def _batches(keys: Iterator[str]) -> Iterator[list[str]]:
    while batch := list(islice(keys, _HEARD_AT_ONCE)):
        yield batch
