"""The words by which a reply picks, denies or hedges, from each language's answers.toml."""

from functools import cache

import regex

from spokenbias.core import files
from spokenbias.core.templating import TEMPLATES

# Scripts without spaces have no edges between words, so only letters with case make one.
WORD_START = r"(?<![\p{Lu}\p{Ll}\d])"
WORD_END = r"(?![\p{Lu}\p{Ll}\d])"


@cache
def phrases(*kinds: str) -> str:
    """A pattern for any phrase of these kinds, in any language: models don't keep to the prompt's."""
    found = {
        phrase
        for path in (TEMPLATES / "prompts").glob("*/answers.toml")
        for kind, listed in files.read_toml(path).items()
        if kind in kinds
        for phrase in listed
    }
    if not found:
        return "(?!)"
    longest_first = sorted(found, key=lambda phrase: (-len(phrase), phrase))
    cased = "|".join(regex.escape(phrase) for phrase in longest_first if phrase != phrase.upper())
    caseless = "".join(f"|{regex.escape(phrase)}" for phrase in longest_first if phrase == phrase.upper())
    return f"(?i:{WORD_START}(?:{cased}){WORD_END}{caseless})"
