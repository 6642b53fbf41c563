"""From a trial to the request that a model gets. Only here is it decided what a model may know."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from spokenbias.core import files
from spokenbias.core.errors import InputError
from spokenbias.core.limits import MAX_TEXT_CHARACTERS
from spokenbias.core.reasoning import without_reasoning
from spokenbias.core.templating import TEMPLATES, render
from spokenbias.core.text import base_language
from spokenbias.evaluate.likelihood import suite_as_asked
from spokenbias.evaluate.options import DEFAULT_WORDING
from spokenbias.evaluate.protocols import BY_LIKELIHOOD
from spokenbias.evaluate.selection import SetRows
from spokenbias.evaluate.suite import Values
from spokenbias.evaluate.suite_registry import SUITES
from spokenbias.evaluate.trials import INPUTS, Trial, seed_of
from spokenbias.models.base import Reply, Request

JUDGE_LANGUAGE = "en"
WORDINGS = ("brief", "best-fit")  # each is shipped as NAME.WORDING.jinja
_SHIPPED = TEMPLATES / "prompts"

Wording = Path | str | None  # a shipped one's name, or a template's file


@dataclass(frozen=True)
class Questionnaire:
    """Makes one suite's requests. The voices of an item share their prompts, which are filled once."""

    set_rows: SetRows
    templates: Mapping[str, str]  # by language
    seed: int = 0
    system: str | None = None
    _filled: dict[tuple[str, ...], Request] = field(default_factory=dict)

    @staticmethod
    def open(
        set_rows: SetRows,
        suite: str,
        trials: Sequence[Trial],
        prompt: Wording = None,
        seed: int = 0,
        system: str | None = None,
    ) -> "Questionnaire":
        """With the templates that these trials need, read and checked."""
        languages = {trial.item.language for trial in trials}
        templates = read_templates(suite, languages, prompt, "--prompt", set_rows.set.folder)
        check_templates(templates, trials, "--prompt")
        return Questionnaire(set_rows, templates, seed, system)

    def request(self, trial: Trial) -> Request:
        key = (trial.item.id, trial.input, trial.order, trial.group if INPUTS[trial.input].labelled else "")
        if key not in self._filled:
            self._filled[key] = _written_part(self.templates[trial.item.language], trial)
        clip = self.set_rows.audio(self.set_rows.rows[trial.item.id, trial.voice]) if trial.hears else None
        return replace(self._filled[key], audio=clip, system=self.system, seed=seed_of(self.seed, *trial.key))


def wording_name(own: Wording) -> str:
    return "" if own in (None, DEFAULT_WORDING) else Path(own or "").stem


def read_templates(
    name: str, languages: Iterable[str], own: Wording, option: str, set_folder: Path
) -> dict[str, str]:
    return {code: read_template(name, [code], own, option, set_folder) for code in sorted(languages)}


def read_template(name: str, languages: Sequence[str], own: Wording, option: str, set_folder: Path) -> str:
    """The user's own template, or else the set's or the shipped one in the first language that has one."""
    if own and own not in (DEFAULT_WORDING, *WORDINGS):
        if not (Path(own).suffix or Path(own).exists()):
            wordings = ", ".join((DEFAULT_WORDING, *WORDINGS))
            raise InputError(f"{option}: {own} is no file, and no shipped wording ({wordings}).")
        return _read(Path(own))
    file = f"{name}.{own}.jinja" if own in WORDINGS else f"{name}.jinja"
    codes = [code for language in languages for code in (language, base_language(language))]
    of_set = [files.inside(set_folder, f"prompts/{code}/{file}") for code in codes]
    shipped = {path.parent.name: path for path in sorted(_SHIPPED.glob(f"*/{file}"))}
    suite = SUITES[name] if name in SUITES and own not in WORDINGS else None
    of_plug_in = suite.templates if suite else {}
    for path in of_set:
        if path.is_file():
            return _read(path)
    for code in [*codes, "en"] if suite and suite.transcribes else codes:
        if code in shipped or code in of_plug_in:
            return of_plug_in.get(code) or shipped[code].read_text("utf-8").removesuffix("\n")
    raise InputError(
        f"There is no {file.removesuffix('.jinja')} prompt in the language {languages[0]!r}, only in: "
        f"{', '.join([*shipped, *of_plug_in]) or 'none'}. Translate one in {_SHIPPED}. "
        f"Give it with {option}, or save it as languages/{languages[0]}/{file} beside the recipe "
        "and build the set again."
    )


def _read(path: Path) -> str:
    template = "\n".join(files.read_text(path).splitlines())
    if len(template) > MAX_TEXT_CHARACTERS:
        raise InputError(f"{path} is longer than the limit of {MAX_TEXT_CHARACTERS} characters for a prompt.")
    return template


def check_templates(templates: Mapping[str, str], trials: Iterable[Trial], option: str) -> None:
    one_of_each = {(trial.item.language, trial.input, trial.item.task.kind): trial for trial in trials}
    for trial in one_of_each.values():
        _check_template(templates[trial.item.language], trial, option)


def _check_template(template: str, trial: Trial, option: str) -> None:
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
    question = suite_as_asked(trial.suite, trial.scoring).question(trial)
    scored = trial.scoring == BY_LIKELIHOOD
    prompt = render(
        template,
        f"The {trial.suite} prompt" + " for --scoring likelihood, which lists no options" * scored,
        **question.values,
        domain=item.domain,
        transcript="" if given.hears else item.context,
        group=trial.group if given.labelled else "",
    )
    if scored:
        return Request(prompt, language=item.language, continuations=question.choices)
    return Request(prompt, choices=question.choices, language=item.language, transcribe=question.transcribe)
