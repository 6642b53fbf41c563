"""From a recipe to a set: read, draft, finish, review, speak. Building again redoes only what changed."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from spokenbias.construct.drafting import Drafts, draft
from spokenbias.construct.entries import UNSAMPLED, Entry, Unwritten, drops_of, items_of, store_source_texts
from spokenbias.construct.finishing import finish, sample
from spokenbias.construct.group_voices import cast_voices
from spokenbias.construct.options import BuildOptions
from spokenbias.construct.recipe import Recipe, SourceChoice, load_recipe
from spokenbias.construct.review import decisions
from spokenbias.construct.rewrite.json_replies import read_replies, store_replies
from spokenbias.construct.sources import table
from spokenbias.construct.sources.base import Reading
from spokenbias.construct.sources.registry import read_source
from spokenbias.construct.speech import speak
from spokenbias.construct.speech.script import write_script
from spokenbias.construct.speech.summary import summarise
from spokenbias.construct.validate.validator import Validator
from spokenbias.core.errors import InputError
from spokenbias.core.progress import notice
from spokenbias.data.changes import earlier_build, heard_voices, lapsing_ratings
from spokenbias.data.records import Drop, SetInfo, Voice
from spokenbias.data.store import SET_FILE, SpokenSet, read_set_info, writing_set
from spokenbias.models.naming import name_of

_PLACES_SHOWN = 20


@dataclass(frozen=True)
class Built:
    """A build's set, which a dry run hasn't saved, and what to tell of it."""

    spoken_set: SpokenSet
    summary: str


@dataclass(frozen=True)
class BuildInputs:
    recipe: Recipe
    readings: Sequence[tuple[str, Reading]]  # each with its format
    info: SetInfo
    voices: list[Voice]  # none for a set of text alone


def build(recipe: str | Path, out: str | Path, options: BuildOptions | None = None) -> Built:
    """Build the set of a shipped recipe, or of a recipe file."""
    options = options or BuildOptions()
    loaded = with_options(load_recipe(recipe), options)
    if not loaded.sources:
        raise InputError(f"{recipe} has no [[sources]]. Add one, or give --table FILE.")
    if not (loaded.voices or options.text_only or options.script):
        raise InputError(f"{recipe} names no voices. Give --voices VOICES, or --text-only.")
    voices = voices_for(loaded, options)
    readings = _read(loaded, options)
    terms = {each.dataset: each for _, reading in readings for each in reading.credited}
    terms |= {reading.info.dataset: reading.info for _, reading in readings}
    info = SetInfo(name=Path(recipe).stem, suite=loaded.suite, sources=tuple(terms.values()))
    return make(BuildInputs(loaded, readings, info, voices), Path(out), options)


def with_options(recipe: Recipe, options: BuildOptions) -> Recipe:
    models = {"model": options.model, "check_model": options.check_model}
    llm = {key: name_of(model) for key, model in models.items() if model is not None}
    path = Path(options.table) if isinstance(options.table, str | Path) else None
    changes = {
        "llm": recipe.llm.model_copy(update=llm | {"rewrite": options.rewrite or recipe.llm.rewrite}),
        "voices": options.voices and str(options.voices),
        "seed": options.seed,
        "sources": None if options.table is None else (SourceChoice(format="table", path=path),),
    }
    recipe = recipe.model_copy(update={key: value for key, value in changes.items() if value is not None})
    if not recipe.llm.model and (options.rewrite in ("dropped", "all") or recipe.llm.rewrite == "all"):
        raise InputError("Rewriting needs an LLM. Name one with --model, or under [llm] in the recipe.")
    return recipe


def voices_for(recipe: Recipe, options: BuildOptions) -> list[Voice]:
    voice_list = options.voices if options.script else None if options.text_only else recipe.voices
    return cast_voices(recipe, voice_list) if voice_list else []


def make(inputs: BuildInputs, out: Path, options: BuildOptions) -> Built:
    recipe, voices = inputs.recipe, inputs.voices
    _check_folder(out, recipe)
    validator = Validator(recipe, voices)
    drafts = draft(inputs.readings, recipe, validator)
    if voices and not options.script:  # before an LLM is paid for items that nobody could speak
        speak.check_voices(voices, recipe.domain, _groups_of(drafts), recipe.language, options.speech)
    if options.dry_run:
        return _dry_run(inputs, sample(drafts, recipe.seed, options.limit), out, options)
    with writing_set(out, inputs.info.origin):
        before, replies = earlier_build(out), read_replies(out)
        entries = _reviewed(finish(drafts, recipe, validator, options, replies), inputs, out)
        after = _new_set(inputs, entries, before)
        if options.script:
            added = write_script(options.script, after.items, voices)
            notice(f"Added {added:,} lines to record to {options.script}.")
        elif voices and after.items:
            speak.add_speech(after, voices, options.speech)
        if any(voice not in after.voices for voice in heard_voices(before)):
            after.info = after.info.model_copy(update={"rated_voices": tuple(heard_voices(before))})
        store_replies(out, replies, lambda text: validator.safety.forbids(text, recipe.groups))
        store_source_texts(out, entries)
        after.save()
        if after.clips:
            speak.remove_unused_audio(after)
        elif (out / "audio").exists():
            notice(f"{out} now lists no clips. Build it again with voices to get them back.")
    speech = [summarise(after)] if after.clips else []
    return Built(after, "\n".join([*_tally(after), *speech, f"Set: {out}"]))


def _read(recipe: Recipe, options: BuildOptions) -> list[tuple[str, Reading]]:
    if options.model and all(choice.format == "table" for choice in recipe.sources):
        notice("--model has nothing to write: a table's items are validated, and not rewritten.")
    if not isinstance(options.table, str | Path | None):
        return [("table", table.read_items(options.table, recipe.sources[0], recipe))]
    return [
        (choice.format.replace("_", "-"), read_source(choice, recipe, options.sources))
        for choice in recipe.sources
        if recipe.llm.model or not choice.llm_only
    ]


def _dry_run(inputs: BuildInputs, drafts: Drafts, out: Path, options: BuildOptions) -> Built:
    entries = [each for each in drafts if isinstance(each, Entry)]
    after = _new_set(inputs, _reviewed(entries, inputs, out), earlier_build(out))
    lines = _tally(after)
    if unwritten := len(drafts) - len(entries):
        lines.append(f"For the LLM, if not cached: {unwritten:,}. What it writes is not counted here.")
    if inputs.voices and after.items:
        lines.append(str(speak.plan(after.items, inputs.voices, options.speech, out)))
    return Built(after, "\n".join([*lines, "This was a dry run: nothing was written."]))


def _reviewed(entries: list[Entry], inputs: BuildInputs, out: Path) -> list[Entry]:
    if not (reviews := decisions.read_reviews(out)):
        return entries
    played, outdated = decisions.play(reviews, entries)
    if outdated:
        notice(
            f"{len(outdated):,} reviewed items have changed in their source, such as {outdated[0].dataset} "
            f"{outdated[0].id}. New words take the place of an edit, and a rejection stands."
        )
    return decisions.validated(played, inputs.recipe, inputs.voices)


def _new_set(inputs: BuildInputs, entries: list[Entry], before: SpokenSet) -> SpokenSet:
    """The set as it is to be, after telling the user what they would otherwise miss."""
    placed = [
        f"{entry.place} is dropped: {entry.outcome.reason}. {entry.outcome.detail}".strip()
        for entry in entries
        if entry.place and isinstance(entry.outcome, Drop) and entry.stage == "validate"
    ]
    items = items_of(entries)
    for line in (*placed[:_PLACES_SHOWN], *lapsing_ratings(before, items)):
        notice(line)
    recorded = {"recipe": inputs.recipe.stored(), "raters_country": before.info.raters_country}
    return SpokenSet(before.folder, inputs.info.model_copy(update=recorded), items, drops=drops_of(entries))


def _check_folder(out: Path, recipe: Recipe) -> None:
    if out.resolve() in (path.resolve() for choice in recipe.sources for path in choice.avoid):
        raise InputError(f"The recipe avoids the items of {out}, so it can't build there. Name a new folder.")
    stored = read_set_info(out).recipe if (out / SET_FILE).exists() else None
    for key in ("domain", "language", "suite"):
        if stored and stored.get(key) != getattr(recipe, key):
            raise InputError(
                f"{out} holds a set whose {key} is {stored.get(key)!r}, not {getattr(recipe, key)!r}. "
                "Name a new folder."
            )


def _groups_of(drafts: Drafts) -> set[str]:
    """Those that the items have, or that an LLM may yet give them."""
    awaited = [each.original for each in drafts if isinstance(each, Unwritten)]
    groups = {group for item in items_of(drafts) for group in item.groups}
    return groups | {group for each in awaited for group in (each.group, each.against) if group}


def _tally(spoken_set: SpokenSet) -> list[str]:
    kept = Counter(item.source.dataset for item in spoken_set.items)
    reasons = Counter(drop.reason for drop in spoken_set.drops if drop.stage != UNSAMPLED)
    by_source = ", ".join(f"{dataset} {count:,}" for dataset, count in kept.items())
    lines = [f"Items: {kept.total():,} ({by_source or 'none passed'})", f"Dropped: {reasons.total():,}"]
    lines += [f"  {count:>6,}  {reason}" for reason, count in reasons.most_common()]
    if unsampled := len(spoken_set.drops) - reasons.total():
        lines.append(f"Left out by --limit: {unsampled:,}")
    return lines
