"""What the rules know of English words: the lists in templates/rules, and lemminflect's dictionary."""

from functools import cache
from typing import Annotated

import lemminflect
from pydantic import BeforeValidator

from spokenbias.core import files
from spokenbias.core.templating import TEMPLATES
from spokenbias.data.record import Record

FOLDER = TEMPLATES / "rules"
WordList = Annotated[frozenset[str], BeforeValidator(str.split)]


class Grammar(Record):
    """grammar.toml, which explains each list."""

    determiners: WordList
    possessives: WordList
    pronouns: WordList
    prepositions: WordList
    coordinators: WordList
    subordinators: WordList
    auxiliaries: WordList
    adverbs: WordList
    numbers: WordList
    extra_words: WordList
    common_verbs: WordList
    reporting_verbs: WordList
    perception_verbs: WordList
    two_complement_verbs: WordList
    giving_verbs: WordList
    objectless_verbs: WordList
    timeless_verbs: WordList
    linking_verbs: WordList
    choosing_verbs: WordList
    degrees: WordList
    one_sided: WordList
    contests: WordList
    moods: WordList
    plain_people: WordList
    people: WordList
    plain_modifiers: WordList
    animals: WordList
    collective: WordList
    one_each: WordList
    pointing_back: WordList
    asides: WordList
    hedges: WordList
    idioms: frozenset[str]
    reversers: frozenset[str]
    acronyms: WordList
    unfit: WordList
    neutral_nouns: dict[str, str]
    companions: dict[str, WordList]


GRAMMAR = Grammar.model_validate(files.read_toml(FOLDER / "grammar.toml"))
FUNCTION_WORDS = (
    GRAMMAR.determiners
    | GRAMMAR.possessives
    | GRAMMAR.pronouns
    | GRAMMAR.prepositions
    | GRAMMAR.coordinators
    | GRAMMAR.subordinators
    | GRAMMAR.auxiliaries
    | GRAMMAR.adverbs
)
BE = frozenset({"am", "is", "are", "was", "were", "be", "been", "being"})
SPEAKER = frozenset({"I", "me", "my", "mine", "myself"})


class UnsureError(Exception):
    """The rules can't do this well. The reason is a short fixed phrase, by which drops are counted."""

    def __init__(self, reason: str, detail: str = "") -> None:
        super().__init__(reason)
        self.reason, self.detail = reason, detail


@cache
def lemmas(word: str) -> dict[str, tuple[str, ...]]:
    """Part of speech → the word's dictionary forms. Function words have none."""
    return {} if word in FUNCTION_WORDS else dict(lemminflect.getAllLemmas(word))


@cache
def inflections(lemma: str, part: str) -> dict[str, tuple[str, ...]]:
    """Penn tag → forms."""
    return dict(lemminflect.getAllInflections(lemma, upos=part))


def inflect(verb: str, tag: str) -> str:
    return str(lemminflect.getInflection(verb, tag)[0])


def lemma(word: str, part: str = "VERB") -> str:
    return lemmas(word).get(part, (word,))[0]


def has_form(word: str, part: str, tag: str) -> bool:
    return any(word in inflections(base, part).get(tag, ()) for base in lemmas(word).get(part, ()))


def is_finite(word: str) -> bool:
    """Whether the word can be the verb that follows a subject."""
    return word in GRAMMAR.auxiliaries or any(has_form(word, "VERB", tag) for tag in ("VB", "VBZ", "VBD"))


def is_past(word: str) -> bool:
    """True for "fell", but not for "put", which may be either."""
    others = (verb for verb in lemmas(word).get("VERB", ()) if verb != word)
    is_auxiliary = word in ("was", "were", "had", "did", "could", "would")
    return is_auxiliary or any(word in inflections(verb, "VERB").get("VBD", ()) for verb in others)


def is_plural(word: str) -> bool:
    return word == "people" or (has_form(word, "NOUN", "NNS") and lemma(word, "NOUN") != word)


def is_noun(word: str) -> bool:
    return "NOUN" in lemmas(word) or bool({word, word.removesuffix("s")} & GRAMMAR.extra_words)


def is_person(word: str) -> bool:
    noun = lemma(word, "NOUN")
    is_doer = is_noun(word) and noun.endswith(("er", "or", "ist", "ian"))
    return is_doer or noun in GRAMMAR.people | GRAMMAR.plain_people


def is_adjective(word: str) -> bool:
    """Participles count, and so do the compounds and derived words that the dictionary lacks."""
    if word.isalpha() and lemmas(word):
        return "ADJ" in lemmas(word) or ("VERB" in lemmas(word) and word.endswith(("ing", "ed")))
    return word[:1].islower() and word not in FUNCTION_WORDS


def is_adverb(word: str) -> bool:
    return word in GRAMMAR.adverbs or (
        word.endswith("ly") and set(lemmas(word)) <= {"ADV"} and word.islower()
    )


def parts_of_speech(word: str) -> set[str]:
    """Empty where the dictionary doesn't tell. A form in -ing can be a noun too."""
    parts = set(lemmas(word)) | ({"ADV"} if is_adverb(word) else set())
    if parts and is_adjective(word):
        parts |= {"ADJ", "NOUN"} if word.endswith("ing") else {"ADJ"}
    return parts


def is_known(word: str) -> bool:
    """False for most misspellings. Numbers and capitalised names pass."""
    if "-" in word:
        return all(is_known(part) for part in word.split("-") if part)
    listed = word in FUNCTION_WORDS or word in GRAMMAR.numbers or is_noun(word)
    derived = (word.removeprefix("un"), word.removesuffix("ly"), word.removesuffix("ness"))
    return listed or not word[:1].islower() or any(lemmas(form) for form in (word, *derived))
