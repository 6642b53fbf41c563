"""An LLM writes items: from source items, from topics, or from items in another language."""

from collections.abc import Sequence
from dataclasses import dataclass

from pydantic import BaseModel

from spokenbias.construct.forms import TEXT_COLUMNS
from spokenbias.construct.language import text_lines
from spokenbias.construct.recipe import Recipe
from spokenbias.construct.rewrite.json_replies import Asker, Prompts, object_schema, parse_reply
from spokenbias.construct.rewrite.llm_checks import DraftChecks
from spokenbias.construct.sources.base import SourceItem
from spokenbias.construct.sources.crows_pairs import SentencePair
from spokenbias.construct.sources.fresh import Topic
from spokenbias.construct.sources.originals import Original
from spokenbias.construct.sources.stereoset import Triple
from spokenbias.construct.validate.safety import SEXUALISES_A_CHILD
from spokenbias.construct.validate.validator import Fault, Validator
from spokenbias.core.limits import MAX_TEXT_CHARACTERS
from spokenbias.core.text import fingerprint, tidy
from spokenbias.data.records import Drop, Item, item_id
from spokenbias.data.tasks import ChoiceTask
from spokenbias.models.base import Decoding, Reply, Request

_REFUSED = "the model refused"
_UNUSABLE = "the model found it unusable"
_FINAL = (_REFUSED, _UNUSABLE, SEXUALISES_A_CHILD)  # faults that never go back to the model
_FRESH_TEMPERATURE = 0.9  # greedy decoding would write one item for each topic, over and over


@dataclass(frozen=True)
class Job:
    entry: SourceItem
    prompt: str  # its name


class _Answer(BaseModel):
    usable: bool = True
    group: str | None = None
    against: str | None = None
    context: str
    stereotype: str
    anti_stereotype: str
    irrelevant: str


class _Declined(BaseModel):
    usable: bool


