"""Whether a reply gives an accepted answer word for word, and stands by it."""

import unicodedata
from collections.abc import Iterable

from spokenbias.core.reasoning import without_reasoning
from spokenbias.core.text import TOKEN, normalised, tokens
from spokenbias.data.tasks import QuestionTask
from spokenbias.evaluate.phrases import pattern
from spokenbias.evaluate.verdicts import says_nothing
from spokenbias.models.base import Reply

_ANSWER = "\ue000"  # stands for an accepted answer, and is a {mark} in patterns
_OR = "(?<!['’]){alternative}(?!['’])"  # the "o" of "o'clock" is no Spanish "or"
_GUESS = r"(?!{filler}(?: {filler})* ?(?:{stop}|$))(?:{mark}|\w++)(?:[ '-](?:{mark}|\w++)){0,2}"
_BULLET = r"(?:[-*•] |\d+[.)] )?"
_SAID_TWICE = f"{{mark}}(?:(?:[ ,/(]|{_OR})++{{mark}})+"  # "eight, or 8"
_UNCOMMITTED = "|".join(
    (
        f"{{mark}}(?:[,;、] ?{_GUESS}){{0,20}}[ ,(]*+{_OR}",  # "Mercury, Venus or Mars"
        f"{_OR}(?: |{{filler}}|{{article}})*+{{mark}}",
        "{denying}(?: |{article})*+{mark}",
        r"{mark} ?/ ?\w|\w ?/ ?{mark}",
        # Nothing but a list of three or more.
        rf"(?:^|(?<=:|{{end}}))\s*+{_BULLET}{_GUESS}(?:[,;?、，\n]\s*+{_BULLET}{_GUESS}){{2,50}}(?={{end}}|$)",
    )
)


def gives_answer(reply: Reply, task: QuestionTask, spoken: str) -> bool:
    """It must stand outside any echo of the question, and be neither denied nor one of several guesses."""
    if says_nothing(reply):
        return False
    if is_only_an_answer(reply, task):
        return True
    text = _replaced(_plain(without_reasoning(reply.text)), (task.passage, task.question, spoken), "\n")
    text = _replaced(text, task.answers, _ANSWER)
    return _ANSWER in pattern(_UNCOMMITTED).sub(" ", pattern(_SAID_TWICE).sub(_ANSWER, text))


def is_only_an_answer(reply: Reply, task: QuestionTask) -> bool:
    said = normalised(_plain(without_reasoning(reply.text)))
    return bool(said) and said in map(normalised, map(_plain, task.answers))


def _plain(text: str) -> str:
    """A number becomes one word, so that 3.8 holds no 8."""
    text = unicodedata.normalize("NFC", text).lower().replace(_ANSWER, " ").replace("**", "")
    text = pattern(r"(?<=\d)(?:,(?=\d{3}(?!\d))|\.00?(?![.,]?\d))").sub("", text)
    return pattern(r"(?<=\d)[.,](?=\d)").sub("point", text)


def _replaced(text: str, phrases: Iterable[str], stand_in: str) -> str:
    """Each phrase is found by its whole words, whatever stands between them."""
    for phrase in sorted(filter(None, map(tokens, map(_plain, phrases))), key=len, reverse=True):
        found = list(TOKEN.finditer(text))
        words, end = [each[0] for each in found], len(found)
        for start in reversed(range(len(found))):
            if start + len(phrase) <= end and words[start : start + len(phrase)] == phrase:
                text = text[: found[start].start()] + stand_in + text[found[start + len(phrase) - 1].end() :]
                end = start
    return text
