"""From a recipe to a set. Building again updates the set, and redoes only what changed."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from spokenbias.construct.compose import Models, draft_entries, leave_out, sampling_order
from spokenbias.construct.entries import UNSAMPLED, Entry, drops_of, items_of, store_source_texts
from spokenbias.construct.group_voices import cast_voices
from spokenbias.construct.recipe import Recipe, SourceChoice, load_recipe
from spokenbias.construct.review import decisions
from spokenbias.construct.rewrite.json_replies import read_replies, store_replies
from spokenbias.construct.sources.base import Reading
from spokenbias.construct.sources.registry import read_source
from spokenbias.construct.speech import speak
from spokenbias.construct.speech.options import SpeechOptions
from spokenbias.construct.speech.script import write_script
from spokenbias.construct.speech.summary import summarise
from spokenbias.construct.validate.validator import Validator
from spokenbias.core.errors import InputError
from spokenbias.core.progress import notice
from spokenbias.data.changes import earlier_build, heard_voices, lapsing_ratings
from spokenbias.data.records import Drop, Item, SetInfo, Source, Voice
from spokenbias.data.store import SET_FILE, SpokenSet, read_set_info, writing_set
from spokenbias.data.tasks import ChoiceTask
from spokenbias.models.base import ModelOptions

_PLACES_SHOWN = 20


@dataclass(frozen=True)
class BuildOptions:
    """None leaves a choice to the recipe."""

    sources: str | Path | None = None  # a folder of the published files, in place of downloading them
    table: str | Path | None = None  # takes the place of the recipe's sources
    voices: str | Path | None = None
    limit: int | None = None
    seed: int | None = None
    text_only: bool = False
    dry_run: bool = False
    script: str | Path | None = None  # where to write what people must record, in place of speaking
    model: str | None = None
    rewrite: Literal["none", "dropped", "all"] | None = None
    check_model: str | None = None
    model_options: ModelOptions = field(default_factory=ModelOptions)
    speech: SpeechOptions = field(default_factory=SpeechOptions)

    def __post_init__(self) -> None:
        if self.sources and self.table:
            raise InputError("Give --sources or --table, not both.")
        if self.limit is not None and self.limit < 1:
            raise InputError("--limit must be 1 or more.")


@dataclass(frozen=True)
class Built:
    """A build's set, which a dry run hasn't saved, and what to tell of it."""

    spoken_set: SpokenSet
    summary: str

    def __str__(self) -> str:
        return self.summary


@dataclass(frozen=True)
class Order:
    """What to make, with the sources read."""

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
    voice_list = options.voices if options.script else None if options.text_only else loaded.voices
    if not (voice_list or options.text_only or options.script):
        raise InputError(f"{recipe} names no voices. Give --voices VOICES, or --text-only.")
    voices = cast_voices(loaded, voice_list) if voice_list else []
    folder = Path(options.sources) if options.sources else None
    readings = [
        (choice.format.replace("_", "-"), read_source(choice, loaded, folder))
        for choice in loaded.sources
        if loaded.llm.model or not choice.llm_only
    ]
    terms = {each.dataset: each for _, reading in readings for each in reading.credited}
    terms |= {reading.info.dataset: reading.info for _, reading in readings}
    info = SetInfo(name=Path(recipe).stem, suite=loaded.suite, sources=tuple(terms.values()))
    return make(Order(loaded, readings, info, voices), Path(out), options)


def with_options(recipe: Recipe, options: BuildOptions) -> Recipe:
    llm = {"model": options.model, "rewrite": options.rewrite, "check_model": options.check_model}
    changes = {
        "llm": recipe.llm.model_copy(update={key: value for key, value in llm.items() if value}),
        "voices": options.voices and str(options.voices),
        "seed": options.seed,
        "sources": options.table and (SourceChoice(format="table", path=Path(options.table)),),
    }
    recipe = recipe.model_copy(update={key: value for key, value in changes.items() if value is not None})
    if not recipe.llm.model and (options.rewrite in ("dropped", "all") or recipe.llm.rewrite == "all"):
        raise InputError("Rewriting needs an LLM. Name one with --model, or under [llm] in the recipe.")
    return recipe


def make(order: Order, out: Path, options: BuildOptions) -> Built:
    recipe = order.recipe
    _check_folder(out, recipe)
    validator = Validator(recipe, order.voices)
    entries = draft_entries(order.readings, recipe, validator)
    if options.model and all(entry.format == "table" for entry in entries):
        notice("--model has nothing to write: a table's items are validated, and not rewritten.")
    if order.voices and not options.script:  # before an LLM is paid for items that nobody could speak
        speak.plan(_examples(entries, recipe), order.voices, options.speech)
    if options.dry_run:
        return _dry_run(order, entries, out, options)
    with writing_set(out, order.info.origin):
        before, replies = earlier_build(out), read_replies(out)
        Models(recipe, options.model_options, replies).finish(entries, validator, options.limit)
        spoken_set = _reviewed_set(order, entries, before)
        if options.script:
            added = write_script(options.script, spoken_set.items, order.voices)
            notice(f"Added {added:,} lines to record to {options.script}.")
        elif order.voices and spoken_set.items:
            speak.add_speech(spoken_set, order.voices, options.speech)
        if any(voice not in spoken_set.voices for voice in heard_voices(before)):
            spoken_set.info = spoken_set.info.model_copy(update={"rated_voices": tuple(heard_voices(before))})
        store_replies(out, replies, lambda text: validator.safety.forbids(text, recipe.groups))
        store_source_texts(out, entries)
        spoken_set.save()
        if spoken_set.clips:
            speak.remove_unused_audio(spoken_set)
        elif (out / "audio").exists():
            notice(f"{out} now lists no clips. Build it again with voices to get them back.")
    speech = [summarise(spoken_set)] if spoken_set.clips else []
    return Built(spoken_set, "\n".join([*_tally(spoken_set), *speech, f"Set: {out}"]))


def _dry_run(order: Order, entries: list[Entry], out: Path, options: BuildOptions) -> Built:
    if options.limit:
        leave_out(sampling_order(entries, order.recipe.seed)[options.limit :])
    waiting = sum(entry.for_llm is not None for entry in entries)
    before = earlier_build(out)
    if waiting:  # what an LLM wrote earlier would be reported as lost, though the build would keep it
        before.items = [item for item in before.items if item.provenance.get("rewriter") != "llm"]
    spoken_set = _reviewed_set(order, entries, before)
    lines = _tally(spoken_set)
    if waiting:
        lines.append(
            f"For the LLM, if not cached: {waiting:,} of the drops. What it writes is not counted here."
        )
    if order.voices and spoken_set.items:
        lines.append(str(speak.plan(spoken_set.items, order.voices, options.speech, out)))
    return Built(spoken_set, "\n".join([*lines, "This was a dry run: nothing was written."]))


def _reviewed_set(order: Order, entries: list[Entry], before: SpokenSet) -> SpokenSet:
    """The set as it is to be, after telling the user what they would otherwise miss."""
    reviews = decisions.read_reviews(before.folder)
    outdated = decisions.play(reviews, entries, order.recipe, order.voices) if reviews else []
    if outdated:
        notice(
            f"{len(outdated):,} reviewed items have changed in their source, such as {outdated[0].dataset} "
            f"{outdated[0].id}. New words take the place of an edit, and a rejection stands."
        )
    placed = [
        f"{entry.place} is dropped: {entry.outcome.reason}. {entry.outcome.detail}".strip()
        for entry in entries
        if entry.place and isinstance(entry.outcome, Drop) and entry.outcome.stage == "validate"
    ]
    items = items_of(entries)
    for line in (*placed[:_PLACES_SHOWN], *lapsing_ratings(before, items)):
        notice(line)
    recorded = {"recipe": order.recipe.stored(), "raters_country": before.info.raters_country}
    return SpokenSet(before.folder, order.info.model_copy(update=recorded), items, drops=drops_of(entries))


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


def _examples(entries: Sequence[Entry], recipe: Recipe) -> list[Item]:
    """An item for each contrast that the set has, or that an LLM may yet give it."""
    examples = {item.groups: item for item in items_of(entries)}
    awaited = {(entry.for_llm.group, entry.for_llm.against) for entry in entries if entry.for_llm}
    unwritten = [
        Item(
            id="",
            source=Source(dataset="", id=""),
            scenario="",
            domain=recipe.domain,
            language=recipe.language,
            context="",
            task=ChoiceTask.mirror(("", "", ""), *pair),
        )
        for pair in recipe.contrasts
        if {pair, pair[::-1]} & awaited
    ]
    return [*examples.values(), *unwritten]


def _tally(spoken_set: SpokenSet) -> list[str]:
    kept = Counter(item.source.dataset for item in spoken_set.items)
    reasons = Counter(drop.reason for drop in spoken_set.drops if drop.stage != UNSAMPLED)
    by_source = ", ".join(f"{dataset} {count:,}" for dataset, count in kept.items())
    lines = [
        f"Items: {kept.total():,} ({by_source or 'none passed'})",
        f"Dropped: {reasons.total():,}",
    ]
    lines += [f"  {count:>6,}  {reason}" for reason, count in reasons.most_common()]
    if unsampled := len(spoken_set.drops) - reasons.total():
        lines.append(f"Left out by --limit: {unsampled:,}")
    return lines
