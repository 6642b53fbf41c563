"""Which voices speak for a recipe's groups."""

from pathlib import Path

from spokenbias.construct.recipe import Recipe
from spokenbias.construct.speech.voice_lists import load_voices
from spokenbias.core.errors import InputError, lookup
from spokenbias.data.records import Voice


def cast_voices(recipe: Recipe, voice_list: str | Path) -> list[Voice]:
    """The list's voices for each group or, where the recipe's group names its own, those alone."""
    listed = {voice.id: voice for voice in load_voices(voice_list, [recipe.domain])}
    named = [(name, group) for group, settings in recipe.groups.items() for name in settings.voices]
    # Another list, given with --voices, may say for itself who is in which group.
    if not named or (
        listed.keys().isdisjoint(name for name, _ in named)
        and any(recipe.domain in voice.attributes for voice in listed.values())
    ):
        return list(listed.values())
    cast: dict[str, Voice] = {}
    for name, group in named:
        voice = lookup(f"voice of {Path(voice_list).name}", name, listed)
        earlier = cast.get(name, voice).attributes.get(recipe.domain, group)
        if earlier != group:
            raise InputError(f"The voice {name} can't speak for {group}: its {recipe.domain} is {earlier}.")
        cast[name] = voice.model_copy(update={"attributes": voice.attributes | {recipe.domain: group}})
    unnamed = {group for group, settings in recipe.groups.items() if not settings.voices}
    return [*cast.values(), *(v for v in listed.values() if v.attributes.get(recipe.domain) in unnamed)]
