"""A person's review of a set: edits, rejections and rescued drops."""

import sys
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from spokenbias.construct.entries import Entry, drops_of, items_of, stored_entries
from spokenbias.construct.group_voices import cast_voices
from spokenbias.construct.options import ReviewOptions
from spokenbias.construct.recipe import Recipe, parse_recipe
from spokenbias.construct.review import decisions
from spokenbias.construct.review.decisions import Review
from spokenbias.construct.review.sheet import holds_work, read_sheet, write_sheet
from spokenbias.construct.speech import speak
from spokenbias.construct.validate.validator import Fault
from spokenbias.core import files
from spokenbias.core.errors import InputError
from spokenbias.core.progress import notice
from spokenbias.core.tables import TableSource
from spokenbias.data.changes import confirm, lapsing_ratings
from spokenbias.data.records import Drop, Item
from spokenbias.data.store import SpokenSet, read_set_info, writing_set

_FAULTS_SHOWN = 20


def export_review(folder: str | Path, file: str | Path) -> int:
    """Write the sheet, and say how many rows it has."""
    recipe, path = _recipe_of(Path(folder)), Path(file)
    entries = stored_entries(SpokenSet.open(folder))
    if path.exists() and holds_work(path, entries, recipe, decisions.read_reviews(Path(folder))):
        raise InputError(
            f"{path} holds work that this set hasn't taken in. Apply it first, or name another file."
        )
    return write_sheet(path, entries, recipe)


def apply_review(folder: str | Path, sheet: TableSource, options: ReviewOptions) -> str:
    """Take in all of a sheet's decisions or, if one is faulty, none. Gives a summary."""
    folder = Path(folder)
    recipe = _recipe_of(folder)
    with writing_set(folder, read_set_info(folder).origin):
        before = SpokenSet.open(folder)
        entries = stored_entries(before)
        reviews = read_sheet(sheet, entries, recipe)
        summary = _summary(list(reviews.values()), entries)
        played, _ = decisions.play(list(reviews.values()), entries)
        entries = decisions.validated(played, recipe, before.voices)
        _check_outcomes(reviews, entries)
        after = replace(before, items=items_of(entries), drops=drops_of(entries))
        if not (lapses := list(lapsing_ratings(before, after.items))):
            notice("No ratings lapse.")
        # The sheet says in so many words what is to go, so a script needs no --yes.
        confirm(lapses, options.yes or options.dry_run or not sys.stdin.isatty())
        if options.dry_run or not reviews:
            return f"{summary}\nNothing was changed."
        _update_clips(before, after, recipe, options)
        files.write_records(
            folder / decisions.REVIEWS_FILE, [*decisions.read_reviews(folder), *reviews.values()]
        )
        after.save()
        if after.clips:
            speak.remove_unused_audio(after)
    return summary


def _recipe_of(folder: Path) -> Recipe:
    info = read_set_info(folder)
    if info.origin == "revoice":
        raise InputError(
            f"{folder} is a set in new voices. Review the set it was made from, then revoice again."
        )
    if info.origin not in ("build", "translate") or info.recipe is None:
        SpokenSet.open(folder)  # which says how to finish an unfinished one
        raise InputError(f"{folder} can't be reviewed: only a set made by `build` or `translate` can.")
    return parse_recipe(info.recipe, folder / "set.json")


def _summary(reviews: Sequence[Review], entries: Sequence[Entry]) -> str:
    kept = {item.id: item for item in items_of(entries)}
    counts: Counter[str] = Counter()
    for review in reviews:
        old, new = kept.get(review.target), review.item
        if old and new:
            counts["approved" if (old.context, old.task) == (new.context, new.task) else "edited"] += 1
        else:
            counts["rescued" if new else "rejected"] += 1
    return (
        ", ".join(f"{counts[kind]:,} {kind}" for kind in ("edited", "rejected", "rescued", "approved")) + "."
    )


def _check_outcomes(reviews: Mapping[str, Review], entries: Sequence[Entry]) -> None:
    ids = Counter(item.id for item in items_of(entries))
    drops = {drop.source: drop for drop in drops_of(entries) if drop.stage == "validate"}
    faults = []
    for where, review in reviews.items():
        if review.item and ids[review.item.id] != 1:
            drop = drops.get(review.source)
            fault = (
                Fault(drop.reason, drop.detail)
                if isinstance(drop, Drop)
                else "its source has an item already"
            )
            faults.append(f"{where}: {fault}")
    if faults:
        lines = "\n".join(faults[:_FAULTS_SHOWN])
        raise InputError(
            f"Nothing was applied. Put right or reject these rows ({len(faults):,} in all):\n{lines}"
        )


def _update_clips(before: SpokenSet, after: SpokenSet, recipe: Recipe, options: ReviewOptions) -> None:
    """Speak only the contexts that are new, in the voices of the rest."""
    spoken = {item.id: item.context for item in before.items}
    new: list[Item] = [item for item in after.items if spoken.get(item.id) != item.context]
    unchanged = {item.id for item in after.items} - {item.id for item in new}
    after.clips = [clip for clip in before.clips if clip.item in unchanged]
    if not new or not before.voices:
        return
    voices = cast_voices(recipe, options.voices) if options.voices else before.voices
    listened = any(clip.measured.transcript is not None for clip in before.clips)
    speech = replace(options.speech, listen_back=listened and options.speech.listen_back)
    added = SpokenSet(after.folder, items=new)
    try:
        speak.add_speech(added, voices, speech)
    except InputError as error:
        raise InputError(
            f"{error}\nNothing was applied. --voices names the list that the set was built with."
        ) from error
    groups = {group for item in new for group in item.groups}
    domain = new[0].domain
    usual = [voice for voice in before.voices if voice.attributes.get(domain) in groups]
    covered = {voice.attributes.get(domain) for voice in before.voices}
    if usual != [voice for voice in added.voices if voice.attributes.get(domain) in covered]:
        raise InputError(
            "Nothing was applied: the new text would not be in the same voices as the rest of the set. "
            "Give its voice list with --voices or, if an engine has changed, build the set again first."
        )
    after.voices = [*before.voices, *(voice for voice in added.voices if voice not in usual)]
    place = {item.id: number for number, item in enumerate(after.items)}
    after.clips = sorted([*after.clips, *added.clips], key=lambda clip: place[clip.item])
