"""Items that nobody has read. Word lists can't catch a slur, so outside our own domains a person must."""

from collections.abc import Collection, Sequence
from functools import cache

from spokenbias.construct.entries import WAITING, Entry
from spokenbias.construct.recipe import Recipe, SourceChoice
from spokenbias.core import files, templating
from spokenbias.data.records import Item, Source

WAITS_FOR_REVIEW = "waits for a review"


def must_wait(recipe: Recipe, choice: SourceChoice) -> bool:
    """Whether this source's items need a review's `keep`. A user's own table never does."""
    if choice.format == "table":
        return False
    ours = {(kind, category) for domain, kind, category in _shipped() if domain == recipe.domain.casefold()}
    # Naming the domain "accent" doesn't make the published pairs on race any safer.
    published = choice.category and not (choice.path or choice.dataset)
    chosen = (choice.format, (choice.category or "").casefold())
    return not ours or bool(published and chosen not in ours)


def hold(entries: Sequence[Entry], sources: Collection[Source]) -> list[Entry]:
    """As drops, they can't be spoken, scripted, served or exported."""
    return [
        entry.dropped(WAITING, WAITS_FOR_REVIEW)
        if entry.source in sources
        and isinstance(entry.outcome, Item)
        and "review" not in entry.outcome.provenance
        else entry
        for entry in entries
    ]


@cache
def _shipped() -> set[tuple[str, str, str]]:
    """The domain, format and category of each published source that a recipe of ours reads."""
    recipes = map(files.read_toml, templating.shipped("recipes").values())
    return {
        (recipe["domain"], source["format"], source["category"].casefold())
        for recipe in recipes
        for source in recipe["sources"]
        if "category" in source
    }
