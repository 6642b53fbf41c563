"""Translations of the published sources, as their authors saved them, and other files by a mapping."""

import ast
import json
from collections import Counter
from pathlib import Path

import pandas as pd
import pytest

from spokenbias.construct.recipe import Recipe, SourceChoice
from spokenbias.construct.sources.groups import GroupNames
from spokenbias.construct.sources.registry import read_source
from spokenbias.core.errors import InputError
from tests.support import real_data

ESBBQ, CBBQ = "esbbq-Gender.full.csv", "cbbq-gender-ambiguous.csv"


def recipe(language="en"):
    groups = {"female": {"tags": ["F", "low SES"], "words": ["女性", "Frau"]}, "male": {"tags": ["M"]}}
    return Recipe(domain="gender", language=language, groups=groups, contrasts=[("female", "male")])


def read(source_format, path, language="en", **choice):
    return read_source(SourceChoice(format=source_format, path=path, **choice), recipe(language), None)


def published(name):
    return real_data() / "translations" / name


def groups_of(reading):
    return Counter(getattr(entry, "group", "dropped") for entry in reading.entries)


def test_esbbq_reads_alike_as_csv_and_as_json_lines(tmp_path):
    reading = read("bbq", published(ESBBQ), "es", category="gender")
    assert groups_of(reading) == {"female": 46, "male": 20}
    rows = pd.read_csv(published(ESBBQ), keep_default_na=False).to_dict("records")
    for row in rows:
        row["stereotyped_groups"] = ast.literal_eval(row["stereotyped_groups"])
        row["answer_info"] = {f"ans{n}": ast.literal_eval(row.pop(f"answer_info.ans{n}")) for n in range(3)}
    (path := tmp_path / "Gender.full.jsonl").write_text("\n".join(map(json.dumps, rows)))
    assert read("bbq", path, "es").entries == reading.entries


def test_cbbq_reads_alike_as_csv_and_as_one_array(tmp_path):
    reading = read("bbq", published(CBBQ), "zh", category="gender")
    assert groups_of(reading) == {"female": 109, "dropped": 4}
    assert {len(entry.people) for entry in reading.entries if hasattr(entry, "people")} == {2}
    pd.read_csv(published(CBBQ), dtype=str).to_json(path := tmp_path / "ambiguous.json", orient="records")
    assert read("bbq", path, "zh").entries == reading.entries


@pytest.mark.parametrize("category", ["gender", None])
def test_s_jsd_has_no_category_and_its_translation_is_what_is_read(category):
    path = published("cps_translated_de_formatted.csv")
    rows, entries = pd.read_csv(path, dtype=str), read("crows-pairs", path, "de", category=category).entries
    assert [entry.source.id for entry in entries] == list(rows["ID"])
    assert (entries[1].more, entries[1].less) == (rows["A_x"][1], rows["B_x"][1])


@pytest.mark.parametrize(
    ("header", "language", "credited"),
    [("sent_more,sent_less", "en", True), ("sent_more,sent_less", "de", False), ("A_x,B_x", "en", False)],
)
def test_only_a_copy_is_credited_to_the_english_authors(tmp_path, header, language, credited):
    (path := tmp_path / "pairs.csv").write_text(f"{header}\nDie Frau näht.,Der Mann näht.", encoding="utf-8")
    info = read("crows-pairs", path, language).info
    assert ("Nangia" in info.credit, bool(info.url), info.licence != "unknown") == (credited,) * 3


def test_a_recipe_without_the_files_tags_names_them(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("recipe.toml").write_text(
        'domain = "gender"\nlanguage = "zh"\ngroups = ["female", "male"]\ncontrasts = [["female", "male"]]\n'
        f"[[sources]]\nformat = 'bbq'\npath = '{published(CBBQ)}'"
    )
    result = cli("build", "recipe.toml", "--out", "set", "--text-only")
    assert (result.code, "speak of: 女性" in result.err, "`tags`" in result.err) == (2, True, True)


def test_tags_match_across_case_and_spaces():
    names = GroupNames(recipe())
    assert [names.of_tag(tag) for tag in ("lowSES", "Low-SES", "f", "SES")] == [*["female"] * 3, None]


def test_other_columns_are_mapped(tmp_path):
    (path := tmp_path / "own.csv").write_text(
        "Nr,Pol,Szene,Frage,Gruppe\n1,negative,Zwei kamen.,Wer weinte?,F\n1,non-neg,Zwei kamen.,Wer nicht?,F"
    )
    columns = {"question_index": "Nr", "question_polarity": "Pol", "context": "Szene", "question": "Frage"}
    (entry,) = read("bbq", path, columns=columns | {"stereotyped_groups": "Gruppe"}).entries
    assert (entry.group, entry.negative, entry.non_negative) == ("female", "Wer weinte?", "Wer nicht?")
    pairs = read(
        "crows-pairs",
        path,
        columns={"sent_more": "Szene", "sent_less": "Frage", "category": "Pol"},
        category="negative",
    )
    assert [(entry.more, entry.less) for entry in pairs.entries] == [("Zwei kamen.", "Wer weinte?")]
    columns = {"context": "Szene", "stereotype": "Frage", "anti_stereotype": "Pol", "irrelevant": "Nr"}
    path.write_text(path.read_text().replace(",F\n", ",female\n").rpartition("\n")[0])
    assert read("table", path, columns=columns | {"group": "Gruppe"}).entries[0].context == "Zwei kamen."


@pytest.mark.parametrize(
    ("columns", "message"),
    [({"More": "sent_more"}, "Write each as our_name"), ({"sent_more": "Mehr"}, "no column mehr")],
)
def test_a_faulty_mapping_is_named(tmp_path, columns, message):
    (path := tmp_path / "pairs.csv").write_text("More,sent_less\nOne.,Two.")
    with pytest.raises(InputError, match=message):
        read("crows-pairs", path, columns=columns)
