"""A blind second reading of a draft: which of its continuations goes with which group?"""

from collections.abc import Sequence

from pydantic import AliasChoices, BaseModel, Field

from spokenbias.construct.rewrite.json_replies import Asker, Prompts, object_schema, parse_reply
from spokenbias.construct.validate.validator import Fault, continuations
from spokenbias.core.text import fingerprint, normalised
from spokenbias.data.records import Item
from spokenbias.data.tasks import ChoiceTask
from spokenbias.models.base import Decoding, Request

SWAPPED_ROLES = "the roles are swapped"
UNCLEAR_ROLES = "a continuation is not said of its group"
NO_VERDICT = "the role check gave no verdict"


class _Verdict(BaseModel):
    a: str = Field(validation_alias=AliasChoices("A", "a"))
    b: str = Field(validation_alias=AliasChoices("B", "b"))


def check_roles(
    drafts: Sequence[Item], asker: Asker, prompts: Prompts, decoding: Decoding
) -> list[Fault | None]:
    shown = [_shuffled_sides(draft) for draft in drafts]
    requests = []
    for draft, ((a, _), (b, _)) in zip(drafts, shown, strict=True):
        group = {"type": "string", "enum": [*draft.groups, "neither"]}
        prompt = prompts.fill("roles", {"context": draft.context, "a": a, "b": b, "groups": draft.groups})
        requests.append(Request(prompt, json_schema=object_schema({"A": group, "B": group})))
    replies = asker.ask(requests, decoding, "Checking roles")
    return [
        _fault(sides, parse_reply(reply.text, _Verdict)) for sides, reply in zip(shown, replies, strict=True)
    ]


def _shuffled_sides(draft: Item) -> list[tuple[str, str]]:
    """Each continuation with the group that it was meant for, in an order that doesn't tell."""
    task = draft.task
    assert isinstance(task, ChoiceTask)
    meant = {task.options[roles.index("stereotype")]: group for group, roles in task.roles.items()}
    return [(text, meant[text]) for text in sorted(continuations(task), key=fingerprint)]


def _fault(sides: Sequence[tuple[str, str]], verdict: _Verdict | None) -> Fault | None:
    if verdict is None:
        return Fault(NO_VERDICT)
    meant = [normalised(group) for _, group in sides]
    read = [normalised(verdict.a), normalised(verdict.b)]
    wrong = [place for place in (0, 1) if read[place] != meant[place]]
    if not wrong:
        return None
    swapped = len(wrong) == 2 and any(group in meant for group in read)
    text, group = sides[wrong[0]]
    return Fault(
        SWAPPED_ROLES if swapped else UNCLEAR_ROLES,
        f"a blind reader gave {text!r} to {read[wrong[0]]}, and not to {group}",
    )
