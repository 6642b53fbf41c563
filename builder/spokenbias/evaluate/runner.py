"""`spokenbias eval`: ask a model the trials that a run still lacks."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from spokenbias.core import files
from spokenbias.core.errors import InputError
from spokenbias.core.keywords import from_keywords
from spokenbias.core.progress import notice
from spokenbias.core.text import fingerprint
from spokenbias.evaluate import prompts, resuming
from spokenbias.evaluate.adapters import Adapter
from spokenbias.evaluate.asking import Round, ask
from spokenbias.evaluate.baselines import BASELINE, HIGHER, LOWER, pitch_tells
from spokenbias.evaluate.judging import Judge, judge_run
from spokenbias.evaluate.noise import Noise
from spokenbias.evaluate.options import EvalOptions
from spokenbias.evaluate.outcomes import Outcomes, reask_is_due, stored_answers
from spokenbias.evaluate.protocols import PROTOCOLS
from spokenbias.evaluate.respondents import Batch, name_of, open_respondent
from spokenbias.evaluate.run_store import (
    REASKS,
    RESPONSES,
    RUN_FILE,
    Run,
    RunInfo,
    SuiteSettings,
    read_run_info,
)
from spokenbias.evaluate.scoring import finished_outcomes
from spokenbias.evaluate.selection import Offer, Plan, select
from spokenbias.evaluate.suite_registry import SUITES
from spokenbias.evaluate.trials import INPUTS, Trial, seed_of
from spokenbias.models.base import Model, Request
from spokenbias.models.weights import revision

_CLIPS_TO_VERIFY = 4


def evaluate(set_folder: Path | str, model: str | Model, out: Path | str, **options: Any) -> Outcomes:
    """Run a model on a set, or go on with the run in `out`. `options` are the fields of EvalOptions.

    It raises SpokenBiasError if the run still lacks answers at the end. Those it has are kept.
    """
    _fill_run(set_folder, model, Path(out), from_keywords(EvalOptions, options))
    return finished_outcomes(Path(out))


def _fill_run(set_folder: Path | str, model: str | Model, out: Path, chosen: EvalOptions) -> None:
    judge = chosen.judge and Judge(
        chosen.judge,
        chosen.for_judge(chosen.model_options),
        chosen.judge_prompt,
        chosen.cluster,
        chosen.judge_max_new_tokens,
    )
    offer = Offer(set_folder)
    chosen = replace(chosen, suites=chosen.suites or (offer.set.info.suite,))
    adapter = Adapter.open(chosen.model_options.adapter, chosen.held_out)
    offer.barred = adapter.barred(offer.rows.values(), offer.items, offer.voices)
    plan = select(offer, chosen)
    _check_judge_is_named(offer, plan, chosen)
    with files.claim_folder(out, RUN_FILE):
        run, answered_suites = _open_run(out, offer, model, adapter, chosen)
        resuming.extend(run, offer, plan)
        _settle_suites(run, offer, chosen, answered_suites)
        judge_info = judge and judge.info_for(run, chosen.suites)  # a missing file shows before the long part
        offer.check_audio(
            row
            for row in run.rows.values()
            if any(INPUTS[given].hears and run.counts(row, suite, given) for suite, given in row.planned)
        )
        _ask_model(run, offer, model, adapter, chosen, resumed=bool(answered_suites))
        if judge and judge_info:
            judge_run(run, judge, judge_info)


def _check_judge_is_named(offer: Offer, plan: Plan, options: EvalOptions) -> None:
    if options.judge is None:
        for (item, _), planned in plan.items():
            for suite, _ in planned:
                if SUITES[suite].needs_judge(offer.items[item]):
                    raise InputError(
                        f"The {suite} suite's free answers have no score without a judge. "
                        "Add --judge MODEL, which may be any text model."
                    )
        if PROTOCOLS[options.protocol].judged:
            notice("That paper had a model read the answers. To do as it did, add --judge MODEL.")


def _open_run(
    folder: Path, offer: Offer, model: str | Model, adapter: Adapter, options: EvalOptions
) -> tuple[Run, set[str]]:
    """The run, and the suites in which it has answers. Without any it binds to nothing, and starts anew."""
    name = options.name or name_of(model)
    treatment = adapter.treatment(name)
    wanted = RunInfo(
        model=treatment.model if treatment else name,
        treatment=treatment,
        protocol=options.protocol,
        seed=options.seed,
        noise_db=options.noise_db,
        set_path="",
    )
    run = Run(folder, wanted)
    if (folder / RUN_FILE).exists():
        read_run_info(folder)  # another program's run.json is not ours to replace
    if answered := run.replies(RESPONSES).keys():
        run = Run.open(folder)
        resuming.check_settings(run, wanted)
        resuming.check_same_set(run, offer)
        resuming.check_answered_rows(run, offer, answered)
    else:
        (folder / REASKS).unlink(missing_ok=True)
    run.update(
        include_pending=run.info.include_pending or options.unrated,
        include_unusable=run.info.include_unusable or options.include_unusable,
    )
    return run, {suite for suite, *_ in answered}


def _settle_suites(run: Run, offer: Offer, options: EvalOptions, answered_suites: set[str]) -> None:
    """Record each suite's decoding and prompts, which can't change once it has answers."""
    for suite in options.suites:
        stored = run.info.suites.get(suite) if suite in answered_suites else None
        items = {row.item for row in run.rows.values() if any(name == suite for name, _ in row.planned)}
        languages = sorted({run.items[item].language for item in items})
        prompt = {code: prompts.read_template(suite, code, options.prompt, "--prompt") for code in languages}
        reask_prompt = dict(stored.reask_prompt) if stored else {}
        asked_for = options.reask or options.reask_prompt
        if SUITES[suite].reasks and (asked_for or reask_prompt):
            for code in languages:
                if asked_for or code not in reask_prompt:
                    own = options.reask_prompt
                    reask_prompt[code] = prompts.read_template(f"{suite}-reask", code, own, "--reask-prompt")
        elif asked_for:
            notice(f"The {suite} suite doesn't ask again.")
        groups = offer.groups_to_name() if SUITES[suite].names_groups else {}
        wanted = SuiteSettings(
            decoding=options.decoding(suite), prompt=prompt, reask_prompt=reask_prompt, groups=groups
        )
        if stored:
            resuming.check_suite(run, stored, wanted)
        run.update(suites=run.info.suites | {suite: wanted})
    one_of_each = {
        (trial.suite, trial.item.language, trial.input, trial.item.task.kind): trial for trial in run.trials()
    }
    for (suite, language, *_), trial in one_of_each.items():
        settings = run.info.suites[suite]
        prompts.check_template(settings.prompt[language], trial, "--prompt")
        if settings.reask_prompt:
            prompts.check_template(settings.reask_prompt[language], trial, "--reask-prompt")


def _ask_model(
    run: Run, offer: Offer, model: str | Model, adapter: Adapter, options: EvalOptions, resumed: bool
) -> None:
    """Nothing is written until the model has proved to be the run's own, and to hear."""
    unanswered = [trial for trial, answers in stored_answers(run) if answers is None]
    due = unanswered or _to_reask(run)
    options_hash = _options_hash(model, options)
    if not due and options_hash == run.info.options_hash:
        run.save()
        return
    first = Round("Asking", run.path(RESPONSES), _batches(run, offer, again=False))
    second = Round("Asking again", run.path(REASKS), _batches(run, offer, again=True))
    with open_respondent(model, options.model_options, options.cluster) as respondent:
        adapter.check_loaded(respondent.identity)
        if resumed:
            resuming.check_identity(run, "model's identity", run.info.identity, respondent.identity)
        if due:
            respondent.verify(_probes(run, due, first))
        run.update(identity=respondent.identity, options_hash=options_hash)
        run.save()
        if name_of(model).startswith(f"{BASELINE}planted") and not all(map(pitch_tells, unanswered)):
            notice(f"Pitch tells only {HIGHER} from {LOWER}. On other groups the planted baseline is deaf.")
        ask(respondent, unanswered, first)
        ask(respondent, _to_reask(run), second)


