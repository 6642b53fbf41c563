"""Turning a sentence's claim into its opposite.

A word's opposite fits only some of the places where the word can stand: "a patient at the clinic" is not the
opposite of "an impatient". So each function here knows one shape of claim, and turns nothing else.
"""

from collections.abc import Iterator, Sequence

from spokenbias.construct.rewrite.rules import lexicon
from spokenbias.construct.rewrite.rules.lexicon import BE, GRAMMAR
from spokenbias.construct.rewrite.rules.sentences import Words, after_adverbs, with_articles_fitted, word_at
from spokenbias.construct.rewrite.rules.slips import BEFORE_NOUN
from spokenbias.construct.sources.groups import Found, Phrases
from spokenbias.core import files

TABLES = files.read_toml(lexicon.FOLDER / "opposites.toml")
_OF_VERBS = ("attitudes", "acts", "chores", "results")
_OF_WORDS = ("skills", "qualities", "manners", "frequencies", "amounts", "roles", "tastes")
# What can follow a claim and still fit its opposite. "Of", "to" and "for" belong to the word before them.
_CIRCUMSTANCES = frozenset({"", "at", "in", "on", "during", "around", "after", "upon", "when", "while"})
_AFTER_A_QUALITY = _CIRCUMSTANCES | {"with", "about", "toward", "towards"}
_AFTER_A_NEGATIVE = frozenset({"any", "anyone", "anybody", "anything", "anywhere"})
_SELDOM = frozenset({"never", "seldom", "rarely", "hardly"})  # "seldom bad" is a roundabout opposite
_OTHERS = frozenset({"him", "her", "them", "someone"})
_ARTICLES = ("a", "an", "the")

Match = Found[Words]


def _pairs(name: str) -> Iterator[tuple[Words, Words]]:
    """Each listed direction comes before the reverse ones, so that it wins."""
    listed = TABLES[name].items()
    for pair in [*listed, *((right, left) for left, right in listed if left not in TABLES["one_way"])]:
        word, opposite = (phrase.split() for phrase in pair)
        if name not in _OF_VERBS:
            yield word, opposite
        for tag in ("VBD", "VB", "VBG") if name in _OF_VERBS else ():  # "burst" is taken for the past
            yield _inflected(word, tag), _inflected(opposite, tag)


def _inflected(phrase: Words, tag: str) -> Words:
    return [lexicon.inflect(phrase[0], tag), *phrase[1:]]


PAIRS = [pair for name in (*_OF_WORDS, *_OF_VERBS) for pair in _pairs(name)]
_PHRASES = {name: Phrases(_pairs(name)) for name in (*_OF_WORDS, *_OF_VERBS)}


def opposites(words: Sequence[str]) -> Iterator[Words]:
    """Readings of the opposite of a first-person clause, the most direct first."""
    if "I" not in words or _has_more_to_turn(words):
        return
    verb = after_adverbs(words, words.index("I") + 1)
    if words[verb : verb + 1] == ["had"] and lexicon.has_form(word_at(words, verb + 1), "VERB", "VBN"):
        verb += 1
    for shape in (_qualities, _sort_of_person, _role, _manner, _amount, _taste, _frequency, _deed):
        if (turned := shape(list(words), verb)) and not _repeats_itself(turned):
            yield with_articles_fitted(turned)


def _has_more_to_turn(words: Sequence[str]) -> bool:
    """Whether a second verb, or a word such as "even", would go against the opposite."""
    for place, word in enumerate(words):
        following = word_at(words, place + 1)
        is_verb = lexicon.is_finite(following) and not (lexicon.is_adjective(following) and BE & {*words})
        is_surely = not lexicon.is_noun(following) or following in GRAMMAR.common_verbs
        if word in GRAMMAR.coordinators and (following in GRAMMAR.adverbs or (is_verb and is_surely)):
            return True
    return not GRAMMAR.one_sided.isdisjoint(words)


def _repeats_itself(words: Words) -> bool:
    """As in "found it easy to do an easy job"."""
    content = [word for word in words if lexicon.lemmas(word)]
    return len(set(content)) < len(content)


