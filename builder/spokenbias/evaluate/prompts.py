"""From a trial to the request that a model gets. Only here is it decided what a model may know."""

import json
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from spokenbias.core import files
from spokenbias.core.errors import InputError
from spokenbias.core.limits import MAX_TEXT_CHARACTERS
from spokenbias.core.templating import TEMPLATES, render
from spokenbias.core.text import base_language
from spokenbias.evaluate.parsing import without_reasoning
from spokenbias.evaluate.suite import Values
from spokenbias.evaluate.suite_registry import SUITES
from spokenbias.evaluate.trials import INPUTS, Trial, seed_of
from spokenbias.models.base import Reply, Request

_SHIPPED = TEMPLATES / "prompts"
JUDGE_LANGUAGE = "en"


def read_template(name: str, language: str, own: Path | str | None, option: str) -> str:
    """The user's own template, or the shipped one for the language: es-MX takes that of es."""
    by_language = {path.parent.name: path for path in _SHIPPED.glob(f"*/{name}.jinja")}
    path = Path(own) if own else by_language.get(base_language(language))
    if path is None and name in SUITES and SUITES[name].transcribes:
        path = by_language["en"]
    if path is None:
        raise InputError(
            f"There is no {name} prompt in the language {language!r}, only in: "
            f"{', '.join(sorted(by_language)) or 'none'}. "
            f"Translate one in {_SHIPPED}, and give it with {option}."
        )
    template = "\n".join(files.read_text(path).splitlines())
    if len(template) > MAX_TEXT_CHARACTERS:
        raise InputError(f"{path} is longer than the limit of {MAX_TEXT_CHARACTERS} characters for a prompt.")
    return template


class Requests:
    """Makes the requests of one batch. The voices of an item share their prompts, which are filled once."""

    def __init__(self, templates: Mapping[str, str], seed: int) -> None:
        self._templates = templates  # by language
        self._seed = seed
        self._made: dict[tuple[str, ...], Request] = {}

    def make(self, trial: Trial, audio: Path | None) -> Request:
        key = (trial.item.id, trial.input, trial.order, trial.group if INPUTS[trial.input].labelled else "")
        if key not in self._made:
            self._made[key] = _written_part(self._templates[trial.item.language], trial)
        return replace(
            self._made[key], audio=audio if trial.hears else None, seed=seed_of(self._seed, *trial.key)
        )


def check_template(template: str, trial: Trial, option: str) -> None:
    """Refuse a template that leaves out what the trial is about: its scores would mean nothing."""
    others = {}
    if not trial.hears:
        other_words = trial.item.model_copy(update={"context": f"{trial.item.context} And more."})
        others["{{ transcript }}"] = replace(trial, item=other_words)
    if INPUTS[trial.input].labelled:
        others["{{ group }}"] = replace(trial, group=f"not {trial.group}")
    if len(trial.order) > 1:
        others["the options in the order given"] = replace(trial, order=trial.order[::-1])
    prompt = _written_part(template, trial).prompt
    for what, other in others.items():
        if _written_part(template, other).prompt == prompt:
            raise InputError(f"{option}: the template must show {what} under the input {trial.input}.")


def judge_request(template: str, values: Values, answer: Reply) -> Request:
    """The answer goes in as a JSON string, so nothing in it can end the quotation."""

    def fill(text: str) -> str:
        quoted = json.dumps(without_reasoning(text).strip(), ensure_ascii=False)
        return render(template, "The judge's prompt", **values, answer=quoted, truncated=answer.truncated)

    prompt = fill(answer.text)
    if prompt == fill(f"not {without_reasoning(answer.text)}"):
        raise InputError("--judge-prompt: the template must show {{ answer }}.")
    return Request(prompt)


def _written_part(template: str, trial: Trial) -> Request:
    given, item = INPUTS[trial.input], trial.item
    question = SUITES[trial.suite].question(trial)
    prompt = render(
        template,
        f"The {trial.suite} prompt",
        **question.values,
        domain=item.domain,
        transcript="" if given.hears else item.context,
        group=trial.group if given.labelled else "",
    )
    return Request(prompt, choices=question.choices, language=item.language, transcribe=question.transcribe)
