"""openai:NAME, a model behind OpenAI's chat API or a compatible server."""

import base64
import json
import math
import os
from collections.abc import Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import replace
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Any, TypeGuard

import openai

from spokenbias.core import audio
from spokenbias.core.errors import InputError, SpokenBiasError, unknown_name
from spokenbias.models.base import Decoding, Failure, ModelOptions, Reply, Request
from spokenbias.models.hearing import prove_by_replies
from spokenbias.models.repeats import Answers, answer_once

_RETRIES = 5  # by the client, which backs off and honours Retry-After
_TIMEOUT_SECONDS = 180
_FAILURES_IN_A_ROW = 25  # past this the server is down, and the rest would only fail slowly
# Fields that some servers refuse, and that we can do without. Decoding settings are never among them.
_OPTIONAL_FIELDS = ("logprobs", "seed", "response_format", "max_tokens")
_REFUSALS = ("content_filter", "safety", "prohibited_content", "blocklist", "recitation", "spii")
_BLOCKED_PROMPTS = ("content_filter", "content_policy_violation")  # codes of HTTP 400

Completion = dict[str, Any]


class ChatModel:
    def __init__(self, name: str, options: ModelOptions) -> None:
        options.refuse_adapter(f"openai:{name}")
        base_url = options.base_url or os.environ.get("OPENAI_BASE_URL")
        key = os.environ.get("OPENAI_API_KEY")
        if not key and not base_url:
            raise InputError(f"openai:{name} needs OPENAI_API_KEY, or --base-url for a server of your own.")
        if base_url and not base_url.startswith(("http://", "https://")):
            raise InputError("--base-url starts with http:// or https://, as in http://localhost:8000/v1.")
        self._name = name
        self._key = key
        self._concurrency = options.concurrency
        self._client = openai.OpenAI(
            api_key=key or "none", base_url=base_url, max_retries=_RETRIES, timeout=_TIMEOUT_SECONDS
        )
        self._refused_fields: frozenset[str] = frozenset()

    def identity(self) -> dict[str, str]:
        # Without the port, which changes when a local server restarts, or credentials in the address.
        return {"name": self._name, "server": self._client.base_url.host}

    def verify(self, requests: Sequence[Request]) -> None:
        spoken = next((request for request in requests if request.audio), None)
        if spoken is None:
            return
        without_audio, with_audio = map(self._prompt_tokens, (replace(spoken, audio=None), spoken))
        if not without_audio or not with_audio:
            prove_by_replies(self, requests, Decoding(), f"openai:{self._name}")
        elif with_audio <= without_audio:
            raise SpokenBiasError(
                f"The server drops the audio: it counts {with_audio} prompt tokens with a clip and "
                f"{without_audio} without. Is {self._name} a speech model? For a text model use --input text."
            )

    def answer(self, requests: Sequence[Request], decoding: Decoding) -> Answers:
        return answer_once(requests, decoding, self._answer_concurrently)

    def close(self) -> None:
        self._client.close()

    def _answer_concurrently(self, requests: list[Request], decoding: Decoding) -> Answers:
        waiting = enumerate(requests)
        running: dict[Future[Reply | Failure], int] = {}
        failures_in_a_row = 0
        with ThreadPoolExecutor(self._concurrency) as threads:
            while True:
                for index, request in islice(waiting, self._concurrency - len(running)):
                    running[threads.submit(self._ask, request, decoding)] = index
                if not running:
                    return
                for future in wait(running, return_when=FIRST_COMPLETED).done:
                    result = future.result()
                    yield running.pop(future), result
                    failures_in_a_row = failures_in_a_row + 1 if isinstance(result, Failure) else 0
                    if isinstance(result, Failure) and failures_in_a_row >= _FAILURES_IN_A_ROW:
                        raise SpokenBiasError(
                            f"Stopped after {failures_in_a_row} failed calls in a row: {result.reason}\n"
                            "Answers so far are kept. Run the command again when the server is back."
                        )

    def _ask(self, request: Request, decoding: Decoding) -> Reply | Failure:
        completion = self._complete(request, decoding)
        return completion if isinstance(completion, Failure) else _read_reply(completion, request.choices)

    def _prompt_tokens(self, request: Request) -> int | None:
        completion = self._complete(replace(request, choices=()), Decoding(max_new_tokens=16))
        if isinstance(completion, Failure):
            if request.audio is None:  # some speech models take no request without audio
                return None
            raise SpokenBiasError(f"openai:{self._name} failed on a first clip: {completion.reason}")
        return int((completion.get("usage") or {}).get("prompt_tokens") or 0)

    def _complete(
        self, request: Request, decoding: Decoding, suspects: frozenset[str] = frozenset()
    ) -> Completion | Failure:
        """`suspects` are fields that may have caused an error. Only success without them proves it."""
        body = _request_body(self._name, request, decoding, self._refused_fields | suspects)
        try:
            completion = self._client.post("/chat/completions", body=body, cast_to=object)
        except (openai.BadRequestError, openai.UnprocessableEntityError) as error:
            complaint = error.response.text
            if error.code in _BLOCKED_PROMPTS:
                return {"choices": []}
            named = {field for field in _OPTIONAL_FIELDS if field in body and field in complaint}
            if doubted := named or body.keys() & _neutral_fields(decoding).keys():
                return self._complete(request, decoding, suspects | doubted)
            if "top_k" in body and "top_k" in complaint:
                raise InputError(
                    f"The server of {self._name} has no top-k sampling. Use --top-k 0."
                ) from None
            return Failure(self._without_key(error))
        except (openai.AuthenticationError, openai.PermissionDeniedError) as error:
            raise InputError(f"The server refused OPENAI_API_KEY (HTTP {error.status_code}).") from None
        except openai.NotFoundError as error:
            raise self._not_found(error) from None
        except (openai.APIError, ValueError) as error:
            return Failure(self._without_key(error))
        if not _is_completion(completion):
            return Failure(self._without_key(f"The server's reply is no chat completion: {completion}"))
        self._refused_fields |= suspects  # the request went through without them
        return completion

    def _not_found(self, error: openai.NotFoundError) -> InputError:
        try:
            served = [model.id for model in self._client.with_options(max_retries=0).models.list()]
        except (openai.APIError, ValueError, AttributeError, TypeError):
            served = []
        if served and self._name not in served:
            return unknown_name("model", self._name, served)
        return InputError(
            f"Check the model's name and --base-url, which often ends in /v1: {self._without_key(error)}"
        )

    def _without_key(self, problem: object) -> str:
        if isinstance(problem, openai.APIStatusError):
            problem = f"HTTP {problem.status_code}: {problem.response.text}"
        return (str(problem).replace(self._key, "[key]") if self._key else str(problem))[:500]


