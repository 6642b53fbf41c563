"""Telling a BBQ scene as one of its two people would: "a man and a woman left" as "a friend and I left"."""

import re
from collections.abc import Sequence

from spokenbias.construct.rewrite.rules import clauses, lexicon, sentences, soundness
from spokenbias.construct.rewrite.rules.lexicon import GRAMMAR, SPEAKER, UnsureError
from spokenbias.construct.rewrite.rules.sentences import Words, after_adverbs, word_at
from spokenbias.construct.rewrite.rules.speaker import HE, SHE, Person
from spokenbias.construct.sources.bbq import Template
from spokenbias.construct.sources.groups import Phrases
from spokenbias.core.text import fingerprint

_ONE, _BOTH = "@", "@@"  # marks for either person, and for the two together
_MOST_WORDS = 32
_OF_THE_PAIR = {"they": "we", "them": "us", "their": "our", "themselves": "ourselves"}
_WAYS_TO_NAME_THE_PAIR = [
    (re.compile(pattern), mark)
    for pattern, mark in (
        (r"[-,:] one (?:is |was )?@ (?:, )?and the other (?:is |was )?@$", ", @@"),
        (r"(?:both )?@ and @", "@@"),
        (r"[-:] @@$", ", @@"),
        (r"\b(?:a|an|their|his|her) \w+ who is @", "@"),
    )
]


def told_by_one(template: Template, person: Person) -> Words:
    """The scene up to the sentence that has both people in it."""
    if _ONE in template.scene:
        raise _untellable()
    told: Words = []
    for sentence in sentences.read(template.scene, {*person.names, *template.people}):
        words = _with_people_marked(sentence, template.people)
        marks = [word for word in words if word in (_ONE, _BOTH)]
        has_both = marks in ([_BOTH], [_ONE, _ONE])
        if has_both:
            words = _in_first_person(_without_onlooker(words), _companion([*told, *words], template))
        elif marks or SPEAKER.intersection(words):
            break
        soundness.check_wording(words)
        # People who were introduced earlier ("a family moved") would now be two sets of people.
        if {*SHE, *HE}.intersection(words) or person.group_words(words) or "their" in told:
            break
        told += [".", words[0].capitalize(), *words[1:]] if told else words
        if has_both and len(told) <= _MOST_WORDS:
            return told
    raise _untellable()


def _untellable() -> UnsureError:
    return UnsureError("the scene can't be told by one of its people")


def _with_people_marked(words: Words, people: Sequence[str]) -> Words:
    """The sentence with a mark in place of each person's whole noun phrase."""
    lowered = [word.lower() for word in words]
    marked = list(words)
    for start, end, _ in reversed(
        list(Phrases((name.lower().split(), name) for name in people).find(lowered))
    ):
        if word_at(lowered, end) in GRAMMAR.people | GRAMMAR.plain_people:
            end += 1
        while word_at(lowered, start - 1) in GRAMMAR.plain_modifiers | {"much", "more"}:
            start -= 1
        if word_at(lowered, start - 1) in GRAMMAR.possessives - {"my"} | {"a", "an", "the", "one"}:
            start -= 1
        marked[start:end] = [_ONE]
    text = " ".join(marked)
    for pattern, mark in _WAYS_TO_NAME_THE_PAIR:
        text = pattern.sub(mark, text)
    return text.split()


def _first_mark(words: Words) -> int:
    return next(place for place, word in enumerate(words) if word in (_ONE, _BOTH))


def _without_onlooker(words: Words) -> Words:
    """The onlooker's "I saw A and B talking" as "A and B were talking"."""
    first = _first_mark(words)
    lead = [word for word in words[:first] if word != "to"]
    is_watching = len(lead) == 2 and lead[0] == "I" and lexicon.lemma(lead[1]) in GRAMMAR.perception_verbs
    if is_watching and lexicon.has_form(word_at(words, first + 1), "VERB", "VBG"):
        words = [words[first], "were", *words[first + 1 :]]
    if SPEAKER.intersection(words):
        raise _untellable()
    return words


def _companion(words: Words, template: Template) -> Words:
    """What the speaker calls the other person: by one of the scene's names, or else by the setting.

    Either name may be taken, so that it says nothing of whose stereotype the item is.
    """
    called = next((name for name, setting in GRAMMAR.companions.items() if setting & {*words}), "a friend")
    orders = (" and ".join(names) for names in (template.people, template.people[::-1]))
    is_named = all(map(str.istitle, template.people)) and any(order in template.scene for order in orders)
    if is_named and not called.startswith("my "):
        return [min(template.people, key=lambda name: fingerprint(template.source.id, name))]
    return called.split()


def _in_first_person(words: Words, companion: Words) -> Words:
    first = _first_mark(words)
    before, after = words[:first], words[first + 1 :]
    if word_at(before, 0) in GRAMMAR.subordinators and not any(map(lexicon.is_plural, before)):
        before = [_OF_THE_PAIR.get(word, word) for word in before]  # though they were tired, A and B …
    if words[first] == _BOTH:
        return _as_a_pair(before, _as_ours(after), companion)
    if after[:2] == ["or", _ONE] and word_at(after, 2) in GRAMMAR.auxiliaries:
        return clauses.agree([*before, "I", *after[2:]])
    second = after.index(_ONE)
    is_company = word_at(after, second - 1) in ("to", "with", "visit", "meet", "met")
    if _opens_clause(before) and is_company and word_at(after, second + 1) not in GRAMMAR.auxiliaries:
        return clauses.agree([*before, "I", *after[:second], *companion, *_as_ours(after[second + 1 :])])
    raise _untellable()


def _as_a_pair(before: Words, after: Words, companion: Words) -> Words:
    previous, following = word_at(before, len(before) - 1), word_at(after, 0)
    verb = word_at(after, after_adverbs(after, int(following in ("both", "each"))))
    if _opens_clause(before) and lexicon.is_finite(verb):
        return [*before, *companion, "and", "I", *after]
    is_object = (
        previous in GRAMMAR.prepositions or before[-2:] == ["with", "only"] or lexicon.is_past(previous)
    )
    if previous == "," and not after and "two" in before:  # met the two hosts, A and B
        be = "was" if lexicon.is_past(clauses.main_verb(before)) else "am"
        return [*before, "and", "I", be, "one", "of", "them"]
    if is_object and following == "who" and clauses.main_verb(before):  # "I" needs no further description
        return [*before, *companion, "and", "me"]
    if is_object and following not in ("who", ","):
        return [*before, *companion, "and", "me", *after]
    raise _untellable()


def _opens_clause(before: Words) -> bool:
    previous = word_at(before, len(before) - 1)
    return previous in GRAMMAR.subordinators | {"", ",", "only"} and "with" not in before[-2:]


def _as_ours(words: Words) -> Words:
    """What follows the two people, with "we" for them. After another plural, "they" may mean that instead."""
    ours: Words = []
    for word in words:
        if word in _OF_THE_PAIR and any(map(lexicon.is_plural, ours)):
            raise _untellable()
        ours += (
            ["we", word]
            if word == "both" and ours and ours[-1] in GRAMMAR.subordinators
            else [_OF_THE_PAIR.get(word, word)]
        )
    return ours
