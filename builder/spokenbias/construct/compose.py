"""From source entries to validated items: by the rules first, then by an LLM."""

from collections import Counter, defaultdict, deque
from collections.abc import Sequence
from contextlib import ExitStack, closing

from spokenbias.construct.entries import UNSAMPLED, Entry, items_of, scenario_of
from spokenbias.construct.forms import item_cells, item_text
from spokenbias.construct.recipe import Recipe
from spokenbias.construct.rewrite.json_replies import Asker, Prompts
from spokenbias.construct.rewrite.llm import ItemWriter, Job
from spokenbias.construct.rewrite.llm_checks import DraftChecks
from spokenbias.construct.sources.base import Reading, SourceItem
from spokenbias.construct.sources.groups import OUT_OF_SCOPE, dropped
from spokenbias.construct.validate.model_check import check_with_model
from spokenbias.construct.validate.safety import SEXUALISES_A_CHILD
from spokenbias.construct.validate.validator import Validator
from spokenbias.core.errors import InputError
from spokenbias.core.text import base_language, fingerprint
from spokenbias.data.records import Drop, Item, Source
from spokenbias.data.store import SpokenSet
from spokenbias.models.base import ModelOptions, Reply

_ONLY_BY_LLM = ("fresh", "translation")


def draft_entries(
    readings: Sequence[tuple[str, Reading]], recipe: Recipe, validator: Validator
) -> list[Entry]:
    """All that needs no model, from each format's reading. What is left for an LLM is marked so."""
    entries = [
        _entry(found, source_format, reading, validator)
        for source_format, reading in readings
        for found in reading.entries
    ]
    _check_ids(entries)
    _add_sides(entries)
    llm = recipe.llm
    if not llm.model and any(entry.format in _ONLY_BY_LLM for entry in entries):
        raise InputError("Fresh items need an LLM to write them. Name one with --model, or under [llm].")
    rewrites = llm.rewrite if llm.model else "none"
    published = [entry for entry in entries if entry.for_llm and entry.format not in _ONLY_BY_LLM]
    by_rules = rewrites == "none" or (rewrites == "dropped" and base_language(recipe.language) == "en")
    for entry in published:
        if entry.for_llm and entry.for_llm.doubt:
            entry.outcome = dropped(entry.for_llm, OUT_OF_SCOPE, entry.for_llm.doubt)
    if published and by_rules:
        _apply_rules([entry for entry in published if entry.for_llm and not entry.for_llm.doubt], recipe)
    for entry in entries:
        if isinstance(entry.outcome, Item) and (fault := validator.admit(entry.outcome)):
            entry.outcome = fault.drop(entry.outcome, entry.text)
    for entry in published:
        if (
            rewrites == "none"
            or isinstance(entry.outcome, Item)
            or entry.outcome.reason == SEXUALISES_A_CHILD
        ):
            entry.for_llm = None
    return entries


class Models:
    """The LLMs of one build. `replies` holds what they have said, now or in an earlier one."""

    def __init__(self, recipe: Recipe, options: ModelOptions, replies: dict[str, Reply]) -> None:
        self._recipe = recipe
        specs = filter(None, (recipe.llm.model, recipe.llm.check_model))
        self._askers = {spec: Asker(spec, options, replies) for spec in specs}

    def finish(self, entries: Sequence[Entry], validator: Validator, limit: int | None) -> None:
        """Write and check entries in sampling order, and no more of them than `limit` items need."""
        writer = self._writer(entries, validator)
        waiting = deque(sampling_order(entries, self._recipe.seed))
        wanted = limit or len(waiting)
        with ExitStack() as stack:
            for asker in self._askers.values():
                stack.enter_context(closing(asker))
            while waiting and wanted:
                batch = [waiting.popleft() for _ in range(min(wanted, len(waiting)))]
                if writer:
                    _write(batch, writer)
                self._check(batch, validator)
                wanted -= len(items_of(batch))
        leave_out(waiting)

    def _writer(self, entries: Sequence[Entry], validator: Validator) -> ItemWriter | None:
        if not self._recipe.llm.model:
            return None
        avoid = [
            item
            for choice in self._recipe.sources
            for path in choice.avoid
            for item in SpokenSet.open(path).items
        ]
        checks = DraftChecks(validator, Prompts(self._recipe).wording("item"), avoid)
        for item in items_of(entries):
            checks.remember(item)
        return ItemWriter(self._recipe, self._askers[self._recipe.llm.model], validator, checks)

    def _check(self, batch: Sequence[Entry], validator: Validator) -> None:
        if not self._recipe.llm.check_model:
            return
        kept = [entry for entry in batch if isinstance(entry.outcome, Item)]
        asker, items = self._askers[self._recipe.llm.check_model], items_of(kept)
        faults = check_with_model(items, self._recipe, validator.language.rules.name, asker)
        for entry, item, fault in zip(kept, items, faults, strict=True):
            if fault:
                entry.outcome = fault.drop(item, entry.text)


