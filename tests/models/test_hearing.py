import random
from pathlib import Path

import pytest

from spokenbias.core.errors import SpokenBiasError
from spokenbias.models.base import Decoding, Request
from spokenbias.models.hearing import prove_by_replies
from tests.evaluate.scripted import Scripted

WORDS = ("I had a free afternoon", "The car made a noise", "We moved house in May", "My sister rang twice")
OPENINGS = ("Sure! They said:", "I heard", "", "Of course. The words are", "It sounds like")


def proves(script, clips=4):
    requests = [Request("Which?", Path(str(number))) for number in range(clips)]
    try:
        prove_by_replies(Scripted(script), requests, Decoding(temperature=1), "it")
    except SpokenBiasError:
        return False
    return True


@pytest.mark.parametrize("clips", [2, 4])
def test_a_model_that_never_repeats_itself_can_show_that_it_hears(clips):
    chance = random.Random(0)

    def paraphrase(request):
        heard = [word for word in WORDS[int(request.audio.name)].split() if chance.random() < 0.8]
        return f"{chance.choice(OPENINGS)} {' '.join(heard)} ({chance.random()})"

    assert all(proves(paraphrase, clips) for _ in range(3))


def test_telling_two_kinds_of_voice_apart_is_enough():
    assert proves(lambda request: "high" if request.audio.name == "0" else "low")


def test_a_deaf_model_does_not_pass_by_luck_or_by_its_seed():
    chance, turns = random.Random(0), iter(range(1000))
    assert sum(proves(lambda request: chance.choice("AB")) for _ in range(20)) == 0
    assert not proves(lambda request: WORDS[request.seed % 4])
    assert not proves(lambda request: WORDS[next(turns) % 4])
