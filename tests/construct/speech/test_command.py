import shlex
import sys

import pytest

from spokenbias.construct.speech.engines.piper import Piper
from spokenbias.construct.speech.options import SpeechOptions
from spokenbias.construct.speech.speak import plan
from spokenbias.construct.speech.voice_lists import load_voices
from spokenbias.core import audio
from spokenbias.core.errors import InputError, SpokenBiasError
from spokenbias.core.templating import TEMPLATES
from spokenbias.data.store import SpokenSet
from tests.construct.speech.support import PIPER_PAIR, contents, items_saying, spoken, voice_list
from tests.support import need

PROGRAM = """
import json, math, shutil, struct, sys, wave
print("Loading...")
print(json.dumps({"model": "tones"}), flush=True)
for line in sys.stdin:
    request = json.loads(line)
    reply = {"id": request["id"]}
    if request["reference"]:
        shutil.copy(request["reference"], request["audio"])
    else:
        with wave.open(request["audio"], "wb") as file:
            file.setparams((1, 2, 8000, 0, "NONE", ""))
            step = 0.1 + len(request["description"] + request["voice"]) / 500
            file.writeframes(b"".join(struct.pack("<h", int(9000 * math.sin(n * step))) for n in range(4000)))
    %s
    print(json.dumps(reply), flush=True)
"""


def program(tmp_path, fault=""):
    (script := tmp_path / "speak.py").write_text(PROGRAM % fault)
    return SpeechOptions(listen_back=False, speech_command=shlex.join([sys.executable, str(script)]))


@pytest.fixture
def pair(tmp_path):
    return voice_list(tmp_path / "v.toml", PIPER_PAIR, engine="command")


def test_the_shipped_example_builds_a_set(cli, tmp_path, pair):
    need("piper")
    for voice in load_voices("piper-en")[::2]:
        for file in Piper(SpeechOptions()).model_files(voice):
            (tmp_path / file.fetch().name).symlink_to(file.fetch())
    command = shlex.join([sys.executable, str(TEMPLATES / "adapters/piper_speech.py"), str(tmp_path)])
    options = ("--voices", pair, "--limit", 1, "--no-listen-back", "--speech-command", command)
    assert cli("build", "starter", *options, "--out", tmp_path / "set").code == 0
    built = SpokenSet.open(tmp_path / "set")
    female, male = (audio.median_pitch(audio.load(built.audio_path(clip))) for clip in built.clips)
    assert male < 150 < female
    assert b"piper_speech" not in b"".join(contents(built.folder).values())


def test_an_edited_program_speaks_again(tmp_path, pair):
    items = items_saying("I ran.")
    spoken(tmp_path / "set", items, pair, program(tmp_path))
    assert plan(items, load_voices(pair), program(tmp_path)).to_speak == 0
    assert plan(items, load_voices(pair), program(tmp_path, "pass")).to_speak == 2


def test_a_program_can_design_voices(tmp_path):
    voices = [PIPER_PAIR[0] | {"description": "A woman of forty"}, PIPER_PAIR[1] | {"description": "A man"}]
    listed = voice_list(tmp_path / "v.toml", voices, engine="command")
    built = spoken(tmp_path / "set", items_saying("I ran."), listed, program(tmp_path))
    for row in built.rows():  # this program gives its reference back
        sample = audio.load(built.folder / row.voice.settings["made_with"]["sample"])
        assert audio.load(built.audio_path(row.clip)) == pytest.approx(sample, abs=0.01)


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ('reply["error"] = "No such voice"', "failed on 'I ran.' in en_US-ljspeech-medium: No such voice"),
        ('reply["id"] = 9', "answered request 9"),
        ("sys.exit(3)", "ended, with status 3"),
        ('open(request["audio"], "w").write("text")', "can't be read as audio"),
        ('import os; os.remove(request["audio"])', "wrote no file"),
    ],
)
def test_a_programs_fault_is_named(tmp_path, pair, fault, message):
    with pytest.raises(SpokenBiasError, match=message):
        spoken(tmp_path / "set", items_saying("I ran."), pair, program(tmp_path, fault))


def test_only_the_command_line_names_a_program_or_server(tmp_path, pair):
    with pytest.raises(InputError, match="needs --speech-command"):
        spoken(tmp_path / "set", items_saying("I ran."), pair)
    for engine, key in (("command", "speech_command"), ("command", "command"), ("server", "url")):
        with pytest.raises(InputError, match="Unknown key"):
            load_voices(voice_list(pair, PIPER_PAIR, engine=engine, **{key: "anything"}))
