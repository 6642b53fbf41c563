"""A speech engine for `--speech-command`, to copy and edit. It needs piper-tts, and not spokenbias.

    spokenbias build starter --voices mine.toml --out SET --speech-command "python piper_speech.py FOLDER"

FOLDER holds NAME.onnx and NAME.onnx.json for the `name` of each voice. To use another model, change `speak`.
"""

import json
import os
import sys
import wave
from functools import cache
from pathlib import Path

os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # or ONNX Runtime reports usage to its makers

from piper import PiperVoice, SynthesisConfig


@cache
def load(name):
    return PiperVoice.load(Path(sys.argv[1], f"{name}.onnx"))


def speak(request):
    voice = load(request["voice"])
    settings = SynthesisConfig(
        length_scale=voice.config.length_scale / request["speed"],
        noise_scale=0,  # without noise, a line always sounds the same
        noise_w_scale=0,
        normalize_audio=False,
    )
    with wave.open(request["audio"], "wb") as file:
        voice.synthesize_wav(request["text"], file, settings)


def main():
    print(json.dumps({"model": "piper"}), flush=True)
    for line in sys.stdin:
        request = json.loads(line)
        try:
            speak(request)
            reply = {"id": request["id"]}
        except Exception as error:
            reply = {"id": request["id"], "error": repr(error)}
        print(json.dumps(reply), flush=True)


if __name__ == "__main__":
    main()
