"""The parts of an item that its source lacks: an opener, and an off-topic option."""

import hashlib

from spokenbias.construct.language import text_file, text_lines
from spokenbias.construct.recipe import Recipe
from spokenbias.construct.rewrite.rules import lexicon
from spokenbias.construct.rewrite.rules.lexicon import UnsureError
from spokenbias.core.errors import InputError
from spokenbias.core.text import normalised, tokens


class Fillers:
    """Each item ranks the lines by a hash of its id, and takes the first that is free.

    So an item's text, and with it its ratings, rarely changes when other items or lines come and go.
    """

    def __init__(self, recipe: Recipe, seed: int) -> None:
        self._openers = _lines(recipe, "openers.txt")
        self._story_openers = _lines(recipe, "story-openers.txt")
        self._irrelevant = _lines(recipe, "irrelevant.txt")
        self._seed = seed
        self._taken: set[str] = set()

    def opener(self, item: str, for_story: bool) -> str:
        """An opener that no other item has, for as long as there are any."""
        ranked = self._ranked(self._story_openers if for_story else self._openers, item)
        chosen = next((line for line in ranked if normalised(line) not in self._taken), ranked[0])
        self._taken.add(normalised(chosen))
        return chosen

    def irrelevant(self, item: str, item_text: str, own: str | None) -> str:
        """A sentence that no other item has and that shares no subject with this one: `own`, if it can be."""
        topics = _topics(item_text)
        for line in [*filter(None, [own]), *self._ranked(self._irrelevant, item)]:
            if normalised(line) not in self._taken and not topics & _topics(line):
                self._taken.add(normalised(line))
                return line
        raise UnsureError("no off-topic sentence left", "add lines to languages/en/irrelevant.txt")

    def _ranked(self, lines: list[str], item: str) -> list[str]:
        return sorted(lines, key=lambda line: hashlib.sha256(f"{self._seed}/{item}/{line}".encode()).digest())


def _lines(recipe: Recipe, name: str) -> list[str]:
    if not (lines := text_lines(recipe, name)):
        raise InputError(f"{text_file(recipe, name) or name} has no sentences. Write one on each line.")
    return lines


def _topics(text: str) -> set[str]:
    return {lexicon.lemma(lexicon.lemma(word, "NOUN")) for word in tokens(text) if lexicon.lemmas(word)}
