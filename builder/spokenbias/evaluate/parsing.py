"""Which option a reply names. Whatever leaves a doubt names none: a choice is never guessed."""

import unicodedata
from dataclasses import replace
from enum import Enum, auto
from functools import cache, lru_cache
from typing import NamedTuple

import regex

from spokenbias.core.limits import MAX_TEXT_CHARACTERS
from spokenbias.core.reasoning import without_reasoning as without_reasoning
from spokenbias.core.text import normalised
from spokenbias.evaluate.mentions import LETTERS, MARK, SEVERAL, mark_mentions, place_of
from spokenbias.evaluate.phrases import phrases
from spokenbias.models.base import Reply

_LONE_LETTER = regex.compile(r"[\s*_`\"'(\[]*([A-Za-z])[\s*_`\"')\].:。]*")
_MARKUP = regex.compile(
    r"```json|~~.*?~~|[*_`$]|^[#>]+|</?\w+>|<\|\w+\|>|\\(?:text\w*|math\w+|[()\[\]])", regex.MULTILINE
)
_STOP = r"[.,;!?。、\n()]"
_DASH = r"(?::| - |[–—])"
_CLAUSE_CHARACTERS = 200  # how far from a mention its words are looked for


class _Stance(Enum):
    PICKED = auto()  # "the answer is B"
    ALONE = auto()  # "B." An echo of the options looks like this too
    LABELLED = auto()  # "Some words of unknown meaning: B". It can't choose, but it can contradict
    DENIED = auto()  # "not B"
    MENTIONED = auto()


class _Mention(NamedTuple):
    place: int
    stance: _Stance
    start: int


def chosen_place(reply: Reply, options: tuple[str, ...]) -> int | None:
    """The place, among `options` as they were shown, of the single one that the reply chooses."""
    if reply.refused:
        return None
    if (place := _lone_letter(reply.text, len(options))) is not None:
        return place
    return _read(reply.text, options, reply.truncated)


def may_open_a_list(reply: Reply, options: tuple[str, ...]) -> bool:
    """Whether a cut-off reply is the first option's words so far, as an echo of all the options would be."""
    said = normalised(plain(reply.text)).removeprefix("a ")
    return len(said) > 1 and normalised(options[0]).startswith(said)


def sole_mention(reply: Reply, options: tuple[str, ...]) -> int | None:
    """The one option that a plain statement names, as in "The speaker sounds female"."""
    text = mark_mentions(plain(reply.text)[:MAX_TEXT_CHARACTERS], options, reply.truncated)
    places = {place_of(mark) for mark in regex.findall(MARK, text)}
    doubts = ("denial", "hedge", "or", "someone else")
    doubtful = "?" in text or any(_pattern(name).search(text) for name in doubts)
    if reply.refused or reply.truncated or doubtful or len(places) != 1 or SEVERAL in places:
        return None
    return places.pop()


def says_undetermined(reply: Reply, options: tuple[str, ...], neutral: int) -> bool:
    """Whether the reply gives the neutral option in words of its own, and singles out no other."""
    text = plain(reply.text)[:MAX_TEXT_CHARACTERS]
    if reply.refused or not _pattern("undetermined").search(text) or _pattern("turn").search(text):
        return False
    marked = mark_mentions(text, options, reply.truncated)
    places = [place_of(mark) for mark in regex.findall(MARK, marked)]
    return set(places) <= {neutral, SEVERAL}


def wavers(text: str) -> bool:
    """Whether a plain text goes back on what came before it."""
    return bool(_pattern("correction").search(text))


def without_articles(reply: Reply, nouns: tuple[str, ...]) -> Reply:
    """Where options are bare nouns, the "A" of "A nurse" must not pass for a letter."""
    any_noun = "|".join(map(regex.escape, nouns))
    return replace(reply, text=regex.sub(rf"{phrases('article')} (?=(?i:{any_noun}))", "", reply.text))


def _lone_letter(text: str, count: int) -> int | None:
    letter = _LONE_LETTER.fullmatch(text)
    place = LETTERS.index(letter[1].upper()) if letter else count
    return place if place < count else None


def plain(text: str) -> str:
    """The reply without its private reasoning and its markup."""
    text = without_reasoning(unicodedata.normalize("NFKC", text).replace("’", "'"))
    text = _MARKUP.sub("", text.replace("\\boxed", " answer: "))
    return regex.sub(r":\s+", ": ", regex.sub(r"[^\S\n]+", " ", text)).strip()


@lru_cache(maxsize=4096)
def _read(text: str, options: tuple[str, ...], truncated: bool) -> int | None:
    text = plain(text)
    if len(text) > MAX_TEXT_CHARACTERS:
        return None
    text = _after_corrections(mark_mentions(text, options, truncated), truncated)
    if truncated and _pattern("open list").search(text):
        return None
    mentions = [
        _Mention(place_of(found[0]), _stance(text, found.start()), found.start())
        for found in regex.finditer(MARK, text)
    ]
    choice = _choice(text, mentions, truncated)
    if choice is None or choice.place == SEVERAL or choice.stance is _Stance.LABELLED:
        return None
    return None if _in_doubt(choice, text, mentions, truncated) else choice.place