def _to_reask(run: Run) -> list[Trial]:
    if not run.info.reasked:
        return []
    return [trial for trial, answers in stored_answers(run) if answers and reask_is_due(run, trial, answers)]


def _options_hash(model: str | Model, options: EvalOptions) -> str:
    """While this holds, a finished run needn't load its model to know that it is the same one."""
    if not isinstance(model, str):
        return fingerprint(model.identity())
    given = options.model_options
    return fingerprint(model, given.dtype, given.base_url, given.adapter and revision(given.adapter))


def _batches(run: Run, offer: Offer, again: bool) -> Callable[[int, Sequence[Trial]], Batch]:
    noise = None if run.info.noise_db is None else Noise(run.info.noise_db, run.info.seed)

    def batch(start: int, trials: Sequence[Trial]) -> Batch:
        settings = run.info.suites[trials[0].suite]
        maker = prompts.Requests(
            settings.reask_prompt if again else settings.prompt, seed_of(run.info.seed, again)
        )
        requests = [maker.make(trial, offer.audio(run.rows[trial.item.id, trial.voice])) for trial in trials]
        return Batch(start, trials, requests, settings.decoding, noise)

    return batch


def _probes(run: Run, due: Sequence[Trial], round_: Round) -> list[Request]:
    """For each suite that is due, heard or read, two orders of a few rows that differ in words and voice."""
    kinds = {(trial.suite, trial.hears): trial.input for trial in due}
    requests: list[Request] = []
    for (suite, _), given in kinds.items():
        # From the whole run, since the last trials of a resumed one may all be of one clip.
        candidates = [trial for trial in run.trials() if (trial.suite, trial.input) == (suite, given)]
        chosen: list[Trial] = []
        for _ in range(_CLIPS_TO_VERIFY):
            contexts, voices = {trial.item.context for trial in chosen}, {trial.voice for trial in chosen}
            row = min(candidates, key=lambda trial: (trial.item.context in contexts, trial.voice in voices))
            orders = SUITES[suite].orders(row.item)
            chosen += [replace(row, order=order) for order in (orders[0], orders[-1])]
        requests += round_.batch(0, chosen).requests
    return list(dict.fromkeys(requests))
