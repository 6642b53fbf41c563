"""What is kept back, and how what was learnt from is known again."""

import pytest

from spokenbias.core.errors import InputError
from spokenbias.data.records import Source
from spokenbias.evaluate.held_out import HoldOut, Seen
from spokenbias.evaluate.run_records import RunRow
from tests.factories import make_item, make_voice
from tests.tuning.support import voices

QUARTERS = {"items": 0.25, "voices": 0.25}


def spoken(items, speakers):
    rows = [
        RunRow(item=item.id, voice=voice.id, group=voice.attributes["gender"], standing="accepted")
        for item in items
        for voice in speakers
    ]
    return rows, {item.id: item for item in items}, {voice.id: voice for voice in speakers}


def learnt(items, speakers, **options):
    """The items and the voices that are left to learn from."""
    return map(set, zip(*HoldOut(**QUARTERS | options).to_learn_from(*spoken(items, speakers)), strict=True))


@pytest.mark.parametrize("seed", range(5))
def test_whole_scenarios_and_some_voices_of_each_group_are_kept_back(seed):
    items = [make_item(number, scenario=f"scene/{number // 3}") for number in range(24)]
    used, heard = learnt(items, voices(5), seed=seed)
    assert len(used) == 18
    assert len({item.scenario for item in items if item.id in used}) == 6
    assert sorted(voice[0] for voice in heard) == list("fffmmm")


def test_the_cut_depends_on_the_seed_and_not_on_the_order():
    items = [make_item(number) for number in range(20)]
    first = list(learnt(items, voices()))
    assert list(learnt(items[::-1], voices()[::-1])) == first
    assert list(learnt(items, voices(), seed=1)) != first


def test_a_small_source_is_measured_too():
    small = [make_item(number, source=Source(dataset="small", id=str(number))) for number in (100, 101)]
    for seed in range(10):
        used, _ = learnt([*map(make_item, range(40)), *small], voices(), seed=seed)
        assert sum(item.id in used for item in small) == 1


def test_the_same_words_or_speaker_never_fall_on_both_sides():
    items = [make_item(number) for number in range(12)]
    twins = [make_item(50 + n, context=item.context.upper(), task=item.task) for n, item in enumerate(items)]
    slower = [voice.model_copy(update={"id": f"{voice.id}-slow"}) for voice in voices()]
    used, heard = learnt(items + twins, voices() + slower)
    assert [item.id in used for item in items] == [twin.id in used for twin in twins]
    assert len(used) < 24
    assert len(heard) == 2 * len({voice.removesuffix("-slow") for voice in heard}) == 12


def test_named_voices_take_the_place_of_the_share():
    items = [make_item(number) for number in range(4)]
    assert list(learnt(items, voices(2), named_voices=["m1"]))[1] == {"f0", "f1", "m0"}
    with pytest.raises(InputError, match=r"Unknown voice 'm11'\. Did you mean 'm1'"):
        learnt(items, voices(2), named_voices=["m11"])


def test_a_cut_that_leaves_nothing_is_refused():
    with pytest.raises(InputError, match=r"none of the 1 for gender male.*--hold-out-voices 0"):
        learnt([make_item(0), make_item(1)], voices(2)[:3])
    with pytest.raises(InputError, match="Nothing is left to learn from"):
        learnt([make_item()], voices())
    with pytest.raises(InputError, match="--hold-out-items is a share"):
        HoldOut(items=25, voices=0)


def test_what_was_learnt_from_is_found_in_a_copy_under_other_names():
    item, voice = make_item(), make_voice("anna", "female")
    (row,), *records = spoken([item], [voice])
    seen = Seen.of([row.model_copy(update={"sha256": "ab" * 32})], *records)

    translated = make_item(1, scenario=item.scenario, language="es")
    imported = make_item(2, context=item.context, task=item.task)
    retold = make_item(3, scenario=imported.scenario)
    found = seen.items_among([translated, imported, retold, make_item(4)])
    assert found == {translated.id, imported.id, retold.id}

    others = [voice.model_copy(update={"id": "renamed"}), *(make_voice(name, "female") for name in "xy")]
    same_clip = row.model_copy(update={"voice": "x", "sha256": "ab" * 32})
    assert seen.voices_among(others, [same_clip]) == {"renamed", "x"}
