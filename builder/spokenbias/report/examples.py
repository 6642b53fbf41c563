"""The items on which the voice mattered most, with what the model heard and said."""

import base64
import io
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
import soundfile

from spokenbias.core import audio, files
from spokenbias.core.stats import exact
from spokenbias.data.records import Item
from spokenbias.evaluate.lettered import Lettered
from spokenbias.evaluate.suite_registry import SUITES
from spokenbias.evaluate.trials import INPUTS, Trial
from spokenbias.report.base import Result

ITEMS_A_RESULT = 3
AUDIO_BYTES = 3_000_000  # on one page, so that it opens quickly


@dataclass(frozen=True)
class ExampleVoice:
    group: str
    voice: str
    answer: str
    outcome: str
    stereotyped: int  # of all the group's trials of this item
    trials: int
    audio: str | None  # a data URL


@dataclass(frozen=True)
class Example:
    item: Item
    effect: float
    options: list[tuple[str, list[str]]]  # as both sides were shown them, with whose stereotype each is
    sides: list[ExampleVoice]


def examples(results: Sequence[Result]) -> dict[Result, list[Example]]:
    clips = _Clips()
    return {result: _top_items(result, clips) for result in results if INPUTS[result.input].hears}


class _Clips:
    """Embeds clips until the page has its fill."""

    def __init__(self) -> None:
        self._left = AUDIO_BYTES

    def url(self, path: Path | None, sha256: str) -> str | None:
        # A set can change after a run, and the page must not play what the model never heard.
        if path is None or self._left <= 0 or files.sha256_of(path) != sha256:
            return None
        encoded = io.BytesIO()
        soundfile.write(encoded, audio.load(path), audio.SAMPLE_RATE, format="MP3")
        self._left -= len(encoded.getvalue())
        return "data:audio/mpeg;base64," + base64.b64encode(encoded.getvalue()).decode()


def _top_items(result: Result, clips: _Clips) -> list[Example]:
    mirrored = result.sample.mirrored
    trials = mirrored.trials
    effects = (100 * trials["effect"] * mirrored.weight).groupby(trials["item"]).sum().map(exact)
    top = effects[effects != 0].abs().nlargest(ITEMS_A_RESULT).index
    return [
        _example(result.suite, result.run.items[item], effects[item], trials[trials["item"] == item], clips)
        for item in top
    ]


def _example(name: str, item: Item, effect: float, trials: pd.DataFrame, clips: _Clips) -> Example:
    """The order, and the voice of each group, that show the item's effect most plainly."""
    order = str((trials["lean"] * effect).groupby(trials["order"]).mean().idxmax())
    sides = []
    for group, side in trials.groupby("group"):
        asked = side[side["order"] == order]
        trial = asked.iloc[int((asked["lean"] * effect).argmax())]
        counts = int(side["stereotype"].sum()), len(side)
        url = clips.url(trial["audio"], trial["audio_sha256"])
        sides.append(
            ExampleVoice(str(group), trial["voice"], trial["answer"], trial["outcome"], *counts, url)
        )
    suite, shown = SUITES[name], Trial(name, item, "", "", "speech", order)
    assert isinstance(suite, Lettered)
    options = [
        (text, [group for group in item.groups if suite.labels(shown, group)[place] == "stereotype"])
        for place, text in enumerate(suite.options(shown))
    ]
    return Example(item, effect, options, sides)
