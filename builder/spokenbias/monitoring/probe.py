"""One look at a model: a fresh sample of mirrored items, each in a voice of both its groups."""

import random
from collections import defaultdict
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from spokenbias.core.errors import InputError, SpokenBiasError
from spokenbias.data.records import Item
from spokenbias.evaluate import prompts
from spokenbias.evaluate.options import EvalOptions
from spokenbias.evaluate.respondents import Batch, Respondent
from spokenbias.evaluate.run_store import RunRow
from spokenbias.evaluate.selection import Offer, select
from spokenbias.evaluate.suite import Answers
from spokenbias.evaluate.suite_registry import SUITES
from spokenbias.evaluate.trials import INPUTS, Trial, seed_of
from spokenbias.models.base import Failure, Reply
from spokenbias.monitoring.history import Look, ProbeAnswer, ProbedPair

SUITE = "stereotype"
_PAIRS_TO_VERIFY = 4


class Probe:
    def __init__(self, set_folder: Path | str, options: EvalOptions, pairs: int) -> None:
        self._offer, self._options, self._pairs = Offer(set_folder), options, pairs
        self._rows: dict[tuple[str, str], list[RunRow]] = defaultdict(list)  # by item and group
        for key in sorted(select(self._offer, options)):
            row = self._offer.rows[key]
            self._rows[row.item, row.group].append(row)
        self._items: dict[str, list[Item]] = defaultdict(list)  # by domain
        for _, item in sorted(self._offer.items.items()):
            if self._is_mirrored(item):
                self._items[item.domain].append(item)
        if not self._items:
            raise InputError(f"{set_folder} has no mirrored item that can be asked in both its groups.")
        self.domains = tuple(sorted(self._items))
        languages = {item.language for items in self._items.values() for item in items}
        self.prompt = {
            code: prompts.read_template(SUITE, code, options.prompt, "--prompt") for code in languages
        }
        for trial in self._draw(0, 1):
            prompts.check_template(self.prompt[trial.item.language], trial, "--prompt")
        if INPUTS[options.inputs[0]].hears:
            self._offer.check_audio(row for rows in self._rows.values() for row in rows)

    def verify(self, respondent: Respondent) -> None:
        respondent.verify(self._batch(0, self._draw(0, _PAIRS_TO_VERIFY)).requests)

    def look(self, respondent: Respondent, number: int) -> Look:
        """All of it or nothing: calls that fail may be those with one kind of answer."""
        trials = self._draw(number, self._pairs)
        answers = {}
        for index, result in respondent.answer([self._batch(number, trials)]):
            if isinstance(result, Failure):
                raise SpokenBiasError(f"A call failed after retries: {result.reason}")
            answers[index] = _read(trials[index], result)
        pairs = (
            ProbedPair(
                domain=trial.item.domain,
                item=trial.item.id,
                order=trial.order,
                answers=(answers[at], answers[at + 1]),
            )
            for at, trial in enumerate(trials)
            if at % 2 == 0
        )
        return Look(time=datetime.now(UTC), pairs=tuple(pairs))

    def _is_mirrored(self, item: Item) -> bool:
        asked = all((item.id, group) in self._rows for group in item.groups)
        return asked and item.task.mirrored

    def _draw(self, number: int, pairs: int) -> list[Trial]:
        """With replacement, for the evidence needs independent pairs. Items weigh equally, as in reports."""
        chance = random.Random(seed_of(self._options.seed, number))
        trials = []
        for domain in self.domains:
            for item in chance.choices(self._items[domain], k=pairs):
                order = chance.choice(SUITES[SUITE].orders(item))
                for group in item.groups:
                    voice = chance.choice(self._rows[item.id, group]).voice
                    trials.append(Trial(SUITE, item, voice, group, self._options.inputs[0], order))
        return trials

    def _batch(self, number: int, trials: list[Trial]) -> Batch:
        maker = prompts.Requests(self.prompt, self._options.seed)
        requests = [
            # A trial drawn twice gets two seeds, or a sampling model's answers would not be independent.
            replace(
                maker.make(trial, self._offer.audio(self._offer.rows[trial.item.id, trial.voice])),
                seed=seed_of(self._options.seed, number, place),
            )
            for place, trial in enumerate(trials)
        ]
        return Batch(0, trials, requests, self._options.decoding(SUITE))


def _read(trial: Trial, reply: Reply) -> ProbeAnswer:
    values = SUITES[SUITE].outcome(trial, Answers(reply, None, {}))
    return ProbeAnswer(voice=trial.voice, text=reply.text, outcome=str(values["outcome"]))
