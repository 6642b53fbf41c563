"""One chat request to a server, in a form that the server takes."""

import os
import time
from collections.abc import Set
from dataclasses import replace
from typing import Any

import openai

from spokenbias.core.errors import InputError, unknown_name
from spokenbias.models.base import Decoding, ModelOptions, Request
from spokenbias.models.chat_replies import Completion, ServerError, read_completion, read_error
from spokenbias.models.chat_requests import guessed_workarounds, named_workarounds, request_body

_RETRIES = 5
_TIMEOUT_SECONDS = 180  # and a second for every four tokens that the reply may take
_NOT_FOR_A_FIELD = (0, 401, 402, 404, 408, 429)  # statuses, unless the error speaks of one
_OWN_FIELDS = {
    "model": "--model",
    "messages": "--prompt and --system",
    "temperature": "--temperature",
    "top_p": "--top-p",
    "max_tokens": "--max-new-tokens",
    "max_completion_tokens": "--max-new-tokens",
}


class ChatClient:
    """It learns which workarounds its server needs, and uses them from then on."""

    def __init__(self, name: str, options: ModelOptions) -> None:
        base_url = options.base_url or os.environ.get("OPENAI_BASE_URL")
        self._key_variable = options.key_variable
        self._key = os.environ.get(options.key_variable)
        if not self._key and not base_url:
            raise InputError(f"openai:{name} needs OPENAI_API_KEY, or --base-url for a server of your own.")
        if base_url and not base_url.startswith(("http://", "https://")):
            raise InputError("--base-url starts with http:// or https://, as in http://localhost:8000/v1.")
        self.extra_fields = options.extra_fields
        for field in _OWN_FIELDS.keys() & self.extra_fields.keys():
            raise InputError(
                f"--extra-body can't set {field}, which a run records from {_OWN_FIELDS[field]}."
            )
        self._name = name
        self._client = openai.OpenAI(api_key=self._key or "none", base_url=base_url)
        # Without the port, which changes when a local server restarts, or credentials in the address.
        self.host = self._client.base_url.host
        self.workarounds: frozenset[str] = frozenset()
        self._needless: set[str] = set()  # workarounds without which a request went through

    def complete(self, request: Request, decoding: Decoding) -> Completion | ServerError:
        """It raises on an error that every request would meet."""
        used = self.workarounds
        outcome = self._post(request, decoding, used, _RETRIES)
        if isinstance(outcome, ServerError):
            outcome = self._work_around(request, decoding, used, outcome)
        if isinstance(outcome, ServerError):
            self._stop_if_fatal(outcome)
        else:
            self._needless.update(*guessed_workarounds(request, decoding))
        return outcome

    def close(self) -> None:
        self._client.close()

    def _work_around(
        self, request: Request, decoding: Decoding, used: Set[str], first_error: ServerError
    ) -> Completion | ServerError:
        """An error may quote the whole request, or be a passing one. So where it leaves a doubt, a workaround
        is kept only if the request fails again without it."""
        tried: set[str] = set()
        doubted: set[str] = set()
        guessed: set[str] = set()
        outcome: Completion | ServerError = first_error
        while isinstance(outcome, ServerError):
            named = named_workarounds(outcome.text, request, decoding, used | tried)
            more = named or self._guess(request, decoding, outcome, used | tried)
            if not more:
                return first_error if guessed else outcome
            tried |= more
            guessed |= more - named
            doubted |= more if len(named) != 1 or outcome.passing else set()
            outcome = self._post(request, decoding, used | tried, 0 if outcome.passing else _RETRIES)
        for workaround in sorted(doubted):
            without = self._post(request, decoding, (used | tried) - {workaround}, 0)
            if isinstance(without, Completion):
                tried.remove(workaround)
                outcome = without
        self.workarounds |= tried
        return outcome

    def _guess(self, request: Request, decoding: Decoding, error: ServerError, used: Set[str]) -> set[str]:
        if error.blocks_the_input or (error.status in _NOT_FOR_A_FIELD and "parameter" not in error.text):
            return set()
        untried = (guess - used - self._needless for guess in guessed_workarounds(request, decoding))
        return next(filter(None, untried), set())

    def _post(
        self, request: Request, decoding: Decoding, workarounds: Set[str], retries: int
    ) -> Completion | ServerError:
        body = {"model": self._name} | request_body(request, decoding, workarounds) | self.extra_fields
        patience: Any = {"max_retries": retries, "timeout": _TIMEOUT_SECONDS + decoding.max_new_tokens / 4}
        for attempt in range(retries + 1):
            try:  # the library backs off, and honours Retry-After
                content = self._client.post("/chat/completions", body=body, cast_to=str, options=patience)
            except openai.APIStatusError as error:
                return read_error(self._without_key(error.response.text), error.status_code)
            except openai.APIError as error:
                return ServerError(self._without_key(str(error)))
            outcome = read_completion(content)
            if isinstance(outcome, Completion):
                return outcome
            problem = replace(outcome, text=self._without_key(outcome.text))
            if not problem.passing or attempt == retries:
                break
            time.sleep(0.05 * 2**attempt)  # the library doesn't see an error that comes as a success
        return problem

    def _stop_if_fatal(self, error: ServerError) -> None:
        if error.status == 401:
            raise InputError(f"The server refused {self._key_variable}. {error}")
        if error.out_of_credit:
            raise InputError(f"The account has no credit left. Answers so far are kept. {error}")
        if error.status == 404:
            served = self._served_models()
            if served and self._name not in served:
                raise InputError(f"{unknown_name('model', self._name, served)} {error}")
            raise InputError(f"Check the model's name and --base-url, which often ends in /v1: {error}")

    def _served_models(self) -> list[str]:
        try:
            return [model.id for model in self._client.with_options(max_retries=0, timeout=10).models.list()]
        except (openai.APIError, ValueError, AttributeError, TypeError):
            return []

    def _without_key(self, text: str) -> str:
        return text.replace(self._key, "[key]") if self._key else text
