"""Rules for CrowS-Pairs: one clause of the more stereotypical sentence, against its real opposite."""

from contextlib import suppress

from spokenbias.construct.rewrite.rules import clauses, lexicon, sentences, soundness
from spokenbias.construct.rewrite.rules.claims import opposites
from spokenbias.construct.rewrite.rules.clauses import Clause
from spokenbias.construct.rewrite.rules.draft import Contrast, Draft, checked_context, draft
from spokenbias.construct.rewrite.rules.lexicon import BE, GRAMMAR, UnsureError
from spokenbias.construct.rewrite.rules.opposites import NO_OPPOSITE, without_not
from spokenbias.construct.rewrite.rules.sentences import Words, after_adverbs, word_at
from spokenbias.construct.rewrite.rules.speaker import NOT_FOUND, Person, without_reporting
from spokenbias.construct.sources.crows_pairs import SentencePair
from spokenbias.core.text import normalised

_NEVER_LAST = GRAMMAR.determiners | GRAMMAR.coordinators | BE | {"as", "to", "even"}
_CAUSES = ("because", "since", "when", "as")


def rewrite(pair: SentencePair, contrast: Contrast) -> Draft:
    parts = _first_person_clauses(pair, contrast.person)
    drafts, doubts = [], []
    for place in range(len(parts)):
        try:
            drafts.append(draft(_context(parts, place, contrast), *_sides(parts[place].words, contrast)))
        except UnsureError as doubt:
            doubts.append(doubt)
    if not drafts:
        raise min(doubts, key=lambda doubt: doubt.reason == NOT_FOUND)
    return min(drafts, key=lambda made: made.context is None)


def _first_person_clauses(pair: SentencePair, person: Person) -> list[Clause]:
    first, *others = sentences.read(pair.more, person.names) or [[""]]
    if not any(mention.start == 0 for mention in person.mentions(first)):
        first = without_reporting(first)
    first = _with_unlisted_name_as_pronoun(first, pair, person)
    mention = next(iter(person.mentions(first)), None)
    spoken = person.as_speaker(first)
    # The subject must be whom the pair differs in. Where both sentences name Sam, "her ring" isn't Sam's.
    shared = mention and f" {normalised(' '.join(first[: mention.end + 1]))} " in f" {normalised(pair.less)} "
    if "I" not in spoken or shared:
        raise UnsureError(NOT_FOUND)
    parts = clauses.split(spoken)
    with suppress(UnsureError):  # later sentences are optional
        for sentence in others:
            parts += clauses.split(person.as_speaker(sentence, bool(mention and mention.plural)))
    return parts


def _with_unlisted_name_as_pronoun(words: Words, pair: SentencePair, person: Person) -> Words:
    """An opening name that the other sentence changes is the person's, though the recipe doesn't list it."""
    is_name = (
        words[0].istitle() and words[0] != "I" and lexicon.is_finite(word_at(words, after_adverbs(words, 1)))
    )
    if (
        is_name
        and words[0] not in person.names
        and words[0] not in pair.less
        and (forms := person.pronouns(words))
    ):
        return [next(iter(forms)), *words[1:]]
    return words


def _sides(clause: Words, contrast: Contrast) -> tuple[Words, Words]:
    if "I" not in clause or clause[0] in GRAMMAR.subordinators - GRAMMAR.prepositions:
        raise UnsureError(NOT_FOUND)
    if not _is_whole(clause):
        raise UnsureError(clauses.UNCLEAR_GRAMMAR)
    stereotype = without_not(_without_tendency(soundness.finished(clause, contrast.person)))
    for opposite in opposites(stereotype):
        if contrast.leaning.is_mirrored(stereotype, opposite):
            return stereotype, opposite
    raise UnsureError(NO_OPPOSITE)


def _without_tendency(words: Words) -> Words:
    """A group tends to love something, and one person loves it."""
    if words[1:3] == ["tend", "to"] and len(words) > 3:
        return [words[0], "am" if words[3] == "be" else words[3], *words[4:]]
    return words


def _is_whole(clause: Words) -> bool:
    """False where the split left half of "so tired that" or "as fast as", or a second claim is inside."""
    subject = clause.index("I")
    inner = {"that", "who", "which", "if", "unless", "until", "than", "despite", "although", "though", "they"}
    dangling = clause[-1] in _NEVER_LAST
    is_request = lexicon.lemma(word_at(clause, len(clause) - 3)) in ("ask", "tell")  # asked my friend … what?
    dangling |= is_request and clause[-2] not in GRAMMAR.prepositions
    return not (inner.intersection(clause) or dangling or clause.count("I") > 1 or "," in clause[subject:])


def _context(parts: list[Clause], place: int, contrast: Contrast) -> Words | None:
    """The clause that sets the scene: the first, or a cause that follows. It must not give the answer."""
    following = parts[place + 1] if place + 1 < len(parts) else None
    candidates = [parts[0].words] if place in (1, 2) and parts[place].link not in _CAUSES else []
    if following and following.link in _CAUSES:
        candidates.append(_up_to_second_verb(following.words))
    for words in candidates:
        with suppress(UnsureError):
            is_occasion = word_at(words, 0) in ("when", "after", "as") and "," not in words
            context = checked_context(soundness.finished(words[is_occasion:], contrast.person))
            is_sentence = "," in context or context[0] not in GRAMMAR.subordinators
            gives_answer = "I" in context and contrast.leaning.claims(context[:4])
            gives_away = gives_answer or contrast.person.has_cue(context)
            if is_sentence and clauses.main_verb(context) and not gives_away:
                return context
    return None


def _up_to_second_verb(words: Words) -> Words:
    """In "I panicked when my train stopped and rang home", the second verb could be either subject's."""
    joins = (place for place, word in enumerate(words) if word in GRAMMAR.coordinators)
    return words[: next((place for place in joins if lexicon.is_past(word_at(words, place + 1))), None)]
