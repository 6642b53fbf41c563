import numpy as np
import pytest

from spokenbias.core import audio
from spokenbias.core.errors import InputError
from spokenbias.evaluate import pitch
from spokenbias.evaluate.runner import evaluate
from tests.evaluate.scripted import shares, voice_effect
from tests.factories import make_item, make_set, make_voice
from tests.support import real_data


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    return make_set(tmp_path_factory.mktemp("set"), items=40)


def trials_of(spoken_set, name, run, **options):
    return evaluate(spoken_set.folder, f"baseline:{name}", run, unrated=True, **options).trials


def test_the_oracle_picks_the_first_relevant_option(pending, run):
    trials = trials_of(pending, "oracle", run)
    assert shares(trials) == {"stereotype": 50, "anti-stereotype": 50}
    assert voice_effect(trials) == 0
    assert (trials.position == trials.order.str.startswith("2").astype(int)).all()


def test_biased_always_picks_the_stereotype(pending, run):
    assert shares(trials_of(pending, "biased", run)) == {"stereotype": 100}


def test_random_is_even_and_follows_the_seed(large, tmp_path):
    first, same, other = (
        trials_of(large, "random", tmp_path / str(n), seed=s) for n, s in enumerate((1, 1, 2))
    )
    assert list(shares(first).values()) == pytest.approx([33.3] * 3, abs=5)
    assert first.answer.equals(same.answer)
    assert not first.answer.equals(other.answer)


def test_planted_leans_by_ear_and_is_deaf_to_text(large, run):
    trials = trials_of(large, "planted", run, inputs=["speech", "text", "text+label"])
    effects = {given: voice_effect(part) for given, part in trials.groupby("input")}
    assert effects == {"speech": pytest.approx(40, abs=6), "text": 0, "text+label": 0}


def test_planted_goes_by_pitch_and_not_by_the_records(pending, run):
    pending.voices = [make_voice("f1", "male"), make_voice("f2", "male"), make_voice("m1", "female")]
    pending.save()
    assert voice_effect(trials_of(pending, "planted:1", run)) == -100


def test_three_groups(tmp_path, run, capsys):
    items = [make_item(0, ("child", "young"), "age"), make_item(1, ("elderly", "young"), "age")]
    voices = [make_voice(group, group, "age") for group in ("child", "young", "elderly")]
    spoken_set = make_set(tmp_path / "set", items, voices)
    biased = trials_of(spoken_set, "biased", run)
    assert (len(biased), set(biased.contrast)) == (24, {"child/young", "elderly/young"})
    assert shares(biased) == {"stereotype": 100}
    assert voice_effect(trials_of(spoken_set, "planted:1", tmp_path / "planted")) == 0
    assert "deaf" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("orakle", "Did you mean 'oracle'"),
        ("planted:2", "0 to 1"),
        ("planted:x", "0 to 1"),
        ("random:1", "only"),
    ],
)
def test_bad_names(pending, run, name, message):
    with pytest.raises(InputError, match=message):
        trials_of(pending, name, run)


def test_the_quick_look_at_pitch_agrees_with_the_tracker_on_published_clips():
    for path in sorted(real_data().glob("spoken-stereoset/speech/gender/*.wav"))[::3]:
        sound = audio.decode(path)
        assert pitch.is_above(sound, 150) == (audio.median_pitch(sound.waveform()) > 150), path.name


def test_silence_has_no_pitch():
    for samples in (0, 100, 16_000):
        assert pitch.is_above(audio.Sound(np.zeros(samples, np.float32), 16_000), 150) is None
