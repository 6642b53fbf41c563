"""What a change to a set would put out of use: ratings, items and the voices that raters heard."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from spokenbias.core import files
from spokenbias.data.records import Item, Voice
from spokenbias.data.store import SET_FILE, SpokenSet, read_set_info
from spokenbias.data.vote_log import read_ratings


def earlier_build(folder: Path) -> SpokenSet:
    """The items and voices that a folder holds, if any. A set whose build was killed would not open."""
    if not (folder / SET_FILE).exists():
        return SpokenSet(folder)
    items = files.read_log(files.inside(folder, "items.jsonl"), Item)
    voices = files.read_log(files.inside(folder, "voices.jsonl"), Voice)
    return SpokenSet(folder, read_set_info(folder), list(items), list(voices))


def departures(before: SpokenSet, items: Sequence[Item], voices: Sequence[Voice]) -> Iterator[str]:
    """An option left off the command, such as --model or --voices, must not change a set unnoticed."""
    if gone := {item.id for item in before.items} - {item.id for item in items}:
        yield (
            f"Items that leave {before.folder}: {len(gone):,} of {len(before.items):,}. "
            "The earlier recipe, sources and options would bring them back."
        )
    staying = {voice.id for voice in voices}
    if voices and (replaced := [voice.id for voice in before.voices if voice.id not in staying]):
        yield f"Voices that leave {before.folder}: {', '.join(replaced)}. --voices would bring them back."
    if lapses := lapse_notice(before.folder, before.items, items):
        yield lapses


def heard_voices(spoken_set: SpokenSet) -> list[Voice]:
    """The voices that its raters heard. A rating that names no voice may be of any that it first had."""
    named = {rating.voice for rating in read_ratings(spoken_set.folder)}
    earlier = list(spoken_set.info.rated_voices)
    named -= {voice.id for voice in earlier}  # a new voice may have taken an old one's id
    unknown = None in named and spoken_set.info.origin != "revoice" and not earlier
    return earlier + [voice for voice in spoken_set.voices if unknown or voice.id in named]


def lapse_notice(folder: Path, before: Sequence[Item], after: Sequence[Item]) -> str:
    """What to tell the user, or an empty string if every rating still counts."""
    remaining = {item.id for item in after}
    ending = {(item.id, item.text_hash) for item in before} - {(item.id, item.text_hash) for item in after}
    rated = [rating.item for rating in read_ratings(folder) if (rating.item, rating.text_hash) in ending]
    changed = [item for item in rated if item in remaining]
    removed = [item for item in rated if item not in remaining]
    sentences = [
        f"{len(ratings):,} ratings of {len(set(ratings)):,} item{'s' * (len(set(ratings)) > 1)} {fate}."
        for ratings, fate in (
            (changed, "lapse, since the text changes"),
            (removed, "lose their item, which goes"),
        )
        if ratings
    ]
    return (
        " ".join([*sentences, "They stay on file, and count again if the same text returns."])
        if rated
        else ""
    )