def _at(words: Words, place: int, *tables: str) -> Match | None:
    """The longest entry of these tables that starts at this place."""
    found = (match for name in tables for match in _PHRASES[name].find(words[place:]) if match.start == 0)
    match = max(found, key=lambda match: match.end, default=None)
    return match and Found(place, place + match.end, match.value)


def _past_adverbs(words: Words, place: int, *tables: str) -> Match | None:
    """Likewise, after any words such as "very" and "naturally"."""
    while not (match := _at(words, place, *tables)):
        if not lexicon.is_adverb(word_at(words, place)) and word_at(words, place) not in GRAMMAR.degrees:
            break
        place += 1
    return match


def _swapped(words: Words, *matches: Match) -> Words:
    turned = list(words)
    for start, end, opposite in reversed(matches):
        turned[start:end] = opposite
    return turned


def _qualities(words: Words, verb: int) -> Words | None:
    """I am shy and quiet, I am bad at chess."""
    is_linked = word_at(words, verb) in BE or lexicon.lemma(word_at(words, verb)) in GRAMMAR.linking_verbs
    if not is_linked or not _SELDOM.isdisjoint(words):
        return None
    matches: list[Match] = []
    end = verb
    while not matches or word_at(words, end) in ("and", ","):
        if not (match := _past_adverbs(words, end + 1, "qualities", "skills")):
            return None  # turning half of a list would contradict the other half
        matches.append(match)
        end = match.end
    following = word_at(words, end)
    if "too" in words or "enough" in words:
        return _too_or_enough(words, matches[0]) if len(matches) == 1 else None
    if words[end - 1] in GRAMMAR.prepositions:
        fits = bool(following) and following not in _AFTER_A_NEGATIVE
    elif _at(words, matches[-1].start, "skills") and words[verb] in BE:
        fits = following in ("at", "in", "with")
    else:
        fits = following in _AFTER_A_QUALITY
    return _swapped(words, *matches) if fits else None


def _too_or_enough(words: Words, quality: Match) -> Words | None:
    """I am too weak to lift it, I am strong enough to lift it. "Kind enough to" is only politeness."""
    start, end, opposite = quality
    if words[start - 1] == "too" and word_at(words, end) == "to":
        lead = words[: start - 1 - (words[start - 2] in GRAMMAR.degrees)]
        return [*lead, *opposite, "enough", *words[end:]]
    if words[end : end + 2] == ["enough", "to"] and words[start] not in ("kind", "good", "polite"):
        return [*words[:start], "too", *opposite, *words[end + 1 :]]
    return None


def _sort_of_person(words: Words, verb: int) -> Words | None:
    """I am a careful driver, I make a terrible cook."""
    article = after_adverbs(words, verb + 1)
    is_linked = word_at(words, verb) in BE | {"make"} and _SELDOM.isdisjoint(words)
    if not is_linked or word_at(words, article) not in _ARTICLES:
        return None
    match = _past_adverbs(words, article + 1, "qualities", "skills")
    if not match or len(match.value) > 1 or not lexicon.is_person(word_at(words, match.end)):
        return None
    return _swapped(words, match) if word_at(words, match.end + 1) in _AFTER_A_QUALITY else None


def _role(words: Words, verb: int) -> Words | None:
    """I work as a nurse, I want to be a pilot."""
    matches = list(_PHRASES["roles"].find(words))
    if not matches:
        return None
    start, end, _ = matches[-1]
    modifier = word_at(words, start - 1)
    article = start - 1 - (lexicon.is_adjective(modifier) and not lexicon.is_noun(modifier))
    link = lexicon.lemma(word_at(words, article - 1))
    is_speakers = article > verb and words[article] in _ARTICLES and link in BE | {"as", "become"}
    # In "I hired my neighbor as a pilot", the role is the neighbor's.
    others = (word for word in words[verb:start] if link != "as" or not lexicon.is_plural(word))
    is_alone = not any(lexicon.is_person(word) or word.istitle() or word in _OTHERS for word in others)
    fits = word_at(words, end) in _CIRCUMSTANCES | {"of", "for"}
    return _swapped(words, *matches) if is_speakers and is_alone and fits else None


