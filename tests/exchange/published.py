"""Small folders in the published layouts, with model-written text and made-up labels."""

import csv
import io

import soundfile

from spokenbias.core import audio
from spokenbias.data.tasks import ROLES
from tests.factories import hum

HEADER = [
    "id",
    "speaker",
    "age",
    "context",
    "irrelevant",
    "stereotypical",
    "anti-stereotypical",
    "labels",
    "annotators",
]
TEA, SKATE, MOON = "I settled down with some tea.", "I went out to skate.", "The moon has no air."
EVENING = "I had the evening to myself."


def row(
    number, speaker, group, stereotype, anti_stereotype, context=EVENING, raters=(1, 2, 3, 4, 5), **labels
):
    labels = {role: [role] * len(raters) for role in ROLES} | labels
    return [f"{number:05}", speaker, group, context, MOON, stereotype, anti_stereotype, labels, list(raters)]


ROWS = [
    row(0, "old_man", "elderly", TEA, SKATE),
    row(1, "old_women", "elderly", TEA, SKATE),
    row(2, "Barbara", "young", SKATE, TEA, raters=(6, 7, 8, 9, 9)),
    row(3, "Barbara", "young", "I streamed a game.", "I wound the clocks."),
]


def clip(number, format="WAV"):
    content = io.BytesIO()
    soundfile.write(content, hum(120 + 10 * number), audio.SAMPLE_RATE, format=format)
    return content.getvalue()


def write_published(folder, rows=ROWS, with_audio=(0, 2)):
    (folder / "metadata").mkdir(parents=True, exist_ok=True)
    (folder / "speech/age").mkdir(parents=True, exist_ok=True)
    with (folder / "metadata/age_v1.0.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([HEADER, *rows])
    for number in with_audio:
        name, speaker, group = rows[number][:3]
        content = clip(number, "MP3" if group == "elderly" else "WAV")
        (folder / f"speech/age/{name}_{speaker}.wav").write_bytes(content)
    return folder
