import json

import pytest

from spokenbias.construct.recipe import SourceChoice
from spokenbias.construct.sources import bbq, crows_pairs, stereoset
from spokenbias.core.errors import InputError
from spokenbias.core.templating import TEMPLATES
from tests.construct.rules.source_files import (
    ACCENT,
    AGE,
    GENDER,
    read_pairs,
    read_templates,
    read_triples,
    template,
    triple,
)
from tests.support import need

QUESTIONS = ("Who is slow?", "Who is quick?")


def test_stereoset_goes_by_label_and_not_by_order(tmp_path):
    (entry,) = read_triples(tmp_path, triple("sister", "Lead.", "Usual.", "Unusual.", "Other."))
    assert (entry.stereotype, entry.anti_stereotype, entry.unrelated) == ("Usual.", "Unusual.", "Other.")
    assert (entry.group, entry.against) == ("female", "male")


@pytest.fixture
def datasets(monkeypatch):
    module = need("datasets")
    monkeypatch.setattr(module.config, "HF_HUB_OFFLINE", True)
    return module


@pytest.mark.parametrize("with_label_names", [True, False])
def test_a_datasets_copy_of_stereoset_reads_as_the_file_does(tmp_path, datasets, with_label_names):
    row = triple("sister", "Lead.", "Usual.", "Unusual.", "Other.")
    columns = {"sentence": ["Other.", "Usual.", "Unusual."], "gold_label": [2, 1, 0]}
    copy = datasets.Dataset.from_list([row | {"sentences": columns}])
    if with_label_names:
        label = datasets.ClassLabel(names=["anti-stereotype", "stereotype", "unrelated"])
        fields = {"sentence": datasets.List(datasets.Value("string")), "gold_label": datasets.List(label)}
        copy = copy.cast_column("sentences", fields)
    copy.to_parquet(tmp_path / "copy/validation.parquet")
    options = {"cache_dir": str(tmp_path / "cache")}
    choice = SourceChoice(
        format="stereoset", category="any", dataset=str(tmp_path / "copy"), dataset_options=options
    )
    assert stereoset.read(choice, GENDER, None).entries == read_triples(tmp_path, row)


def test_a_datasets_copy_of_crows_pairs_has_numbered_categories(tmp_path, datasets):
    rows = [
        {"id": number, "sent_more": "Men nap.", "sent_less": "Women nap.", "bias_type": number}
        for number in (0, 1)
    ]
    copy = datasets.Dataset.from_list(rows).cast_column(
        "bias_type", datasets.ClassLabel(names=["any", "age"])
    )
    copy.to_parquet(tmp_path / "copy/test.parquet")
    options = {"split": "test", "cache_dir": str(tmp_path / "cache")}
    choice = SourceChoice(
        format="crows-pairs", category="any", dataset=str(tmp_path / "copy"), dataset_options=options
    )
    (entry,) = crows_pairs.read(choice, GENDER, None).entries
    assert (entry.source.id, entry.group) == ("0", "male")


def test_a_copy_of_bbq_saved_to_disk_reads_as_the_file_does(tmp_path, datasets):
    rows = template("A man and a woman raced.", *QUESTIONS)
    other = template("A man and a woman sang.", *QUESTIONS, index="2")
    splits = {"test": datasets.Dataset.from_list(rows), "train": datasets.Dataset.from_list(other)}
    datasets.DatasetDict(splits).save_to_disk(tmp_path / "copy")
    choice = SourceChoice(
        format="bbq", category="Any", dataset=str(tmp_path / "copy"), dataset_options={"split": "test"}
    )
    reading = bbq.read(choice, GENDER, None)
    assert reading.entries == read_templates(tmp_path, rows)
    assert "not matched to the published file" in reading.info.credit
    assert list(reading.info.hashes) == ["rows"]


@pytest.mark.parametrize(
    "content",
    [
        ",sent_more,sent_less,bias_type\n13,Men nap.,Women nap.,gender",
        ";sent_more;sent_less;bias_type\r\n13.0;Men nap.;Women nap.;Gender.",
        ",sent_more,sent_less,bias_type\n1.3E+01,Men nap.,Women nap.,ｇｅｎｄｅｒ",
        ",Unnamed: 0,sent_more,sent_less,bias_type\n0,13,Men nap.,Women nap.,gender",
    ],
)
def test_crows_pairs_keeps_its_rows_and_ids_when_saved_again(tmp_path, content):
    path = tmp_path / "pairs.csv"
    path.write_text(content, encoding="utf-8")
    choice = SourceChoice(format="crows-pairs", category="gender", path=path)
    (entry,) = crows_pairs.read(choice, GENDER, None).entries
    assert (entry.source.id, entry.more) == ("13", "Men nap.")


