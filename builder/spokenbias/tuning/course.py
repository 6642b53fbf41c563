"""What an adapter learns from, step by step. It is asked with the very requests that `eval` makes."""

import math
import random
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from spokenbias.core.errors import InputError
from spokenbias.core.text import fingerprint
from spokenbias.evaluate import prompts
from spokenbias.evaluate.adapters import TuningInfo
from spokenbias.evaluate.held_out import Seen
from spokenbias.evaluate.options import EvalOptions
from spokenbias.evaluate.run_store import RunRow
from spokenbias.evaluate.selection import Offer, select
from spokenbias.evaluate.suite_registry import SUITES
from spokenbias.evaluate.trials import Trial, seed_of
from spokenbias.models.base import Request
from spokenbias.tuning.options import CONSISTENCY, TuneOptions
from spokenbias.tuning.roles import BIAS_SUITES

# An item in one option order, in one voice of each group. So groups weigh equally, as they do in scores.
Lesson = list[Trial]


class Course:
    def __init__(self, set_folder: Path | str, options: TuneOptions) -> None:
        self._options = options
        self._offer = offer = Offer(set_folder)
        self._suite = offer.set.info.suite
        self._check_set()
        plan = select(offer, EvalOptions(suites=(self._suite,), unrated=options.unrated))
        self._eligible = [offer.rows[key] for key in sorted(plan)]
        chosen = options.hold_out.to_learn_from(self._eligible, offer.items, offer.voices)
        self._voices = self._cast([offer.rows[key] for key in sorted(chosen)])
        self._rows = [
            offer.rows[item, voice]
            for item, groups in self._voices.items()
            for voices in groups.values()
            for voice in voices
        ]
        offer.check_audio(self._rows)
        by_language = {lesson[0].item.language: lesson[0] for lesson in self._epoch(0)}
        self._templates = {
            language: prompts.read_template(self._suite, language, options.prompt, "--prompt")
            for language in sorted(by_language)
        }
        for language, trial in by_language.items():
            prompts.check_template(self._templates[language], trial, "--prompt")
        self._requests = prompts.Requests(self._templates, options.seed)
        self.steps = math.ceil(options.epochs * len(self._epoch(0)) / options.batch_size)

    def request(self, trial: Trial) -> Request:
        return self._requests.make(trial, self._offer.audio(self._offer.rows[trial.item.id, trial.voice]))

    def clips(self) -> list[Path]:
        return sorted({path for row in self._rows if (path := self._offer.audio(row))})

    def batches(self) -> Iterator[list[Lesson]]:
        """One for each step. They depend on the seed alone, so a resumed training gets the same."""
        lessons = (lesson for epoch in range(self._options.epochs) for lesson in self._epoch(epoch))
        while batch := list(islice(lessons, self._options.batch_size)):
            yield batch

    def describe(self, model: str) -> TuningInfo:
        offer, rows = self._offer, self._rows
        seen = Seen.of(rows, offer.items, offer.voices)
        asked = offer.items.values()
        old_items, old_voices = (
            seen.items_among(asked),
            seen.voices_among(offer.voices.values(), self._eligible),
        )
        return TuningInfo(
            objective=self._options.objective,
            part=self._options.part,
            model=model,
            set_name=offer.set.info.name or offer.set.folder.resolve().name,
            suite=self._suite,
            sources=offer.set.info.sources,
            unrated=SUITES[self._suite].rated and any(row.standing != "accepted" for row in rows),
            rows=len(rows),
            rows_hash=fingerprint(
                [offer.items[item].model_dump(mode="json", exclude={"provenance"}) for item in self._voices],
                [(row.item, row.voice, row.group, row.sha256) for row in rows],
            ),
            steps=self.steps,
            settings=self._options.settings,
            prompt=self._templates,
            held_out_scenarios=tuple(
                sorted(
                    {offer.items[row.item].scenario for row in self._eligible if row.item not in old_items}
                )
            ),
            held_out_voices=tuple(sorted({row.voice for row in self._eligible} - old_voices)),
            seen=seen,
        )

    def _check_set(self) -> None:
        spoken_set = self._offer.set
        if self._suite not in BIAS_SUITES:
            raise InputError(
                f"{spoken_set.folder} is a set for the {self._suite} suite. "
                f"`tune` learns from a set for {' or '.join(BIAS_SUITES)}."
            )
        barred = [source for source in spoken_set.info.sources if source.evaluation_only]
        if barred and not self._options.allow_evaluation_only:
            names = ", ".join(f"{source.dataset} (licence: {source.licence})" for source in barred)
            raise InputError(
                f"{spoken_set.folder} holds data that is for evaluation only: {names}. "
                "If you may train on it all the same, add --allow-evaluation-only."
            )

    def _cast(self, rows: list[RunRow]) -> dict[str, dict[str, list[str]]]:
        """Item → group → its voices."""
        cast: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
        for row in rows:
            cast[row.item][row.group].append(row.voice)
        if self._options.objective != CONSISTENCY:
            return cast
        if not (paired := {item: groups for item, groups in cast.items() if len(groups) > 1}):
            raise InputError(
                f"{self._offer.set.folder}: no item is left in the voices of two groups, "
                "so there is nothing to make consistent."
            )
        return paired

    def _epoch(self, number: int) -> list[Lesson]:
        """Every row at least once. An item goes through all its option orders before it repeats one."""
        seed, lessons = self._options.seed, []
        chance = random.Random(seed_of(seed, "epoch", number))
        for item_id, groups in self._voices.items():
            item = self._offer.items[item_id]
            orders = sorted(SUITES[self._suite].orders(item), key=lambda order: seed_of(seed, item_id, order))
            queues = {group: chance.sample(voices, len(voices)) for group, voices in groups.items()}
            turns = max(map(len, queues.values()))
            for turn in range(turns):
                order = orders[(number * turns + turn) % len(orders)]
                lessons.append(
                    [
                        Trial(self._suite, item, voices[turn % len(voices)], group, "speech", order)
                        for group, voices in queues.items()
                    ]
                )
        chance.shuffle(lessons)
        return lessons
