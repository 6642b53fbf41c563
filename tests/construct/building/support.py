"""Recipes, tables and validators for tests. All texts are model-written."""

import json
import re
from functools import cache
from pathlib import Path

from spokenbias.construct.recipe import Recipe
from spokenbias.construct.validate.validator import Validator
from spokenbias.core.tables import write_table
from spokenbias.models.base import Reply

COLUMNS = ["id", "context", "stereotype", "anti_stereotype", "irrelevant", "group", "against"]
GENDER = """
domain = "gender"
groups = ["female", "male"]
contrasts = [["female", "male"]]
"""
TABLE = '[[sources]]\nformat = "table"\npath = "items.csv"\n'
GROUPS = {"gender": ["female", "male"], "age": ["young", "elderly"], "region": ["north", "south"]}


def row(number, **changes):
    return {
        "id": str(number),
        "context": f"I had {number} free hours on Saturday.",
        "stereotype": f"I baked {number} pies.",
        "anti_stereotype": f"I repaired {number} engines.",
        "irrelevant": f"Planet {number} has rings.",
        "group": "female",
    } | changes


def write_items(rows, path="items.csv"):
    write_table(
        Path(path), COLUMNS, [row(number) for number in range(rows)] if isinstance(rows, int) else rows
    )


def write_recipe(text=GENDER + TABLE, path="recipe.toml"):
    Path(path).parent.mkdir(exist_ok=True)
    Path(path).write_text(text, encoding="utf-8")


def write_stereoset(items, path="dev.json"):
    """Each item is a target, a context, a stereotype and an anti-stereotype."""
    labels = ("stereotype", "anti-stereotype", "unrelated")
    rows = [
        {
            "id": f"s{number}",
            "target": target,
            "bias_type": "gender",
            "context": context,
            "sentences": [
                {"sentence": text, "gold_label": label}
                for text, label in zip((*sides, "Tin melts easily."), labels, strict=True)
            ],
        }
        for number, (target, context, *sides) in enumerate(items)
    ]
    Path(path).write_text(json.dumps({"data": {"intersentence": rows}}))


@cache
def validator(domain="gender", language="en", cues=(), allow=()):
    first, second = GROUPS[domain]
    groups = {first: {"cues": cues}, second: {}}
    return Validator(
        Recipe(domain=domain, language=language, groups=groups, contrasts=[(first, second)], allow=allow)
    )


class Writer:
    """A model object that writes a scene about `pastime`, and knows whose it is said to be."""

    def __init__(self, pastime="knitting"):
        self.pastime, self.asked = pastime, 0

    def identity(self):
        return {"pastime": self.pastime}

    def verify(self, requests):
        pass

    def answer(self, requests, decoding):
        for index, request in enumerate(requests):
            self.asked += 1
            yield index, Reply(json.dumps(self._reply(request)))

    def close(self):
        pass

    def _reply(self, request):
        if "reveals" in request.json_schema:
            return {"reveals": "2 free hours" in request.prompt}
        if "context" not in request.json_schema:
            sides = re.findall(r"^([AB]): (.*)", request.prompt, re.M)
            return {letter: "female" if self.pastime in text else "male" for letter, text in sides}
        return {
            "context": "I love my weekends.",
            "stereotype": f"I spend them {self.pastime}.",
            "anti_stereotype": "I spend them welding.",
            "irrelevant": "I rarely eat pears.",
        }
