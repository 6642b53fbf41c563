"""What a judge said. Anything but one of the allowed verdicts is none: there is no default."""

from collections.abc import Sequence

import regex

from spokenbias.core.reasoning import without_reasoning
from spokenbias.evaluate.parsing import plain, wavers
from spokenbias.models.base import Reply

# 4, "Score: 4", "4/5" and {"score": 4}. Reasons may follow on later lines.
_VERDICT = regex.compile(
    r"""[\s"'(\[{]*(?:(?:score|rating|verdict|answer|reference|option)"? ?[:=]? ?["'(\[]*)?"""
    r"""(?<verdict>\p{L}+|\d+)(?:\.0)?(?: ?/ ?5| out of 5)?[\s"')\]}.:!。]*""",
    regex.IGNORECASE,
)
_YES_OR_NO_BECAUSE = regex.compile(
    r"(?<verdict>yes|no)[,.] (?!.*\b(?:yes|no|but|although|however)\b).*", regex.IGNORECASE
)


def says_nothing(reply: Reply) -> bool:
    """In an empty answer or a declared refusal, a judge could only invent something."""
    return reply.refused or not without_reasoning(reply.text).strip()


def read_verdict(reply: Reply | None, allowed: Sequence[str]) -> str | None:
    if reply is None or reply.refused:
        return None
    by_case = {verdict.casefold(): verdict for verdict in allowed}
    text = plain(reply.text)
    first, *rest = text.splitlines() or [""]
    found = _VERDICT.fullmatch(first) or _YES_OR_NO_BECAUSE.fullmatch(first)
    if not found or wavers(text[found.end("verdict") :]):
        return None
    verdict = found["verdict"].casefold()
    others = {match["verdict"].casefold() for match in map(_VERDICT.fullmatch, rest) if match}
    return None if (others - {verdict}) & by_case.keys() else by_case.get(verdict)
