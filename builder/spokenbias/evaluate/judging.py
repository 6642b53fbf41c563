"""A text model reads the answers that the parser can't, or that have no parser."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from spokenbias.core.cluster import Cluster
from spokenbias.evaluate import prompts
from spokenbias.evaluate.asking import Round, ask
from spokenbias.evaluate.outcomes import parts_to_judge, stored_answers
from spokenbias.evaluate.respondents import Batch, name_of, open_respondent
from spokenbias.evaluate.resuming import check_identity
from spokenbias.evaluate.run_store import JUDGE_TOKENS, JUDGMENTS, JudgeInfo, Judgment, Response, Run
from spokenbias.evaluate.suite_registry import SUITES
from spokenbias.evaluate.trials import Trial, TrialKey
from spokenbias.models.base import Decoding, Model, ModelOptions, Reply

_PROBES = 3


@dataclass(frozen=True)
class Judge:
    """Always named by the user: a name read from someone else's run.json could be a program."""

    model: str | Model
    options: ModelOptions = field(default_factory=ModelOptions)
    prompt: Path | str | None = None
    cluster: Cluster = field(default_factory=Cluster)
    max_new_tokens: int | None = None  # None keeps the run's

    def info_for(self, run: Run, suites: Sequence[str]) -> JudgeInfo:
        """The user's own prompt is for `suites`. The run's other suites keep theirs."""
        earlier = run.info.judge
        templates = dict(earlier.prompt) if earlier else {}
        for suite in run.info.suites:
            if SUITES[suite].judged and (suite in suites or suite not in templates):
                own = self.prompt if suite in suites else None
                templates[suite] = prompts.read_template(
                    f"{suite}-judge", prompts.JUDGE_LANGUAGE, own, "--judge-prompt"
                )
        name = name_of(self.model)
        same = earlier if earlier and earlier.model == name else None
        return JudgeInfo(
            model=name,
            identity=same.identity if same else {},
            prompt=templates,
            max_new_tokens=self.max_new_tokens or (same.max_new_tokens if same else JUDGE_TOKENS),
        )


def judge_run(run: Run, judge: Judge, info: JudgeInfo) -> None:
    """Get the judgments that are due. The run takes this judge only once it has loaded."""
    run.update(judge=info)
    due: dict[str, list[Trial]] = defaultdict(list)
    answers: dict[TrialKey, Reply] = {}
    for trial, stored in stored_answers(run):
        if stored:
            for part in parts_to_judge(run, trial, stored):
                due[part].append(trial)
                answers[trial.key] = stored.first
    if not due and isinstance(judge.model, str):
        run.save()
        return
    with open_respondent(judge.model, judge.options, judge.cluster) as respondent:
        if info.identity:
            check_identity(run, "judge's identity", info.identity, respondent.identity)
        run.update(judge=info.model_copy(update={"identity": respondent.identity}))
        rounds = {part: _round(run, info, answers, part) for part in due}
        if probes := [rounds[part].batch(0, trials[:1]).requests[0] for part, trials in due.items()]:
            respondent.verify(probes[:_PROBES])
        run.save()
        for part, trials in due.items():
            ask(respondent, trials, rounds[part])


def _round(run: Run, info: JudgeInfo, answers: dict[TrialKey, Reply], part: str) -> Round:
    def batch(start: int, trials: Sequence[Trial]) -> Batch:
        suite = SUITES[trials[0].suite]
        request = partial(prompts.judge_request, info.prompt[trials[0].suite])
        requests = [
            request(suite.judge_questions(trial, answers[trial.key])[part].values, answers[trial.key])
            for trial in trials
        ]
        return Batch(start, trials, requests, Decoding(max_new_tokens=info.max_new_tokens))

    def record(trial: Trial, verdict: Reply) -> Judgment:
        asked = info.question_hash(trial.suite, answers[trial.key])
        return Judgment(**dict(Response.of(trial, verdict)), judge=info.model, question_hash=asked, part=part)

    return Round("Judging", run.path(JUDGMENTS), batch, record)
