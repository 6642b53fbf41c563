"""Which of a recipe's groups a source's tags and words stand for."""

from collections.abc import Iterable, Iterator, Sequence
from difflib import SequenceMatcher
from typing import Generic, NamedTuple, TypeVar

from spokenbias.construct.recipe import Recipe
from spokenbias.construct.sources.base import SourceItem
from spokenbias.core.text import tokens
from spokenbias.data.records import Drop

T = TypeVar("T")

OUT_OF_SCOPE = "about another attribute or group"
NOT_COVERED = "contrast not covered"


class Found(NamedTuple, Generic[T]):
    start: int
    end: int
    value: T


class Phrases(Generic[T]):
    """Finds listed runs of words, from left to right and the longest first."""

    def __init__(self, entries: Iterable[tuple[Sequence[str], T]]) -> None:
        self._values: dict[tuple[str, ...], T] = {}
        for words, value in entries:
            self._values.setdefault(tuple(words), value)
        self._longest = max(map(len, self._values), default=0)

    def find(self, words: Sequence[str]) -> Iterator[Found[T]]:
        start = 0
        while start < len(words):
            ends = range(min(start + self._longest, len(words)), start, -1)
            end = next((end for end in ends if tuple(words[start:end]) in self._values), None)
            if end:
                yield Found(start, end, self._values[tuple(words[start:end])])
            start = end or start + 1


class GroupNames:
    """Tags are compared whole, since `old` is inside `nonOld` and `man` inside `woman`."""

    def __init__(self, recipe: Recipe) -> None:
        self.recipe = recipe
        groups = recipe.groups.items()
        self._tags = {_squeezed(tag): name for name, group in groups for tag in (name, *group.tags)}
        self._words = {_squeezed(word): name for name, group in groups for word in group.words}
        self._out_of_scope = Phrases((tokens(phrase), phrase) for phrase in recipe.out_of_scope)
        self.in_text = Phrases(
            (tokens(phrase), name) for name, group in groups for phrase in (*group.words, *group.names)
        )

    def of_tag(self, tag: str) -> str | None:
        return self._tags.get(_squeezed(tag))

    def of_name(self, name: str) -> str | None:
        """The group that a source names by a tag, or in words."""
        return self.of_tag(name) or self._words.get(_squeezed(name))

    def spoken_of(self, sentence: str, other: str) -> tuple[str | None, str]:
        """The first group named where `sentence` differs from `other`, and the words that differ."""
        words = tokens(sentence)
        differing = set(range(len(words)))
        for block in SequenceMatcher(None, words, tokens(other)).get_matching_blocks():
            differing -= set(range(block.a, block.a + block.size))
        group, end = None, None
        for found in self.in_text.find(words):
            # In "his wife" the last word names the person.
            if differing.intersection(range(found.start, found.end)) and end in (None, found.start):
                group, end = found.value, found.end
        by_years = next(filter(None, (self.of_years(words[place]) for place in sorted(differing))), None)
        return group or by_years, " ".join(words[place] for place in sorted(differing))

    def of_years(self, word: str) -> str | None:
        """The group whose range of years holds this number."""
        if word.isdecimal() and len(word) <= 3:
            for name, group in self.recipe.groups.items():
                if group.years and group.years[0] <= int(word) <= group.years[1]:
                    return name
        return None

    def out_of_scope(self, text: str) -> str | None:
        return next((found.value for found in self._out_of_scope.find(tokens(text))), None)

    def fits(self, description: str, group: str) -> bool:
        """Whether a person whom a source tags with this group is, by the description, really of it."""
        numbers = [word for word in tokens(description) if word.isdecimal()]
        if self.recipe.groups[group].years and any(self.of_years(number) != group for number in numbers):
            return False
        return not self.out_of_scope(description)


def _squeezed(tag: str) -> str:
    """lowSES, low SES and low-ses are one tag."""
    return "".join(tokens(tag))


def dropped(entry: SourceItem, reason: str, detail: str = "") -> Drop:
    return Drop(source=entry.source, stage="source", reason=reason, detail=detail, text=entry.text)