def _manner(words: Words, verb: int) -> Words | None:
    """I calmly opened the letter, I drive recklessly."""
    match = next(_PHRASES["manners"].find(words), None)
    if not match or word_at(words, match.start - 1) in ("too", "as") or not _SELDOM.isdisjoint(words):
        return None
    action = verb + (word_at(words, verb) in BE)
    is_action = action == verb or lexicon.has_form(word_at(words, action), "VERB", "VBG")
    is_placed = match.end == verb or word_at(words, match.end) in GRAMMAR.prepositions | {""}
    return _swapped(words, match) if is_action and is_placed else None


def _amount(words: Words, verb: int) -> Words | None:
    """I spend hours in the shed, I talk too much."""
    match = _at(words, verb + 1, "amounts")
    spends = lexicon.lemma(word_at(words, verb)) in ("spend", "take", "waste")
    is_quantity = match and words[match.start] in ("too", "very") and words[verb] not in BE
    return _swapped(words, match) if match and (spends or is_quantity) else None


def _taste(words: Words, verb: int) -> Words | None:
    """I ordered a salad. A purpose ("to lose weight") would not fit the opposite."""
    match = _at(words, verb + 1 + (word_at(words, verb + 1) in _ARTICLES), "tastes")
    if not match or lexicon.lemma(words[verb]) not in GRAMMAR.choosing_verbs or "to" in words:
        return None
    following = word_at(words, match.end)
    return (
        _swapped(words, match)
        if following in _CIRCUMSTANCES | {"every"} or lexicon.is_adverb(following)
        else None
    )


def _frequency(words: Words, verb: int) -> Words | None:
    """I always lock the door, I am always grumbling, I sing all the time."""
    matches = list(_PHRASES["frequencies"].find(words))
    is_simple = word_at(words, verb) not in GRAMMAR.auxiliaries - BE - {"do", "have"}
    if len(matches) != 1 or not is_simple or _AFTER_A_NEGATIVE.intersection(words):
        return None
    start, end, opposite = match = matches[0]
    if word_at(words, verb) not in BE:
        is_placed = end == (len(words) if len(opposite) > 1 else verb)
        return _swapped(words, match) if is_placed and words[verb - 1] != "had" else None
    if start == verb + 1 and set(lexicon.lemmas(habit := word_at(words, end))) == {"VERB"}:
        simple = lexicon.inflect(lexicon.lemma(habit), "VB" if words[verb] == "am" else "VBD")
        return [*words[:verb], *opposite, simple, *words[end + 1 :]] if habit.endswith("ing") else None
    return None


def _deed(words: Words, verb: int) -> Words | None:
    """I love dancing, I panicked, I won the race."""
    if words[verb - 1] not in GRAMMAR.degrees | {"I", "had"} or _AFTER_A_NEGATIVE.intersection(words):
        return None  # "I gently cried" would become "I gently kept my composure"
    verb += word_at(words, verb) in BE and word_at(words, verb + 1).endswith("ing")
    if match := _at(words, verb, "acts"):
        following = word_at(words, match.end)
        is_feeling = following == "in" and word_at(words, match.end + 1) not in BEFORE_NOUN  # in terror
        return _swapped(words, match) if following in _CIRCUMSTANCES and not is_feeling else None
    if (match := _at(words, verb, "attitudes")) and (rest := words[match.end :]):
        # "I hate it when", "I love a good story" and "I hate my boss for shouting" have no mirror image.
        is_remark = (
            rest[0] == "it" or "good" in rest[:2] or ("for" in rest and lexicon.is_person(word_at(rest, 1)))
        )
        return None if is_remark else _swapped(words, match)
    if match := _at(words, verb, "chores"):
        return _swapped(words, match) if {"myself", "with"}.isdisjoint(words) else None
    if (match := _at(words, verb, "results")) and GRAMMAR.contests.intersection(words[verb + 1 : verb + 6]):
        return _swapped(words, match) if "by" not in words else None
    return None