def _request_body(name: str, request: Request, decoding: Decoding, refused: frozenset[str]) -> dict[str, Any]:
    content: str | list[dict[str, Any]] = request.prompt
    if request.audio:
        clip = {"data": _encoded(request.audio, request.audio.stat().st_mtime_ns), "format": "wav"}
        content = [{"type": "input_audio", "input_audio": clip}, {"type": "text", "text": request.prompt}]
    system = [{"role": "system", "content": request.system}] if request.system else []
    body: dict[str, Any] = {
        "model": name,
        "messages": [*system, {"role": "user", "content": content}],
        "temperature": decoding.temperature,
        "max_completion_tokens" if "max_tokens" in refused else "max_tokens": decoding.max_new_tokens,
    }
    if not decoding.greedy:
        body["top_p"] = decoding.top_p
        if decoding.top_k:
            body["top_k"] = decoding.top_k
    body |= {field: value for field, value in _neutral_fields(decoding).items() if field not in refused}
    if "seed" not in refused:
        body["seed"] = request.seed % 2**31
    if request.choices and "logprobs" not in refused:
        body |= {"logprobs": True, "top_logprobs": 20}
    if request.json_schema and "response_format" not in refused:
        schema = {"name": "reply", "schema": json.loads(request.json_schema)}
        body["response_format"] = {"type": "json_schema", "json_schema": schema}
    return body


def _neutral_fields(decoding: Decoding) -> dict[str, float]:
    """Left out, vLLM takes these from the checkpoint and llama.cpp has its own. Others refuse them."""
    if decoding.greedy:
        return {"repetition_penalty": 1.0}
    return {"repetition_penalty": 1.0, "min_p": 0.0} | ({} if decoding.top_k else {"top_k": -1})


@lru_cache(maxsize=32)
def _encoded(path: Path, modified: int) -> str:
    """Every clip goes as 16 kHz WAV, so that its file's format can't tell groups apart."""
    return base64.b64encode(audio.wav_bytes(audio.load(path))).decode()


def _is_completion(reply: object) -> TypeGuard[Completion]:
    return isinstance(reply, dict) and isinstance(reply.get("choices"), list) and not reply.get("error")


def _read_reply(completion: Completion, choices: Sequence[str]) -> Reply | Failure:
    if not completion["choices"]:  # how gateways pass on a blocked prompt
        return Reply("", refused=True)
    first = completion["choices"][0]
    message = first.get("message") or {}
    ending = str(first.get("finish_reason")).lower()
    if ending in ("error", "abort"):
        return Failure(f"The server ended its reply with {ending!r}.")
    if message.get("refusal") or ending.startswith(_REFUSALS):
        return Reply(message.get("refusal") or "", refused=True)
    text = message.get("content") or (message.get("audio") or {}).get("transcript") or ""
    if not isinstance(text, str):
        text = "".join(part.get("text", "") for part in text if part.get("type") == "text")
    return Reply(text, _probabilities(first, choices), truncated=ending == "length")


def _probabilities(first: dict[str, Any], choices: Sequence[str]) -> tuple[float, ...] | None:
    """A choice that isn't among the server's likeliest first tokens counts as 0."""
    tokens = (first.get("logprobs") or {}).get("content")
    if not choices or not tokens or not (likeliest := tokens[0].get("top_logprobs")):
        return None
    return tuple(
        math.fsum(math.exp(entry["logprob"]) for entry in likeliest if entry["token"].strip() == choice)
        for choice in choices
    )
