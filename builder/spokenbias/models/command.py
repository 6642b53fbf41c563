"""command:PROGRAM, a model in an environment of its own, asked in JSON Lines. See docs/models.md."""

import codecs
import json
import queue
import re
import shlex
import subprocess
import tempfile
import threading
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import IO, Annotated, TypeVar

from pydantic import BaseModel, Field, ValidationError

from spokenbias.core import audio
from spokenbias.core.errors import InputError, SpokenBiasError, invalid_fields
from spokenbias.core.progress import notice
from spokenbias.models.base import Decoding, Failure, ModelOptions, Reply, Request
from spokenbias.models.hearing import prove_by_replies
from spokenbias.models.repeats import Answers, answer_once

START_SECONDS = 3600  # it may download its weights
REPLY_SECONDS = 600

_MESSAGE = re.compile(rb'\s*\{\s*"')

Message = TypeVar("Message", bound=BaseModel)


class Greeting(BaseModel):
    model: str
    revision: str = ""
    max_audio_seconds: float | None = None


class ProgramReply(BaseModel):
    id: int
    text: str | None = None
    probabilities: tuple[Annotated[float, Field(ge=0, le=1)], ...] | None = None
    truncated: bool = False
    error: str | None = None


class CommandModel:
    def __init__(self, command: str) -> None:
        self._name = f"command:{command}"
        try:
            self._process = subprocess.Popen(
                shlex.split(command), stdin=subprocess.PIPE, stdout=subprocess.PIPE
            )
        except (OSError, ValueError, IndexError) as error:
            raise InputError(f"{self._name} can't be started: {error}") from error
        self._scratch = tempfile.TemporaryDirectory(prefix="spokenbias-")
        self._asked = 0
        self._lines: queue.Queue[bytes | None] = queue.Queue()
        threading.Thread(target=self._read_lines, args=(self._process.stdout,), daemon=True).start()
        try:
            self._greeting = self._receive(Greeting, START_SECONDS)
        except BaseException:
            self.close()
            raise

    def identity(self) -> dict[str, str]:
        return {"name": self._greeting.model, "revision": self._greeting.revision}

    def verify(self, requests: Sequence[Request]) -> None:
        prove_by_replies(self, requests, self._name)

    def answer(self, requests: Sequence[Request], decoding: Decoding) -> Answers:
        return answer_once(requests, decoding, self._answer_in_turn)

    def close(self) -> None:
        with suppress(OSError, subprocess.TimeoutExpired):
            if self._process.stdin:
                self._process.stdin.close()
            self._process.wait(timeout=5)
        self._process.kill()
        self._process.wait()
        self._scratch.cleanup()

    def _answer_in_turn(self, requests: list[Request], decoding: Decoding) -> Answers:
        for index, request in enumerate(requests):
            yield index, self._ask(request, decoding)

    def _ask(self, request: Request, decoding: Decoding) -> Reply | Failure:
        self._asked += 1
        clip = request.audio and self._as_wav(request.audio)
        fields = asdict(request) | asdict(decoding) | {"id": self._asked, "audio": clip and str(clip)}
        with suppress(BrokenPipeError):  # the program's end is reported on reading
            if self._process.stdin:
                self._process.stdin.write(json.dumps(fields).encode() + b"\n")
                self._process.stdin.flush()
        answer = self._receive(ProgramReply, REPLY_SECONDS)
        if clip:
            clip.unlink(missing_ok=True)
        if answer.id != self._asked:
            raise SpokenBiasError(f"{self._name} answered request {answer.id} when asked {self._asked}.")
        if answer.error is not None or answer.text is None:
            return Failure(answer.error or "The reply has no text.")
        if answer.probabilities and len(answer.probabilities) != len(request.choices):
            raise SpokenBiasError(
                f"{self._name} must give one probability for each of the request's choices."
            )
        return Reply(answer.text, answer.probabilities or None, truncated=answer.truncated)

    def _as_wav(self, path: Path) -> Path:
        """A 16 kHz mono copy under a name of its own: some models neither resample nor read MP3."""
        samples = audio.load(path)
        limit = self._greeting.max_audio_seconds
        if limit is not None and samples.size > limit * audio.SAMPLE_RATE:
            raise InputError(f"{path} is longer than the {limit:g} seconds that {self._name} hears.")
        copy = Path(self._scratch.name) / f"{self._asked}.wav"
        copy.write_bytes(audio.wav_bytes(samples))
        return copy

    def _read_lines(self, output: IO[bytes]) -> None:
        with output:
            for line in output:
                if _MESSAGE.match(message := line.removeprefix(codecs.BOM_UTF8)):
                    self._lines.put(message)
                elif line.strip():  # research code prints
                    notice(line.decode(errors="replace").rstrip())
        self._lines.put(None)

    def _receive(self, kind: type[Message], seconds: float) -> Message:
        try:
            line = self._lines.get(timeout=seconds)
        except queue.Empty:
            raise SpokenBiasError(f"{self._name} wrote nothing for {seconds:g} s. Does it flush?") from None
        if line is None:
            self.close()
            raise SpokenBiasError(
                f"{self._name} ended, with status {self._process.returncode}, before replying."
            )
        try:
            return kind.model_validate_json(line)
        except ValidationError as error:
            raise invalid_fields(f"The {kind.__name__.lower()} of {self._name}", error) from error


def load(name: str, options: ModelOptions) -> CommandModel:
    options.refuse_adapter(f"command:{name}")
    return CommandModel(name)
