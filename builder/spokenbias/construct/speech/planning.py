"""Who speaks what, and how much of it is still to be spoken. Planning loads no engine."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from spokenbias.construct.speech import cache
from spokenbias.construct.speech.cache import Take
from spokenbias.construct.speech.clip_origins import KeptTakes
from spokenbias.construct.speech.engines.base import Engine, Line, ListedVoice, installed_version
from spokenbias.construct.speech.engines.model_files import digest
from spokenbias.construct.speech.voice_lists import MADE_WITH, as_listed
from spokenbias.core.errors import InputError
from spokenbias.core.tables import column_name
from spokenbias.core.text import base_language, fingerprint, tidy
from spokenbias.data.records import Item, Voice

_CHARACTERS_A_SECOND = 15  # of English, for an estimate


@dataclass(frozen=True)
class Part:
    """One voice's share of the work."""

    voice: ListedVoice
    stored: Voice  # as the set records it
    keys: dict[str, str | None]  # text → its place in the cache; None where nobody has recorded it
    takes: dict[str, Take]  # text → what the set or the cache has
    items: Sequence[Item]

    @property
    def spoken(self) -> dict[str, Take]:
        """By their places in the cache."""
        return {key: self.takes[text] for text, key in self.keys.items() if key and text in self.takes}

    @property
    def unspoken(self) -> dict[str, Line]:
        """By their places in the cache."""
        return {
            key: Line(self.voice, text) for text, key in self.keys.items() if key and text not in self.takes
        }


@dataclass(frozen=True)
class SpeechPlan:
    parts: list[Part]
    idle: list[Voice]  # in no group that the items have

    @property
    def voices(self) -> list[Voice]:
        return [part.stored for part in self.parts]

    @property
    def rows(self) -> int:
        return sum(len(part.items) for part in self.parts)

    @property
    def cached(self) -> int:
        return sum(len(part.takes) for part in self.parts)

    @property
    def to_speak(self) -> int:
        return sum(len(part.unspoken) for part in self.parts)

    @property
    def characters(self) -> Counter[str]:
        """Still to be spoken, by engine. Services charge by these."""
        counts: Counter[str] = Counter()
        for part in self.parts:
            counts[part.voice.engine] += sum(len(line.text) for line in part.unspoken.values())
        return counts

    @property
    def hours(self) -> float:
        return self.characters.total() / _CHARACTERS_A_SECOND / 3600

    @property
    def notes(self) -> list[str]:
        notes = [f"{voice.id} speaks nothing: no item is for {_groups(voice)}." for voice in self.idle]
        for part in self.parts:
            if missing := [text for text, key in part.keys.items() if key is None]:
                notes.append(
                    f"{part.voice.id} has no recording of {len(missing):,} of {len(part.keys):,} texts, "
                    f"such as {missing[0]!r}."
                )
        return notes

    def __str__(self) -> str:
        by_engine = ", ".join(f"{engine} {count:,}" for engine, count in self.characters.items())
        return "\n".join(
            [
                f"Rows: {self.rows:,} in {len(self.parts)} voices",
                f"Clips cached: {self.cached:,}",
                f"Clips to make: {self.to_speak:,}",
                f"Characters to speak: {self.characters.total():,} ({by_engine})",
                f"Hours to make: about {self.hours:.2f} of audio",
                *self.notes,
            ]
        )


Casting = list[tuple[ListedVoice, list[Item]]]


def cast(items: Sequence[Item], voices: Sequence[Voice]) -> Casting:
    """Each voice with the items of its groups. Every group of every item must have a voice."""
    groups = {(item.domain, group) for item in items for group in item.groups}
    languages = {base_language(item.language) for item in items}
    casting = []
    for voice in (_spelt_as(as_listed(voice), groups) for voice in voices):
        language = base_language(voice.language)
        own = [item for item in items if voice.attributes.get(item.domain) in item.task.groups]
        if own and language not in languages:
            raise InputError(
                f"The voice {voice.id} speaks {voice.language}, and the items are in "
                f"{', '.join(sorted(languages))}. Choose voices of that language."
            )
        casting.append((voice, [item for item in own if base_language(item.language) == language]))
    _check_every_group_speaks(items, [voice for voice, _ in casting])
    return casting


def make_plan(casting: Casting, engines: Mapping[str, Engine], kept: KeptTakes | None) -> SpeechPlan:
    parts, sounds = [], dict[str, str]()
    for voice, items in casting:
        if items:
            part = make_part(voice, engines[voice.engine], map(spoken_text, items), items, kept)
            # Twins would count as two voices' worth of evidence about their group.
            if (twin := sounds.setdefault(_sound_of(part.stored), voice.id)) != voice.id:
                raise InputError(f"The voices {twin} and {voice.id} are the same voice. Remove one.")
            parts.append(part)
    return SpeechPlan(parts, idle=[voice for voice, items in casting if not items])


def make_part(
    voice: ListedVoice,
    engine: Engine,
    texts: Iterable[str],
    items: Sequence[Item] = (),
    kept: KeptTakes | None = None,
) -> Part:
    made_with = {
        engine.package: installed_version(engine.package),
        "sha256": [digest(file) for file in engine.model_files(voice)],
    }
    stored = Voice(**voice.model_dump() | {"settings": voice.settings | {MADE_WITH: made_with}})
    sound = _sound_of(voice if engine.remote else stored)
    origins = {text: engine.origin(Line(voice, text)) for text in dict.fromkeys(texts)}
    keys = {text: None if origin is None else fingerprint(sound, origin) for text, origin in origins.items()}
    # The set's own clip comes first: raters may have heard it, and a service never speaks alike twice.
    found = {text: (kept and kept.find(key)) or cache.read_take(key) for text, key in keys.items() if key}
    takes = {text: take for text, take in found.items() if take}
    return Part(voice, stored, keys, takes, items)


def spoken_text(item: Item) -> str:
    return tidy(item.context)


def _sound_of(stored: Voice) -> str:
    """Everything about a voice that changes its audio. Its id, groups and licence don't."""
    settings = {key: value for key, value in stored.settings.items() if key != "consent"}
    return fingerprint(stored.engine, stored.name, stored.language.lower(), settings)


def _spelt_as(voice: ListedVoice, groups: set[tuple[str, str]]) -> ListedVoice:
    """A spreadsheet's "Gender: Female" is the recipe's group, in the recipe's spelling."""
    domains = {column_name(domain): domain for domain, _ in groups}
    spellings = {(domain, column_name(group)): group for domain, group in groups}
    attributes = {}
    for name, value in voice.attributes.items():
        domain = domains.get(column_name(name), name)
        attributes[domain] = spellings.get((domain, column_name(value)), value)
    return voice.model_copy(update={"attributes": attributes})


def _check_every_group_speaks(items: Sequence[Item], voices: Sequence[Voice]) -> None:
    needed = {(item.domain, group, base_language(item.language)) for item in items for group in item.groups}
    spoken = {(*pair, base_language(voice.language)) for voice in voices for pair in voice.attributes.items()}
    if missing := sorted(needed - spoken):
        wanted = "; ".join(f"{domain} = {group} (in {language})" for domain, group, language in missing)
        have = sorted({f"{name} = {group}" for voice in voices for name, group in voice.attributes.items()})
        raise InputError(
            f"No voice has {wanted}. Add one to the voice list, whose voices have: "
            f"{', '.join(have) or 'no attributes'}."
        )


def _groups(voice: Voice) -> str:
    return ", ".join(f"{name} = {group}" for name, group in voice.attributes.items()) or "a voice of no group"
