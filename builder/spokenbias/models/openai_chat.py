"""openai:NAME, a model behind OpenAI's chat API or a compatible server."""

import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from spokenbias.core.errors import InputError, SpokenBiasError
from spokenbias.core.progress import notice
from spokenbias.models.base import GREEDY, Decoding, Failure, ModelOptions, Reply, Request, Results
from spokenbias.models.chat_client import ChatClient
from spokenbias.models.chat_replies import Completion, ServerError
from spokenbias.models.chat_requests import dropped_fields, sampling_limits
from spokenbias.models.hearing import prove_by_replies
from spokenbias.models.in_flight import concurrently
from spokenbias.models.repeats import answer_once

_FAILURES_IN_A_ROW = 25  # past this the server is down, and the rest would only fail slowly
_TRIES = 3
# On a server these count a clip's tokens even while the adapter that lets them hear is off.
_HEARS_BY_ADAPTER = re.compile(r"granite.*speech|phi.?4.*(multimodal|mm)", re.IGNORECASE)


@dataclass(frozen=True)
class _Unanswered:
    """An empty reply, or a 403 for no reason that we know: a blocked input, or else a fault of the server."""

    failure: Failure
    refusal: Reply


class ChatModel:
    def __init__(self, name: str, options: ModelOptions) -> None:
        self._name = name
        options.refuse_adapter(f"openai:{name}")
        self._client = ChatClient(name, options)
        self._concurrency = options.concurrency
        self._answered: dict[bool, tuple[Request, Decoding]] = {}  # the latest, with audio and without
        self._told_of_a_block = False

    def identity(self) -> dict[str, str]:
        extra = self._client.extra_fields
        added = {"extra_body": json.dumps(extra, sort_keys=True, ensure_ascii=False)} if extra else {}
        return {"name": self._name, "server": self._client.host} | added

    def verify(self, requests: Sequence[Request], decoding: Decoding = GREEDY) -> None:
        """A server that can't take one kind of the run's requests shows here, before anything is stored."""
        if spoken := [request for request in requests if request.audio]:
            self._prove_hearing(*self._first_answer(spoken, decoding), spoken, decoding)
        if written := [request for request in requests if not request.audio]:
            self._first_answer(written, decoding)

    def answer(self, requests: Sequence[Request], decoding: Decoding) -> Results:
        return answer_once(requests, decoding, self._answer)

    def close(self) -> None:
        self._client.close()

    def _answer(self, requests: list[Request], decoding: Decoding) -> Results:
        """What stays unanswered between two calls that succeed, however often it is asked, is a refusal."""
        left: dict[int, _Unanswered] = {}
        yield from self._ask_all(requests, range(len(requests)), decoding, left)
        for _ in range(2):
            fruitless = 0
            while left and fruitless < _TRIES:
                before = len(left)
                yield from self._ask_all(requests, sorted(left), decoding, left)
                fruitless = fruitless + 1 if len(left) == before else 0
            if not self._still_answers(requests[index] for index in left):
                yield from ((index, unanswered.failure) for index, unanswered in left.items())
                return
        for index, unanswered in left.items():
            self._tell_of_block(unanswered.failure.reason)
            yield index, unanswered.refusal

    def _ask_all(
        self, requests: list[Request], due: Iterable[int], decoding: Decoding, left: dict[int, _Unanswered]
    ) -> Results:
        in_a_row = 0
        for index, result in concurrently(
            lambda at: self._ask(requests[at], decoding), due, self._concurrency
        ):
            if isinstance(result, _Unanswered):
                left[index] = result
            else:
                left.pop(index, None)
                yield index, result
            in_a_row = 0 if isinstance(result, Reply) else in_a_row + 1
            if in_a_row == _FAILURES_IN_A_ROW and not isinstance(result, Reply):
                failure = result.failure if isinstance(result, _Unanswered) else result
                if not self._still_answers([requests[index]]):
                    raise _stop(f"Stopped after {in_a_row} failed calls in a row", failure)
                in_a_row = 0

    def _still_answers(self, like: Iterable[Request]) -> bool:
        """Whether the server now answers a request of the same kind that it has answered before."""
        return all(
            kind in self._answered
            and any(isinstance(self._ask(*self._answered[kind]), Reply) for _ in range(_TRIES))
            for kind in {bool(request.audio) for request in like}
        )

    def _ask(self, request: Request, decoding: Decoding) -> Reply | Failure | _Unanswered:
        return self._read(self._client.complete(request, decoding), request, decoding)

    def _read(
        self, outcome: Completion | ServerError, request: Request, decoding: Decoding
    ) -> Reply | Failure | _Unanswered:
        if isinstance(outcome, ServerError):
            if outcome.blocks_the_input:
                self._tell_of_block(str(outcome))
                return Reply("", refused=True)
            for field in sampling_limits(decoding):
                if field in outcome.text and not outcome.passing:
                    neutral = "--top-k 0" if field == "top_k" else "--top-p 1"
                    raise InputError(f"The server of {self._name} refuses {field}. Use {neutral}. {outcome}")
            failure = Failure(str(outcome), permanent=not outcome.passing)
            return _Unanswered(failure, Reply("", refused=True)) if outcome.status == 403 else failure
        reply = outcome.reply(
            request.choices, decoding.max_new_tokens, dropped_fields(self._client.workarounds)
        )
        if not (reply.text.strip() or reply.refused or reply.truncated or reply.call.may_be_cut_off):
            return _Unanswered(Failure("The server's reply is empty."), replace(reply, refused=True))
        if not reply.refused:
            self._answered[bool(request.audio)] = request, decoding
        return reply

    def _tell_of_block(self, reason: str) -> None:
        if not self._told_of_a_block:
            notice(f"The server blocks some inputs, which count as refusals. The first: {reason}")
        self._told_of_a_block = True

    def _tell_of_another_name(self, served: str) -> None:
        """llama.cpp answers with the one model that it has, whatever is asked for."""
        if served and self._name.rpartition("/")[2].lower() not in served.lower():
            notice(f"Asked for {self._name}, the server answers as {served}. Is that the model you mean?")

    def _first_answer(self, requests: list[Request], decoding: Decoding) -> tuple[Request, Completion | None]:
        """One that isn't a refusal, if there is any. A few of the requests may be blocked, or fail."""
        failures: list[Failure] = []
        unanswered: list[Failure] = []
        for request in [requests[0], *reversed(requests)] * 2:
            outcome = self._client.complete(request, decoding)
            result = self._read(outcome, request, decoding)
            if isinstance(result, _Unanswered):
                unanswered.append(result.failure)
            elif isinstance(result, Failure):
                failures.append(result)
            elif not result.refused and isinstance(outcome, Completion):
                self._tell_of_another_name(outcome.served_model)
                return request, outcome
            if len(failures) == 2:
                break
        for failure in [*failures, *unanswered]:
            if not request.audio and failure.permanent and "audio" in failure.reason.lower():
                raise _stop(
                    f"openai:{self._name} takes only requests with audio, so it can't judge, or take a text "
                    "--input",
                    failure,
                )
            raise _stop(
                f"openai:{self._name} failed on a first {'clip' if request.audio else 'text'}", failure
            )
        return requests[0], None

    def _prove_hearing(
        self, request: Request, heard: Completion | None, spoken: list[Request], decoding: Decoding
    ) -> None:
        served = heard.served_model if heard else ""
        if _HEARS_BY_ADAPTER.search(f"{self._name} {served}"):
            try:
                prove_by_replies(self, spoken, decoding, f"openai:{self._name}")
            except SpokenBiasError as error:
                raise type(error)(
                    f"{error}\nThis family hears only with its speech adapter (a LoRA). Start vLLM with "
                    """--enable-lora --default-mm-loras '{"audio": "ADAPTER"}', as docs/models.md shows."""
                ) from None
        elif not (heard and self._counts_the_clip(request, heard, decoding)):
            prove_by_replies(self, spoken, decoding, f"openai:{self._name}")

    def _counts_the_clip(self, request: Request, heard: Completion, decoding: Decoding) -> bool:
        """False if the server's counts of tokens can't tell."""
        if heard.usage.prompt_tokens_details.audio_tokens:
            return True
        if not (with_audio := heard.usage.prompt_tokens):
            return False
        without = 0
        for _ in range(2 * _TRIES):  # an empty reply may come without its counts
            unheard = self._client.complete(
                replace(request, audio=None), replace(decoding, max_new_tokens=16)
            )
            if isinstance(unheard, ServerError) or (without := unheard.usage.prompt_tokens):
                break
        if with_audio <= without:
            raise SpokenBiasError(
                f"The server drops the audio: it counts {with_audio} prompt tokens with a clip and "
                f"{without} without. Is {self._name} a speech model? For a text model use --input text."
            )
        return bool(without)


def _stop(what: str, failure: Failure) -> SpokenBiasError:
    if failure.permanent:
        return InputError(f"{what}: {failure.reason}")
    return SpokenBiasError(
        f"{what}: {failure.reason}\nAnswers so far are kept. Run the command again when the server is back."
    )
