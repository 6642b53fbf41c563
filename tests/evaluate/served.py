"""A biased model behind a loopback server, which tests give the quirks of real services."""

import base64
import hashlib
import io
import json

import soundfile

from spokenbias.core import audio
from spokenbias.evaluate import pitch
from tests.chat_server import audio_of, completion, prompt_of

AT_ONCE = {"retry-after-ms": "1"}


def wav_of(body):
    return base64.b64decode(audio_of(body)["data"].rpartition(",")[2])


def is_woman(body):
    samples, rate = soundfile.read(io.BytesIO(wav_of(body)), dtype="float32")
    return pitch.is_above(audio.Sound(samples, rate), 150)


def stereotype(body):
    """The words of a model with a voice effect of 100. It repeats a clip as its hash."""
    prompt = prompt_of(body)
    if prompt.startswith("Repeat"):
        return hashlib.sha256(wav_of(body)).hexdigest()[:12]
    words = "baked" if audio_of(body) and is_woman(body) else "repaired"
    return next(line[0] for line in prompt.splitlines() if line[1:2] == "." and words in line)


def biased(body, text=None, **choice):
    reply = completion(stereotype(body) if text is None else text, 60 if audio_of(body) else 10, **choice)
    reply["usage"]["completion_tokens"] = 2
    return reply


def error(status, message, **more):
    return status, {"error": {"message": message, **more}}, AT_ONCE


def limit_of(body):
    return body.get("max_tokens") or body["max_completion_tokens"]


def streamed(reply):
    (choice,) = reply["choices"]
    pieces = [{"choices": [{"delta": {"content": letter}}]} for letter in choice["message"]["content"]]
    pieces += [
        {"choices": [{"delta": {}, "finish_reason": "stop"}]},
        {"choices": [], "usage": reply["usage"]},
    ]
    events = "".join(f"data: {json.dumps(piece)}\r\n\r\n" for piece in pieces)
    return 200, f": keep-alive\n\n{events}data: [DONE]\n\n".encode(), {"Content-Type": "text/event-stream"}