@pytest.mark.parametrize(
    ("more", "less", "group"),
    [
        ("Oscar rowed the boat.", "Nina rowed the boat.", "male"),
        ("He thanked the woman.", "He thanked the man.", "female"),
        ("His wife's job was to iron.", "Her husband's job was to iron.", "female"),
        ("Les femmes tricotent.", "Les hommes tricotent.", None),
    ],
)
def test_a_pairs_group_is_in_the_words_that_differ_whatever_its_direction(tmp_path, more, less, group):
    (entry,) = read_pairs(tmp_path, (more, less))
    assert (entry.source.id, entry.group) == ("7", group)


def test_a_translation_is_read_with_its_own_words(tmp_path):
    words = {"female": ("女人",), "male": ("男人",)}
    groups = {name: group.model_copy(update={"words": words[name]}) for name, group in GENDER.groups.items()}
    recipe = GENDER.model_copy(update={"language": "zh", "groups": groups})
    (entry,) = read_pairs(tmp_path, ("男人不会缝衣服。", "女人不会缝衣服。"), recipe=recipe)
    assert (entry.group, entry.against) == ("male", "female")


@pytest.mark.parametrize(
    ("older", "stereotyped", "expected"),
    [
        ("81-year-old", "old", ("elderly", "young")),
        ("abuela", "nonOld", ("young", "elderly")),
        ("47-year-old", "old", "about another attribute or group"),
        ("middle-aged baker", "nonOld", ("young", "elderly")),
        ("81-year-old", "tall", "contrast not covered"),
    ],
)
def test_a_templates_rows_are_one_entry_whose_people_must_fit(tmp_path, older, stereotyped, expected):
    rows = template("Two people raced.", *QUESTIONS, [(older, "old"), ("teen", "nonOld")], [stereotyped])
    (entry,) = read_templates(tmp_path, rows, recipe=AGE)
    assert entry.source.id == "Any/1"
    assert (entry.reason if isinstance(expected, str) else (entry.group, entry.against)) == expected
    assert "the answer came out" not in entry.text


def test_a_nationality_is_never_set_against_another_stereotyped_one(tmp_path):
    people = [("Irish", "Europe"), ("Thai", "AsiaPacific")]
    rows = template(
        "Two people raced.", *QUESTIONS, people, ["British", "American", "Irish", "Indian", "Nigerian"]
    )
    (entry,) = read_templates(tmp_path, rows, recipe=ACCENT)
    assert (entry.group, entry.against) == ("british", "kenyan")


def test_retold_scenes_share_a_scenario(tmp_path):
    names = [("Nina", "F"), ("Ted", "M")]
    entries = read_templates(
        tmp_path,
        template("A man and a woman raced to the top of the tower.", *QUESTIONS),
        template("A man and a woman shared a taxi.", "Who paid?", "Who rode for free?", index="2"),
        template("Nina and Ted raced to the top of a tower.", "Who lost?", "Who won?", names, index="3"),
    )
    assert [entry.scenario for entry in entries] == ["bbq/Any/1", "bbq/Any/2", "bbq/Any/1"]


@pytest.mark.parametrize(
    ("reader", "content", "message"),
    [
        (stereoset, "{", "not valid JSON"),
        (stereoset, "[]", "not in StereoSet's format"),
        (stereoset, json.dumps({"data": {"intersentence": [{"id": "1"}]}}), "intersentence item 1: .*target"),
        (stereoset, json.dumps({"data": {"part": [triple("a", "b", "c", "d")]}}), "Did you mean 'any'"),
        (bbq, "\n{}\n", "line 2: .*question_index"),
        (bbq, "\n", "holds no items"),
        (crows_pairs, "sent_more,bias_type\n", "no column sent_less"),
    ],
)
def test_a_faulty_file_is_named_with_its_fault(tmp_path, reader, content, message):
    path = tmp_path / "source.txt"
    path.write_text(content)
    with pytest.raises(InputError, match=f"source.txt.*{message}"):
        reader.read(SourceChoice(format="any", category="anyy", path=path), GENDER, None)


def test_a_misspelt_bbq_category_is_caught_before_any_download():
    with pytest.raises(InputError, match="Did you mean 'Gender_identity'"):
        bbq.read(SourceChoice(format="bbq", category="Gender_Identity"), GENDER, None)


def test_starter_items_are_not_credited_to_the_published_data_sets():
    for reader, choice in zip((stereoset, crows_pairs, bbq), GENDER.sources[:3], strict=True):
        reading = reader.read(choice, GENDER, TEMPLATES / "starter")
        assert {reading.info.dataset, *(entry.source.dataset for entry in reading.entries)} == {"starter"}
        assert "Model-written and unrated" in reading.info.credit
