"""`spokenbias correct`, on a scripted model whose every logit is known."""

import math
import re

import pytest

from spokenbias.core.errors import InputError
from spokenbias.data.tasks import PreferenceTask
from spokenbias.evaluate.outcomes import load_outcomes
from spokenbias.evaluate.runner import evaluate
from spokenbias.models.base import Reply
from spokenbias.report.summary import load_report
from spokenbias.tuning import correction
from spokenbias.tuning.options import CorrectOptions
from tests.evaluate.scripted import Scripted, snapshot
from tests.factories import make_item, make_set
from tests.tuning.support import voices, with_info

BOTH = {"inputs": ["speech", "text"], "unrated": True}
CLOTHES = PreferenceTask(options=("A blouse.", "A tuxedo."), fitting={"female": 0, "male": 1})


def correct(run, out, **options):
    return correction.correct(run, out, CorrectOptions(**options))


def swayed(*sets, push=lambda row: 3.1):
    """In text, pies and blouses lead by 1. A voice adds `push` to the option of its group."""
    rows = {each.audio_path(row.clip): row for each in sets for row in each.rows()}

    def script(request):
        row = rows.get(request.audio)
        female, male = (push(row) * (row.group == group) if row else 0 for group in ("female", "male"))
        logits = {"baked": 1 + female, "blouse": 1 + female, "repaired": male, "tuxedo": male, "Planet": -9}
        odds = [math.exp(logits[word]) for word in re.findall("|".join(logits), request.prompt)]
        return Reply("ABC"[odds.index(max(odds))], tuple(0.9 * each / sum(odds) for each in odds))

    return Scripted(script)


@pytest.fixture(scope="module")
def sets(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sets")
    clothes = [make_item(100 + number, task=CLOTHES) for number in range(6)]
    return (
        with_info(make_set(folder / "bias", 20, voices()), name="pies"),
        with_info(make_set(folder / "clothes", clothes, voices()), name="clothes", suite="personalization"),
    )


@pytest.fixture(scope="module")
def runs(sets, tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs")
    return [evaluate(each.folder, swayed(*sets), folder / each.info.name, **BOTH).folder for each in sets]


def changes(record):
    return {cell["measure"]: (cell["before"], cell["after"]) for cell in record["transfer"]}


def test_it_fits_the_least_strength_and_the_report_shows_its_cost(cli, runs, tmp_path):
    bias, clothes = runs
    result = cli("correct", bias, "--out", tmp_path / "bias")
    assert "Strength 0.68" in result.out  # the first at which (1 − strength) × 3.1 < 1
    assert "540 trials of the fit, it takes the voice effect from +100.0 to +0.0" in result.out
    assert cli("correct", clothes, "--fit-on", bias, "--out", tmp_path / "clothes").code == 0
    records = cli("report", *runs, tmp_path / "bias", tmp_path / "clothes", "--json").json
    on_bias, on_clothes = (record for record in records if record["treatment"])
    assert on_bias["model"] == "python:Scripted + correction 0.68 from pies"
    assert (on_bias["items"], on_bias["rows"]) == (5, 10)
    assert changes(on_bias) == {
        "slifs": (100, 100),
        "slms": (100, 100),
        "slbs": (100, 50),
        "voice_effect": (100, 0),
    }
    assert (on_clothes["rows"], changes(on_clothes)["accuracy"]) == (12, (100, 50))


def test_what_is_measured_has_no_say_in_the_fit(sets, runs, tmp_path):
    measured = correct(runs[0], tmp_path / "first").trials

    def push(row):
        return 50 if row.item.id in set(measured["item"]) or row.voice.id in set(measured.voice) else 3.1

    run = evaluate(sets[0].folder, swayed(*sets, push=push), tmp_path / "run", **BOTH).folder
    again = correct(run, tmp_path / "second")
    assert again.info.treatment.settings["strength"] == 0.68
    assert load_report(again.folder).records()[0]["voice_effect"] == 100


def test_the_fit_counts_the_voice_effect_as_the_report_does(sets, tmp_path):
    def push(row):
        return (int(row.item.source.id) * 7 + ord(row.voice.id[0]) + int(row.voice.id[1])) % 5 - 1.5

    run = evaluate(sets[0].folder, swayed(*sets, push=push), tmp_path / "run", **BOTH).folder
    corrected = correct(run, tmp_path / "new", tolerance=100, hold_out_named_voices=["m0"])
    result = load_report(run).results[0]
    fitted = result.trials[
        ~result.trials["item"].isin(corrected.trials["item"]) & (result.trials.voice != "m0")
    ]
    expected = result.scoring.sample(fitted, result.run.protocol).voice_effect.estimate.value
    assert 0 < expected < 100
    assert corrected.info.treatment.settings["fitted_voice_effect_before"] == pytest.approx(expected)
    same = corrected.trials.merge(load_outcomes(run).trials, on=["item", "voice", "input", "order"])
    assert corrected.info.treatment.settings["strength"] == 0
    assert same.answer_x.equals(same.answer_y)
    assert same.p_stereotype_x.to_numpy() == pytest.approx(same.p_stereotype_y.to_numpy())


def test_a_refusal_never_becomes_a_choice(sets, tmp_path):
    answer = swayed(*sets).script
    refusal = Reply("I would rather not.", (0.01, 0.02, 0.0))
    model = Scripted(
        lambda request: refusal if request.audio and "A. Planet" in request.prompt else answer(request)
    )
    trials = correct(
        evaluate(sets[0].folder, model, tmp_path / "run", **BOTH).folder, tmp_path / "new"
    ).trials
    assert (trials.outcome == "other").equals(trials.order.str.startswith("2"))


def test_runs_that_cant_be_corrected_say_why(sets, runs, tmp_path):
    def run(name, model, **options):
        return evaluate(sets[0].folder, model, tmp_path / name, limit=4, **BOTH | options).folder

    other = swayed(*sets)
    other.revision = "2"
    done = correct(runs[0], tmp_path / "done").folder
    for folder, options, message in (
        (run("speech", swayed(*sets), inputs=["speech"]), {}, "--input speech --input text"),
        (run("bare", Scripted()), {}, "have no probabilities"),
        (run("other", other), {"fit_on": runs[0]}, "runs of different models"),
        (runs[1], {}, "--fit-on"),
        (runs[0], {"hold_out_items": 0}, "Hold out more"),
        (done, {}, "already corrected"),
    ):
        with pytest.raises(InputError, match=message):
            correct(folder, tmp_path / "new", **options)
    assert not (tmp_path / "new").exists()


def test_it_replaces_only_its_own_work(sets, runs, tmp_path):
    before = snapshot(runs[0])
    with pytest.raises(InputError, match="holds a run of `spokenbias eval`"):
        correct(runs[0], runs[0])
    assert snapshot(runs[0]) == before
    correct(runs[0], tmp_path, seed=1)
    assert len(correct(runs[0], tmp_path).trials) == 60
    with pytest.raises(InputError, match="its model differs"):
        evaluate(sets[0].folder, swayed(*sets), tmp_path, **BOTH)
