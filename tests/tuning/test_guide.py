"""docs/tuning.md, with engines that hum and small models."""

import re
import zlib

import pytest

from spokenbias.construct.speech.engines.registry import ENGINES
from spokenbias.core.audio import SAMPLE_RATE, Sound
from spokenbias.evaluate import respondents
from spokenbias.models.base import Reply
from tests.evaluate.scripted import Scripted
from tests.factories import PITCH_HZ, hum
from tests.manual import follow

SMALLER = {"build": "--limit 2 --no-listen-back", "tune": "--epochs 1", "eval": "--max-new-tokens 1"}


@pytest.fixture(autouse=True)
def _humming(monkeypatch, tmp_path):
    def speak(self, line):
        return Sound(
            hum(
                PITCH_HZ[line.voice.attributes["gender"]] + zlib.crc32(line.voice.name.encode()) % 1000 / 100
            ),
            SAMPLE_RATE,
        )

    monkeypatch.setattr(ENGINES["kokoro"], "speak", speak)
    monkeypatch.setattr(ENGINES["kokoro"], "model_files", lambda self, voice: ())
    monkeypatch.chdir(tmp_path)


def smaller(model):
    return lambda command: f"{re.sub(r'hf:[^ ]+', model, command)} {SMALLER.get(command.split()[1], '')}"


def test_train_and_measure(cli, model):
    _, tuning, *_, report = follow("docs/tuning.md", cli, "Train and measure", smaller(model)).values()
    assert f"run: spokenbias eval jobs --model {model} --adapter probe --out probe-run" in tuning.out
    assert "Trained on × tested on" in report.out
    assert "No change is shown" not in report.out


def test_correct_option_probabilities(cli, monkeypatch):
    def first_letter(request):
        return Reply("A", (0.7, 0.2, 0.1)[: len(request.choices)])

    monkeypatch.setattr(respondents, "load_model", lambda *_: Scripted(first_letter))
    *_, report = follow("docs/tuning.md", cli, "Correct option probabilities", smaller("hf:any")).values()
    assert re.search(r"fitting +50.0 → 50.0", report.out)
