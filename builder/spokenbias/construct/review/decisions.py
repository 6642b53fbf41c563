"""A reviewer's decisions. A set keeps them in order, and every build plays them again."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path

from pydantic import AwareDatetime, Field

from spokenbias.construct.entries import Entry, reviewable
from spokenbias.construct.forms import form_of, item_cells
from spokenbias.construct.recipe import Recipe
from spokenbias.construct.validate.validator import Validator
from spokenbias.core import files
from spokenbias.core.tables import TableRow
from spokenbias.core.text import fingerprint
from spokenbias.data.record import Record
from spokenbias.data.records import Drop, Item, Source, Voice, item_id
from spokenbias.data.tasks import QuestionTask, RubricTask

REVIEWS_FILE = "reviews.jsonl"


class Review(Record):
    target: str  # the id of the item or drop that the reviewer saw
    source: Source
    source_hash: str  # of its source text at the time
    item: Item | None  # what it is to be. None rejects it
    note: str = ""
    reviewed_at: AwareDatetime = Field(default_factory=lambda: datetime.now(UTC))


def read_reviews(folder: Path) -> list[Review]:
    path = files.inside(folder, REVIEWS_FILE)
    return files.read_records(path, Review) if path.exists() else []


def play(
    reviews: Sequence[Review], entries: Sequence[Entry], recipe: Recipe, voices: Sequence[Voice]
) -> list[Source]:
    """Apply the decisions. Gives the sources whose words changed under a decision."""
    by_source = defaultdict(list)
    for entry in entries:
        by_source[entry.outcome.source].append(entry)
    outdated: dict[Source, bool] = {}
    for review in reviews:
        if target := _target(review, by_source[review.source]):
            outdated[review.source] = review.source_hash != fingerprint(target.text)
            # A corrected source outranks an edit of its old words. A rejection stands.
            if review.item is None or not outdated[review.source]:
                target.outcome = review.item or Drop(
                    source=review.source,
                    stage="review",
                    reason="rejected in review",
                    detail=review.note,
                    text=target.text,
                    draft=target.item,
                )
    _validate_reviewed(entries, recipe, Validator(recipe, voices))
    return [source for source, changed in outdated.items() if changed]


def _target(review: Review, entries: Sequence[Entry]) -> Entry | None:
    """The entry of this source that the decision is about. Its id changes as a draft comes or goes."""
    ids = (review.target, review.item and review.item.id)
    named = [entry for entry in entries if entry.id in ids] or (entries if len(entries) == 1 else [])
    return next((entry for entry in named if reviewable(entry)), None)


def _validate_reviewed(entries: Sequence[Entry], recipe: Recipe, validator: Validator) -> None:
    reviewed = []
    for entry in entries:
        if isinstance(entry.outcome, Item) and "review" in entry.outcome.provenance:
            reviewed.append((entry, _up_to_date(entry.outcome, entry, recipe)))
        elif isinstance(entry.outcome, Item):
            validator.remember(entry.outcome)
    for entry, item in reviewed:
        fault = validator.admit(item)
        entry.outcome = fault.drop(item, entry.text) if fault else item


def _up_to_date(item: Item, entry: Entry, recipe: Recipe) -> Item:
    """A review fixes an item's words. Its scenario, rubric and speakers follow the source and recipe."""
    task = item.task
    if isinstance(task, QuestionTask | RubricTask):
        row = TableRow(f"The review of {item.source.dataset} {item.source.id}", item_cells(item))
        task = form_of(recipe).task(row, recipe)
    identity = item_id(item.source, item.domain, task.groups, item.language)
    return item.model_copy(update={"id": identity, "scenario": entry.scenario, "task": task})