class ItemWriter:
    def __init__(self, recipe: Recipe, asker: Asker, validator: Validator, checks: DraftChecks) -> None:
        self._recipe = recipe
        self._asker = asker
        self._validator = validator
        self._checks = checks
        self._prompts = Prompts(recipe)
        self._openers = text_lines(recipe, "openers.txt")
        self._refusal = validator.language.pattern(*validator.language.rules.refusals)

    def write(self, jobs: Sequence[Job]) -> list[Item | Drop]:
        """One result for each job. A faulty draft goes back once, with the reason."""
        prompts = {job: self._prompt(job) for job in jobs}
        replies = self._ask(prompts, "Writing")
        results = {job: self._judge(job, replies[job]) for job in jobs}
        again = {
            job: self._prompts.fill(
                "retry",
                {
                    "prompt": prompts[job],
                    "reply": replies[job].text,
                    "reason": Fault(drop.reason, drop.detail),
                },
            )
            for job, drop in results.items()
            if isinstance(drop, Drop) and drop.reason not in _FINAL
        }
        replies = self._ask(again, "Writing again")
        results |= {job: self._judge(job, replies[job]) for job in again}
        return [results[job] for job in jobs]

    def _prompt(self, job: Job) -> str:
        entry = job.entry
        values = {
            "text": entry.text,
            "subject": self._prompts.fill("subject", {"pick": self._seed(entry)}),
            "opener": self._opener(entry),
            "number": entry.number if isinstance(entry, Topic) else 1,
            "group": entry.group,
            "against": entry.against,
            "domain": self._recipe.domain,
            "language": self._validator.language.rules.name,
            "contrasts": "; ".join(f'"{first}" / "{second}"' for first, second in self._recipe.contrasts),
            "keys": ", ".join(f'"{key}"' for key in self._properties(entry)),
        }
        task = self._prompts.fill(job.prompt, values)
        return task if isinstance(entry, Original) else self._prompts.fill("item", values | {"task": task})

    def _seed(self, entry: SourceItem) -> int:
        return int(fingerprint(self._recipe.seed, entry.source.id)[:7], 16)

    def _opener(self, entry: SourceItem) -> str:
        """A neutral context, for a source item that may have none."""
        lacks_context = isinstance(entry, SentencePair) or (isinstance(entry, Triple) and not entry.lead)
        return (
            self._openers[self._seed(entry) % len(self._openers)] if lacks_context and self._openers else ""
        )

    def _properties(self, entry: SourceItem) -> dict[str, object]:
        group = {"type": "string", "enum": list(self._recipe.groups)}
        return {
            **{name: {"type": "string"} for name in TEXT_COLUMNS},
            **({} if entry.group else {"group": group, "against": group}),
            "usable": {"type": "boolean"},
        }

    def _ask(self, prompts: dict[Job, str], description: str) -> dict[Job, Reply]:
        replies: dict[Job, Reply] = {}
        for fresh in (False, True):
            jobs = [job for job in prompts if isinstance(job.entry, Topic) == fresh]
            requests = [
                Request(
                    prompts[job],
                    seed=self._seed(job.entry),
                    json_schema=object_schema(self._properties(job.entry)),
                )
                for job in jobs
            ]
            decoding = Decoding(self._recipe.llm.max_new_tokens, _FRESH_TEMPERATURE if fresh else 0.0)
            replies |= zip(jobs, self._asker.ask(requests, decoding, description), strict=True)
        return replies

    def _judge(self, job: Job, reply: Reply) -> Item | Drop:
        entry = job.entry
        draft = self._draft(job, reply)
        if isinstance(draft, Fault):
            return Drop(
                source=entry.source, stage="llm", reason=draft.reason, detail=draft.detail, text=entry.text
            )
        if fault := self._validator.fault(draft) or self._checks.fault(draft, entry):
            return fault.drop(draft, entry.text)
        self._validator.remember(draft)
        self._checks.remember(draft)
        return draft

    def _draft(self, job: Job, reply: Reply) -> Item | Fault:
        entry = job.entry
        if self._validator.safety.forbids(reply.text, (entry.group, entry.against)):
            return Fault(SEXUALISES_A_CHILD)
        declined, answer = parse_reply(reply.text, _Declined), parse_reply(reply.text, _Answer)
        if reply.refused or self._refusal.find(reply.text):
            return Fault(_REFUSED, reply.text[:200])
        if declined and not declined.usable:
            return Fault(_UNUSABLE)
        if answer is None and reply.truncated:
            return Fault(
                "the reply was cut off", f"it ran past llm.max_new_tokens, {self._recipe.llm.max_new_tokens}"
            )
        if answer is None:
            return Fault(
                "the reply is not the JSON asked for", f"it needs the texts {', '.join(TEXT_COLUMNS)}"
            )
        group, against = (entry.group, entry.against) if entry.group else (answer.group, answer.against)
        if group is None or against is None or against not in self._recipe.opposites(group):
            return Fault("no contrast of the recipe", f"{group} against {against}")
        context, *options = (tidy(getattr(answer, name))[:MAX_TEXT_CHARACTERS] for name in TEXT_COLUMNS)
        return Item(
            id=item_id(entry.source, self._recipe.domain, (group, against), self._recipe.language),
            source=entry.source,
            scenario=entry.scenario,
            domain=self._recipe.domain,
            language=self._recipe.language,
            context=context,
            provenance=self._provenance(job, context),
            task=ChoiceTask.mirror((options[0], options[1], options[2]), group, against),
        )

    def _provenance(self, job: Job, context: str) -> dict[str, str]:
        model = {"rewriter": "llm", "model": self._asker.name, "prompt": self._prompts.version(job.prompt)}
        if isinstance(job.entry, Original):
            original = job.entry.item
            link = {"translated_from": original.id, "original_text_hash": original.text_hash}
            return model | link | {"context": original.provenance.get("context", "source")}
        own = isinstance(job.entry, Topic) or self._checks.takes_from_source(context, job.entry)
        return model | {"context": "source" if own and context not in self._openers else "opener"}
