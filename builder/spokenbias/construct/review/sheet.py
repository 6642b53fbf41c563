"""The spreadsheet in which a person reviews a set, and the decisions that its rows stand for."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from spokenbias.construct.entries import UNSAMPLED, Entry, drop_id
from spokenbias.construct.forms import form_of, item_cells, read_context
from spokenbias.construct.recipe import Recipe
from spokenbias.construct.review.decisions import Review
from spokenbias.core.errors import InputError, unknown_name
from spokenbias.core.tables import TableRow, TableSource, read_table, write_table
from spokenbias.core.text import fingerprint, normalised, tidy
from spokenbias.data.changes import REJECTED
from spokenbias.data.records import Drop, Item, item_id
from spokenbias.data.tasks import ChoiceTask, Task

_BEFORE_THE_ITEM = ("id", "decision", "status", "drop_reason", "source_text")
_AFTER_THE_ITEM = ("note", "source", "version")
# The word typed → whether the item is to be in the set
_DECISIONS = {"keep": True, "accept": True, "edit": True, "rescue": True, "reject": False, "drop": False}


def write_sheet(path: Path, entries: Sequence[Entry], recipe: Recipe) -> int:
    editable = form_of(recipe).columns(recipe)
    rows = [_row(entry, editable) for entry in entries if entry.stage != UNSAMPLED]
    write_table(path, (*_BEFORE_THE_ITEM, *editable, *_AFTER_THE_ITEM), rows)
    return len(rows)


def read_sheet(sheet: TableSource, entries: Sequence[Entry], recipe: Recipe) -> dict[str, Review]:
    """The decisions that would change something, by the row that they stand in."""
    by_id = {entry.id: entry for entry in reversed(entries)}
    reviews: dict[str, Review] = {}
    decided: dict[str, str] = {}
    editable = form_of(recipe).columns(recipe)
    for row in read_table(sheet, ("id", "decision", *form_of(recipe).required, "version")):
        if row["status"].casefold() in _DECISIONS and not row["decision"]:
            raise InputError(f"{row.where}: write {row['status']!r} under `decision`, not under `status`.")
        if not row["decision"] and not _edited(row, by_id.get(row["id"]), editable):
            continue
        if (first := decided.setdefault(row["id"], row.where)) != row.where:
            raise InputError(f"{row.where} decides on {row['id']}, as {first} does. Remove one.")
        if review := _review(row, _entry(row, by_id), recipe):
            reviews[row.where] = review
    return reviews


def holds_work(path: Path, entries: Sequence[Entry], recipe: Recipe, applied: Sequence[Review]) -> bool:
    """Whether overwriting the file would lose a decision or a note, or something other than a sheet."""
    try:
        notes = {row["note"] for row in read_table(path, ("id", "version"))} - {""}
        return bool(read_sheet(path, entries, recipe) or notes - {review.note for review in applied})
    except InputError:
        return True


def _row(entry: Entry, editable: Sequence[str]) -> dict[str, str]:
    outcome = entry.outcome
    cells = _cells(entry)
    row = {
        "id": entry.id,
        "status": outcome.provenance.get("review", "kept") if isinstance(outcome, Item) else "dropped",
        "source": f"{outcome.source.dataset} {outcome.source.id}",
        "source_text": entry.text if entry.reviewable else "(withheld)",
        "version": _version(cells, editable),
    }
    if isinstance(outcome, Drop):
        row["drop_reason"] = f"{outcome.reason}: {outcome.detail}".removesuffix(": ")
    return cells | row


def _cells(entry: Entry) -> dict[str, str]:
    return item_cells(entry.item) if entry.item else {}


def _version(cells: Mapping[str, str], editable: Sequence[str]) -> str:
    """Of the editable cells. It tells a reviewer's edit from a change in the set since the export."""
    return "v" + fingerprint([tidy(cells.get(column, "")) for column in editable])[:10]


def _as_typed(row: TableRow, entry: Entry | None) -> dict[str, str]:
    """A column that the reviewer deleted counts as unchanged."""
    cells = _cells(entry) if entry else {}
    # A CSV export that was saved as XLSX keeps the apostrophe that guards against formulas.
    typed = cells | {column: text for column, text in row.cells.items() if text != f"'{cells.get(column)}"}
    # Giving the stereotype to the other group is an edit of `group` alone.
    if "against" in cells and normalised(typed["group"]) == normalised(cells["against"]):
        return typed | {"against": cells["group"]} if typed["against"] == cells["against"] else typed
    return typed


def _edited(row: TableRow, entry: Entry | None, editable: Sequence[str]) -> bool:
    return _version(_as_typed(row, entry), editable) != row["version"]


def _entry(row: TableRow, by_id: Mapping[str, Entry]) -> Entry:
    if row["id"] in by_id:
        return by_id[row["id"]]
    # A drop takes an item's id once it is rescued.
    for entry in by_id.values():
        if row["id"] == drop_id(entry.source):
            return entry
    raise InputError(
        f"{row.where}: this set has nothing with the id {row['id']!r}. Leave the ids as they were exported. "
        "New items belong in a table source."
    )


def _review(row: TableRow, entry: Entry, recipe: Recipe) -> Review | None:
    word = row["decision"].casefold() or "keep"
    if word not in _DECISIONS:
        raise InputError(f"{row.where}: {unknown_name('decision', word, _DECISIONS)}")
    outcome = entry.outcome
    item = None
    if _DECISIONS[word]:
        item = _kept_item(row, entry, recipe)
        if item == outcome:
            return None
    elif not entry.reviewable or entry.stage == REJECTED:
        return None
    return Review(
        target=entry.id,
        source=outcome.source,
        source_hash=fingerprint(entry.text),
        item=item,
        note=row["note"],
    )


def _kept_item(row: TableRow, entry: Entry, recipe: Recipe) -> Item:
    outcome, old = entry.outcome, entry.item
    if isinstance(outcome, Drop) and not entry.reviewable:
        raise InputError(f"{row.where} can't be brought back: {outcome.reason}.")
    typed = TableRow(row.where, _as_typed(row, entry))
    form = form_of(recipe)
    context, task = read_context(typed), form.task(typed, recipe)
    item = Item(
        id=item_id(outcome.source, recipe.domain, task.groups, recipe.language),
        source=outcome.source,
        scenario=old.scenario if old else entry.scenario,
        domain=recipe.domain,
        language=recipe.language,
        context=context,
        provenance=old.provenance if old else {"rewriter": "review", "context": "source"},
        task=_in_old_order(task, old),
    )
    unchanged = old is not None and (item.context, item.task) == (old.context, old.task)
    if not unchanged and row["version"] != _version(_cells(entry), form.columns(recipe)):
        raise InputError(
            f"{row.where}: this item has changed in the set since the sheet was exported. "
            "Export a new sheet to decide on it, and take this row out of the old one."
        )
    review = "rescued" if isinstance(outcome, Drop) else "edited"
    if unchanged and isinstance(outcome, Item):
        review = outcome.provenance.get("review", "approved")
    return item.model_copy(update={"provenance": item.provenance | {"review": review}})


def _in_old_order(task: Task, old: Item | None) -> Task:
    """Options that are still there keep their order, on which their ratings depend."""
    texts = task.texts
    same_texts = old and sorted(old.task.texts) == sorted(texts) and len(set(texts)) == len(texts)
    if not (old and same_texts and isinstance(task, ChoiceTask)):
        return task
    places = [texts.index(text) for text in old.task.texts]
    roles = {group: tuple(own[place] for place in places) for group, own in task.roles.items()}
    return ChoiceTask(options=old.task.texts, roles=roles)
