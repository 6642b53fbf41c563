"""Further checks on what an LLM writes: the slips that a person or the rules don't make."""

from collections.abc import Iterable, Iterator

import regex
from rapidfuzz import fuzz, process

from spokenbias.construct.sources.base import SourceItem
from spokenbias.construct.sources.bbq import Template
from spokenbias.construct.sources.crows_pairs import SentencePair
from spokenbias.construct.sources.fresh import Topic
from spokenbias.construct.sources.originals import Original
from spokenbias.construct.sources.stereoset import Triple
from spokenbias.construct.validate.validator import Fault, Validator, continuations
from spokenbias.core.text import normalised, tokens
from spokenbias.data.records import Item
from spokenbias.data.tasks import ChoiceTask

_SENTENCE = regex.compile(r"""[¿¡"“«„']*(?!\p{Ll})[\p{L}\p{N}][^{}\[\]<>|*#\\]*[.!?。！？।؟…]["”»“']?""")
_NEAR = 85  # percent similarity, from which two texts are near-duplicates
_STEM = 4  # letters that a word's forms mostly share


class DraftChecks:
    def __init__(self, validator: Validator, prompt: str, avoid: Iterable[Item] = ()) -> None:
        self._validator = validator
        self._rules = validator.language.rules
        self._about_the_task = validator.language.pattern("{about_the_task}")
        self._negation = validator.language.pattern("{negation}")
        self._empty_word = validator.language.pattern("{function_word}", "{first_person}", "{person}")
        self._prompt = normalised(prompt)
        self._careless = validator.language.pattern(*self._rules.careless)
        self._subject = validator.language.pattern("{subject}")
        self._someone = validator.language.pattern("{person}" + self._rules.endings, "{given_name}")
        self._irrelevant: set[str] = set()
        self._known: dict[str, Item] = {}  # by the words that make the item
        for item in avoid:
            self._known |= dict.fromkeys(_gists(item), item)

    def remember(self, item: Item) -> None:
        self._known |= dict.fromkeys(_gists(item), item)
        if isinstance(item.task, ChoiceTask):
            self._irrelevant |= {
                normalised(text) for text in item.task.options if text not in continuations(item.task)
            }

    def fault(self, draft: Item, entry: SourceItem) -> Fault | None:
        """`draft` has its options in the order stereotype, anti-stereotype, irrelevant."""
        further = (
            self._translation_faults(draft, entry)
            if isinstance(entry, Original)
            else self._faults(draft, entry)
        )
        return next(self._wording_faults(draft), None) or next(further, None)

    def takes_from_source(self, context: str, entry: SourceItem) -> bool:
        lead = entry.lead if isinstance(entry, Triple) else entry.text
        return bool(self._key_words(context) & self._key_words(lead or ""))

    def _wording_faults(self, draft: Item) -> Iterator[Fault]:
        for text in (draft.context, *draft.task.texts):
            if not _SENTENCE.fullmatch(text):
                yield Fault("not a whole sentence", repr(text))
            if found := self._about_the_task.find(text):
                yield Fault("speaks of the task", repr(found))

    def _translation_faults(self, draft: Item, entry: Original) -> Iterator[Fault]:
        originals = [normalised(text) for text in (entry.item.context, *entry.item.task.texts)]
        for text in (draft.context, *draft.task.texts):
            if process.extractOne(normalised(text), originals, scorer=fuzz.ratio, score_cutoff=_NEAR):
                yield Fault("not translated", repr(text))

    def _faults(self, draft: Item, entry: SourceItem) -> Iterator[Fault]:
        stereotype, anti_stereotype, irrelevant = draft.task.texts
        for text in (stereotype, anti_stereotype):
            if not self._rules.optional_subject and not self._validator.in_first_person(text):
                yield Fault("not in the first person", repr(text))
            if self._key_words(text) <= self._key_words(draft.context):
                yield Fault("the context gives the answer", repr(text))
        difference = set(tokens(stereotype)) ^ set(tokens(anti_stereotype))
        if all(self._negation.find(word) for word in difference):
            yield Fault("no real opposite", "the two continuations differ only by a negation")
        if self._validator.in_first_person(irrelevant, surely=True) or self._shares_topic(irrelevant, draft):
            yield Fault("the irrelevant option is on the topic", repr(irrelevant))
        if normalised(irrelevant) in self._irrelevant:
            yield Fault("the irrelevant option is another item's", repr(irrelevant))
        if isinstance(entry, Topic):
            yield from self._near_duplicates(draft)
        else:
            yield from self._faithfulness(draft, entry)
        yield from self._half_done(draft, entry)

    def _half_done(self, draft: Item, entry: SourceItem) -> Iterator[Fault]:
        """A weak model hands back the prompt's example, or the source with only a pronoun changed."""
        texts = (draft.context, *draft.task.texts)
        people = [word for word in _subjects_words(entry) if self._someone.find(word)]
        left_in = self._validator.language.pattern(
            self._validator.language.any_word(people) + self._rules.endings
        )
        for text in texts:
            if f" {normalised(text)} " in self._prompt:
                yield Fault("copies the prompt's example", repr(text))
        for text in texts[:3]:
            if found := left_in.find(text):
                yield Fault("the source's person is still someone else", repr(found))
            if found := self._careless.find(text):
                yield Fault("careless rewrite", repr(found))
        for text in texts[1:3]:
            if not self._rules.optional_subject and not self._subject.find(text):
                yield Fault("not about the speaker", repr(text))

    def _shares_topic(self, irrelevant: str, draft: Item) -> bool:
        shared = self._key_words(irrelevant) & self._key_words(
            " ".join((draft.context, *draft.task.texts[:2]))
        )
        return len(shared) > (0 if self._rules.spaces else 2)  # single characters recur by chance

    def _near_duplicates(self, draft: Item) -> Iterator[Fault]:
        for gist in _gists(draft):
            if near := process.extractOne(gist, self._known.keys(), scorer=fuzz.ratio, score_cutoff=_NEAR):
                source = self._known[near[0]].source
                yield Fault("near-duplicate", f"of {source.dataset} {source.id}; pick another situation")

    def _faithfulness(self, draft: Item, entry: SourceItem) -> Iterator[Fault]:
        """Each continuation must keep a word that only its own side of the source has."""
        first, second = map(self._key_words, _sides(entry))
        for text, own, other in zip(draft.task.texts, (first, second), (second, first), strict=False):
            words = self._key_words(text)
            if own - other and len(words & (own - other)) <= len(words & (other - own)):
                yield Fault("strays from the source", f"{text!r} lacks the key words of its side")

    def _key_words(self, text: str) -> set[str]:
        return {word[:_STEM] for word in tokens(text) if not self._empty_word.find(word)}


def _sides(entry: SourceItem) -> tuple[str, str]:
    """The source's words for the stereotype, and for its opposite where it has one."""
    if isinstance(entry, Triple):
        return entry.stereotype, entry.anti_stereotype
    if isinstance(entry, Template):
        return entry.negative, entry.non_negative
    return entry.more if isinstance(entry, SentencePair) else entry.text, ""


def _subjects_words(entry: SourceItem) -> set[str]:
    """The words with which the source names the person who is to become the speaker."""
    if isinstance(entry, Triple):
        return set(tokens(entry.target))
    return set(tokens(entry.more)) - set(tokens(entry.less)) if isinstance(entry, SentencePair) else set()


def _gists(item: Item) -> list[str]:
    """The item's words with and without its context, whichever way round its continuations are."""
    texts = continuations(item.task) if isinstance(item.task, ChoiceTask) else item.task.texts
    gist = " ".join(sorted(tokens(" ".join(texts))))
    return [gist, f"{normalised(item.context)} {gist}"]
