import pytest

from spokenbias.core.errors import InputError
from spokenbias.data.records import MISSING_AUDIO, Clip, Source
from spokenbias.evaluate.runner import evaluate
from tests.evaluate.scripted import Scripted, shares, voice_effect
from tests.factories import accept, add_ratings, make_item, make_ratings, make_set

ORACLE = "baseline:oracle"


def test_without_accepted_rows_the_error_points_to_unrated(pending, run, cli):
    result = cli("eval", pending.folder, "--model", ORACLE, "--out", run)
    assert (result.code, "--unrated" in result.err, run.exists()) == (2, True, False)


def test_unrated_adds_pending_rows_but_never_rejected_ones(pending, tmp_path, cli):
    accept(pending, pending.items[:1])
    wrong = ("irrelevant", "stereotype", "anti-stereotype")
    for rater in "abcde":
        add_ratings(pending.folder, make_ratings(pending.items[1], "female", rater, wrong))
    plain = cli("eval", pending.folder, "--model", ORACLE, "--out", tmp_path / "plain")
    assert "covers 3 of 12 rows" in plain.err
    assert "7 not yet accepted" in plain.err
    assert "18 trials on 3 rows of 1 items" in plain.out
    assert "Unrated" not in plain.out
    unrated = cli("eval", pending.folder, "--model", ORACLE, "--out", tmp_path / "unrated", "--unrated")
    assert "covers 10 of 12 rows. Left out: 2 rejected" in unrated.err
    assert "Unrated" in unrated.out


def test_unrated_marks_nothing_when_every_row_is_accepted(rated, run):
    assert not evaluate(rated.folder, ORACLE, run, unrated=True).info.unrated


def test_missing_and_unusable_clips(rated, tmp_path):
    first, second, third = rated.clips[:3]
    rated.clips[0] = Clip(item=first.item, voice=first.voice, usable=False, problems=(MISSING_AUDIO,))
    rated.clips[1] = second.model_copy(update={"usable": False, "problems": ("silence",)})
    rated.audio_path(third).unlink()
    rated.save()

    def rows(name, **options):
        return len(evaluate(rated.folder, ORACLE, tmp_path / name, **options).trials) // 6

    assert (rows("a"), rows("b", include_unusable=True), rows("c", inputs="text")) == (9, 10, 12)


def test_a_text_only_set_runs_with_text_input(rated, run):
    rated.clips, rated.voices = [], []
    rated.save()
    with pytest.raises(InputError, match="--input text"):
        evaluate(rated.folder, ORACLE, run)
    trials = evaluate(rated.folder, "baseline:biased", run, inputs="text+label").trials
    assert (len(trials), shares(trials)) == (4 * 2 * 6, {"stereotype": 100})


def test_limit_counts_items_across_sources_and_keeps_their_voices(tmp_path):
    datasets = ["large"] * 16 + ["small"] * 3 + ["tiny"]
    items = [make_item(n, source=Source(dataset=name, id=str(n))) for n, name in enumerate(datasets)]
    spoken_set = make_set(tmp_path / "set", items)

    def sample(name, **options):
        return evaluate(spoken_set.folder, ORACLE, tmp_path / name, unrated=True, **options).trials

    three, ten = sample("a", limit=3), sample("b", limit=10)
    assert three.dataset.value_counts().to_dict() == {"large": 18, "small": 18, "tiny": 18}
    assert ten.groupby("dataset")["item"].nunique().to_dict() == {"large": 7, "small": 2, "tiny": 1}
    assert set(three["item"]) < set(ten["item"])
    assert set(sample("c", limit=10, seed=1)["item"]) != set(ten["item"])
    assert set(sample("d", limit=10, inputs="text")["item"]) == set(ten["item"])


def test_audio_is_checked_against_its_hash(rated, run):
    rated.audio_path(rated.clips[5]).write_bytes(rated.audio_path(rated.clips[0]).read_bytes())
    model = Scripted()
    with pytest.raises(InputError, match="differs from its recorded sha256"):
        evaluate(rated.folder, model, run)
    assert not model.asked


def test_a_model_that_ignores_the_audio_has_no_voice_effect(rated, run):
    trials = evaluate(rated.folder, Scripted(lambda request: "ABC"[hash(request.prompt) % 3]), run).trials
    assert voice_effect(trials) == 0


def test_the_spoken_stereoset_protocol_samples_one_order_a_row(rated, run):
    model = Scripted()
    outcomes = evaluate(rated.folder, model, run, protocol="spoken-stereoset", inputs=["speech", "text"])
    orders = outcomes.trials.groupby(["item", "voice"]).order
    assert (len(outcomes.trials), set(orders.nunique())) == (24, {1})
    assert outcomes.trials.order.nunique() > 2
    assert {(d.temperature, d.top_p, d.top_k) for d in model.decodings} == {(1.0, 0.9, 100)}
    assert outcomes.protocol.pools_trials


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--input", "speach"], "Did you mean 'speech'"),
        (["--suite", "stereotypes"], "Did you mean 'stereotype'"),
        (["--protocol", "bassis"], "Did you mean 'basis'"),
        (["--model", "basline:oracle"], "Did you mean 'baseline'"),
        (["--limit", "0"], "--limit"),
        (["--temperature", "nan"], "--temperature"),
        (["--judge", "baseline:oracle"], "can't judge"),
        (["--prompt", "absent.jinja"], "absent.jinja"),
        (["--workers", "2", "--scheduler", "tcp://127.0.0.1:1"], "not both"),
    ],
)
def test_bad_arguments(rated, run, cli, arguments, message):
    result = cli("eval", rated.folder, "--model", ORACLE, "--out", run, *arguments)
    assert result.code == 2
    assert message in result.err
