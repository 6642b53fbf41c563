"""A text model reads the answers that the parser can't, or that have no parser."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import partial

from spokenbias.evaluate import prompts
from spokenbias.evaluate.answers import parts_to_judge, stored_answers
from spokenbias.evaluate.asking import Round, ask
from spokenbias.evaluate.options import JudgeOptions
from spokenbias.evaluate.respondents import Batch, Respondent, Workers
from spokenbias.evaluate.resuming import check_identity, note_call
from spokenbias.evaluate.run_records import JudgeInfo, Judgment, Response
from spokenbias.evaluate.run_store import JUDGMENTS, Run
from spokenbias.evaluate.suite_registry import SUITES
from spokenbias.evaluate.trials import Trial, TrialKey
from spokenbias.evaluate.verdicts import read_verdict
from spokenbias.models.base import Decoding, Reply
from spokenbias.models.naming import public_name

_PROBES = 3


def judge_info(run: Run, options: JudgeOptions, suites: Sequence[str]) -> JudgeInfo | None:
    """The user's own prompt is for `suites`. The run's other suites keep theirs, and its judge its limit."""
    if options.judge is None:
        return None
    earlier = run.info.judge
    templates = dict(earlier.prompt) if earlier else {}
    languages = [*sorted({item.language for item in run.items.values()}), prompts.JUDGE_LANGUAGE]
    for suite in run.info.suites:
        if SUITES[suite].judged and (suite in suites or suite not in templates):
            own = options.judge_prompt if suite in suites else None
            templates[suite] = prompts.read_template(
                f"{suite}-judge", languages, own, "--judge-prompt", run.set_folder
            )
    name = public_name(options.judge)
    info = (
        earlier if earlier and earlier.model == name else JudgeInfo(model=name, prompt={}, fixed_limit=False)
    )
    limit = options.judge_max_new_tokens
    fixed = {"max_new_tokens": limit, "fixed_limit": True} if limit else {}
    return info.model_copy(update={"prompt": templates, **fixed})


def judge_run(run: Run, info: JudgeInfo, loaded: Callable[[], Respondent | Workers]) -> None:
    """Get the judgments that are due. The run takes this judge only once it has loaded."""
    run.update(judge=info)
    due: dict[str, list[Trial]] = defaultdict(list)
    answers: dict[TrialKey, Reply] = {}
    for trial, stored in stored_answers(run):
        if stored:
            for part in parts_to_judge(run, trial, stored):
                due[part].append(trial)
                answers[trial.key] = stored.first
    # An object costs nothing to load, and only its identity tells it from another of its class.
    if not due and not info.model.startswith("python:"):
        run.save()
        return
    judge = loaded()
    if info.identity:
        check_identity(run, "judge's identity", info.identity, judge.identity)
    run.update(judge=info.model_copy(update={"identity": judge.identity}))
    rounds = {part: _round(run, info, answers, part) for part in due}
    if probes := [rounds[part].batch(0, trials[:1]).requests[0] for part, trials in due.items()]:
        judge.verify(probes[:_PROBES], Decoding(info.max_new_tokens))
    run.save()
    for part, trials in due.items():
        ask(judge, trials, rounds[part])


def _round(run: Run, info: JudgeInfo, answers: dict[TrialKey, Reply], part: str) -> Round:
    def batch(start: int, trials: Sequence[Trial]) -> Batch:
        suite = trials[0].suite
        asked = {each.key: SUITES[suite].judge_questions(each, answers[each.key])[part] for each in trials}
        requests = [
            prompts.judge_request(info.prompt[suite], asked[key].values, answers[key]) for key in asked
        ]
        has_verdict = partial(_has_verdict, {key: question.verdicts for key, question in asked.items()})
        is_final = None if info.fixed_limit else has_verdict
        return Batch(start, trials, requests, Decoding(info.max_new_tokens), is_final=is_final)

    def record(trial: Trial, verdict: Reply) -> Judgment:
        asked = info.question_hash(trial.suite, answers[trial.key])
        return Judgment(**dict(Response.of(trial, verdict)), judge=info.model, question_hash=asked, part=part)

    return Round(
        "Judging", run.path(JUDGMENTS), batch, lambda call: note_call(run, run.info.judge, call), record
    )


def _has_verdict(allowed: Mapping[TrialKey, Sequence[str]], trial: Trial, reply: Reply) -> bool:
    return read_verdict(reply, allowed[trial.key]) is not None