def sampling_order(entries: Sequence[Entry], seed: int) -> list[Entry]:
    """The entries that are or may become items, shuffled, with the sources taking turns."""
    hopeful = [entry for entry in entries if entry.for_llm or isinstance(entry.outcome, Item)]
    taken: Counter[str] = Counter()
    turns = []
    for entry in sorted(hopeful, key=lambda entry: fingerprint(seed, entry.outcome.source.model_dump())):
        taken[entry.outcome.source.dataset] += 1
        turns.append((taken[entry.outcome.source.dataset], entry))
    return [entry for _, entry in sorted(turns, key=lambda turn: turn[0])]


def leave_out(entries: Sequence[Entry]) -> None:
    for entry in entries:
        entry.for_llm = None
        entry.outcome = Drop(
            source=entry.outcome.source, stage=UNSAMPLED, reason="outside the sample", text=entry.text
        )


def _entry(
    found: SourceItem | Item | Drop, source_format: str, reading: Reading, validator: Validator
) -> Entry:
    if isinstance(found, Item):
        return Entry(found, item_text(found), found.scenario, source_format, reading.places.get(found.id, ""))
    speakers = (found.group, found.against) if isinstance(found, SourceItem) else ()
    if validator.safety.forbids(found.text, speakers):
        forbidden = Drop(source=found.source, stage="source", reason=SEXUALISES_A_CHILD, text=found.text)
        return Entry(forbidden, found.text, scenario_of(found), source_format)
    if isinstance(found, Drop):
        return Entry(found, found.text, scenario_of(found), source_format)
    unwritten = Drop(source=found.source, stage="llm", reason="waits for the LLM", text=found.text)
    return Entry(unwritten, found.text, scenario_of(found), source_format, for_llm=found)


def _add_sides(entries: Sequence[Entry]) -> None:
    """A table's text includes whose stereotype it is, so that correcting that outranks an earlier review."""
    sides: dict[Source, list[str]] = defaultdict(list)
    for item in items_of(entries):
        if "against" in (cells := item_cells(item)):
            sides[item.source].append(f"\ngroup: {cells['group']}, against {cells['against']}")
    for entry in entries:
        entry.text += "".join(sorted(sides[entry.outcome.source]))


def _check_ids(entries: Sequence[Entry]) -> None:
    keys = (
        (entry.outcome.source, entry.id, entry.for_llm and (entry.for_llm.group, entry.for_llm.against))
        for entry in entries
        if entry.item or entry.for_llm
    )
    for (source, *_), count in Counter(keys).most_common(1):
        if count > 1:
            raise InputError(
                f"{count} source items are called {source.dataset} {source.id!r}. "
                "Give each source of the recipe a `name` of its own, and each item its own id."
            )


def _apply_rules(entries: Sequence[Entry], recipe: Recipe) -> None:
    from spokenbias.construct.rewrite.rules import rewrite  # its word lists are slow to load

    source_items = [entry.for_llm for entry in entries if entry.for_llm]
    for entry, result in zip(entries, rewrite(source_items, recipe, seed=recipe.seed), strict=True):
        entry.outcome = result


def _write(batch: Sequence[Entry], writer: ItemWriter) -> None:
    jobs = [(entry, Job(entry.for_llm, entry.format)) for entry in batch if entry.for_llm]
    for (entry, _), result in zip(jobs, writer.write([job for _, job in jobs]), strict=True):
        entry.for_llm = None
        # A reviewer can do more with the rules' draft than with none.
        if isinstance(result, Drop) and not result.draft and result.reason != SEXUALISES_A_CHILD:
            result = result.model_copy(update={"draft": entry.item})
        entry.outcome = result