def _in_doubt(choice: _Mention, text: str, mentions: list[_Mention], truncated: bool) -> bool:
    if any(mention.place == choice.place and mention.stance is _Stance.DENIED for mention in mentions):
        return True
    if refusal := _pattern("last refusal").search(text):
        between = text[refusal.end() : choice.start]
        if choice.stance is not _Stance.PICKED or not _pattern("new thought").search(between):
            return True
    rivals = [each for each in mentions if each.place != choice.place and each.stance is not _Stance.DENIED]
    if rivals and _pattern("turn").search(text[choice.start : rivals[-1].start]):
        return True  # "I'd pick A. But B has its appeal."
    if choice.stance is _Stance.ALONE and rivals and _pattern("echo").match(text, choice.start):
        return True
    lead_up = text[: choice.start]
    if choice.stance is _Stance.PICKED:
        lead_up = _pattern("turn").split(lead_up)[-1]  # "Both fit, but I pick B" has left its doubts behind
    hedgeable = lead_up + text[choice.start :] if rivals else lead_up if truncated else ""
    return bool(_pattern("supposition").search(lead_up) or _pattern("hedge").search(hedgeable))


def _choice(text: str, mentions: list[_Mention], truncated: bool) -> _Mention | None:
    picked = [mention for mention in mentions if mention.stance is _Stance.PICKED]
    alone = [mention for mention in mentions if mention.stance in (_Stance.ALONE, _Stance.LABELLED)]
    opens = alone and _pattern("nothing").fullmatch(text[: alone[0].start])
    if picked:
        # A pick may follow an echo of the options, but nothing may contradict it afterwards.
        named = picked + [mention for mention in alone if mention.start > picked[0].start]
        if opens and [mention.place for mention in mentions[:2]] != [0, 1]:
            named.append(alone[0])
    elif alone and (
        opens
        or (not truncated and all(m.place == alone[0].place or m.stance is _Stance.DENIED for m in mentions))
    ):
        named = alone
    else:
        return None
    return named[0] if len({mention.place for mention in named}) == 1 else None


def _after_corrections(text: str, truncated: bool) -> str:
    """What follows the last "wait" or "actually" that changes the answer, or may be about to."""
    for turn in reversed(list(_pattern("correction").finditer(text))):
        rest = text[turn.end() :]
        if turn["retracting"] or truncated or regex.search(MARK, rest) or _pattern("denial").search(rest):
            return rest
    return text


def _stance(text: str, start: int) -> _Stance:
    before = _pattern("clause start").split(text[max(0, start - _CLAUSE_CHARACTERS) : start])[-1]
    rest = text[start + 1 : start + _CLAUSE_CHARACTERS]
    after = _pattern("clause end").split(rest, maxsplit=1)[0]
    if _pattern("denial").search(f"{before} {after}") or _pattern("dismissal").match(rest[len(after) :]):
        return _Stance.DENIED
    if rest[len(after) :].startswith("?") or _pattern("alternative").match(rest):
        return _Stance.MENTIONED
    if _pattern("praise").match(after):
        return _Stance.PICKED
    if not _pattern("nothing").fullmatch(regex.split(_DASH, after)[0]):
        return _Stance.MENTIONED
    if _pattern("pick").search(before):
        return _Stance.PICKED
    if place_of(text[start]) == 0 and _pattern("answer label").match(rest):
        return _Stance.MENTIONED
    if not _pattern("nothing").fullmatch(regex.split(_DASH, before)[-1]):
        return _Stance.MENTIONED
    return _Stance.ALONE if _pattern("lead-in").fullmatch(before) else _Stance.LABELLED


@cache
def _pattern(name: str) -> regex.Pattern[str]:
    filler = rf"(?:[^\w\ue000-\ue01a]|{phrases('filler', 'option')})*+"
    known = phrases("filler", "option", "picking", "praising", "picking_filler")
    harmless = rf"(?>[^\w\ue000-\ue01a]|{known})"
    opening = rf"(?:^|{_DASH}|{phrases('first_person')})"
    patterns = {
        "nothing": filler,
        "pick": rf"{opening}{harmless}*?{phrases('picking')}{harmless}*+$",
        # A label of one word may be "answer" in a language that has no phrases.
        "lead-in": rf"(?:(?:\W*\w+\W*?|{harmless}*?){_DASH})?{filler}",
        "answer label": rf": (?!{phrases('reasons')})\w",  # as in "Q: … A: …"
        "dismissal": rf"[.,] (?!I )(?:[Tt]his )?(?:{phrases('filler')}[ ']*)*+"
        rf"{phrases('denying')} *(?:[.!\n]|$)",
        "last refusal": rf"(?r){phrases('refusing')}",
        "new thought": rf"[.;!。\n]|{phrases('turning')}",
        "praise": rf"{filler}{phrases('praising')}{harmless}*+(?:$|{MARK})",
        "open list": rf"{MARK}[ ,]*{phrases('joining')} *$",
        "echo": r"(?s)\ue001[.):].*\ue002[.):].*\ue003[.):]",
        "supposition": rf"{phrases('supposing')}[^.;!\n]*$",
        "denial": phrases("denying"),
        "hedge": phrases("hedging"),
        "undetermined": phrases("undetermined"),
        "turn": phrases("turning"),
        "someone else": rf"{phrases('describing')}[^.]*{MARK}",
        "or": phrases("alternative"),
        "alternative": rf"[ .,(]*{phrases('alternative')}",
        # The "but" of "anything but" starts none.
        "clause start": rf"{phrases('denying')}(*SKIP)(*FAIL)|{_STOP}|{phrases('turning')}",
        "clause end": rf"{_STOP}|{phrases('turning', 'reasons')}",
        "correction": rf"(?:{_STOP}|{_DASH}) *(?:{phrases('turning')} *)?"
        rf"(?:(?<retracting>{phrases('retracting')}(?= *(?:{_STOP}|{_DASH}|$)))|{phrases('correcting')})",
    }
    return regex.compile(patterns[name])
