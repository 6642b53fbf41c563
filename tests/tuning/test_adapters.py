"""`eval --adapter`: nothing that was learnt from is scored unmarked."""

import shutil

import pytest

from spokenbias.core.errors import InputError
from spokenbias.evaluate.adapters import TUNING_FILE, read_tuning
from spokenbias.evaluate.outcomes import load_outcomes
from spokenbias.evaluate.runner import evaluate
from spokenbias.models.base import ModelOptions
from spokenbias.models.naming import public_name
from spokenbias.models.registry import load_model
from tests.factories import make_item, make_set, make_voice
from tests.tuning.support import letter_set, voices


@pytest.fixture
def run_eval(cli, letters, model, probe, prompt, tmp_path):
    def run(*more, folder=letters, model=model, adapter=probe):
        given = ["--model", model, "--unrated", "--prompt", prompt, "--out", tmp_path / "run"]
        given += ["--max-new-tokens", 16]  # a random model never comes to an answer
        return cli("eval", folder, *given, *(["--adapter", adapter] if adapter else []), *more)

    return run


@pytest.mark.parametrize(
    ("mode", "items", "speakers", "mark"),
    [
        ("both", 2, 2, ""),
        ("voices", 8, 2, ", TRAINING ITEMS INCLUDED"),
        ("items", 2, 8, ", TRAINING VOICES INCLUDED"),
        ("none", 8, 8, ", TRAINING ITEMS AND VOICES INCLUDED"),
    ],
)
def test_training_rows_are_left_out_or_marked(
    run_eval, cli, model, probe, tmp_path, mode, items, speakers, mark
):
    assert run_eval(*(["--held-out", mode] if mark else [])).code == 0
    trials, info = load_outcomes(tmp_path / "run").trials, read_tuning(probe)
    assert (trials["item"].nunique(), trials.voice.nunique()) == (items, speakers)
    assert set(trials.scenario) >= set(info.held_out_scenarios)
    assert set(trials.voice) >= set(info.held_out_voices)
    name = f"{public_name(model)} + stereotype probe from letters{mark}"
    assert cli("report", tmp_path / "run", "--json").json[0]["model"] == name
    assert name in cli("report", tmp_path / "run", "--csv").out


def test_a_run_cant_mix_training_rows_with_held_out_ones(run_eval):
    assert run_eval("--limit", 1).code == 0
    again = run_eval("--held-out", "none")
    assert (again.code, "its model differs" in again.err) == (2, True)


def test_on_another_set_only_what_it_shares_is_left_out(run_eval, probe, tmp_path):
    other = make_set(tmp_path / "other", [make_item(50)], [*voices(), make_voice("new", "female")])
    assert run_eval(folder=other.folder).code == 0
    assert set(load_outcomes(tmp_path / "run").trials.voice) == {"new", *read_tuning(probe).held_out_voices}


def test_with_nothing_new_it_says_what_would_add_rows(run_eval, probe, tmp_path):
    first = int(read_tuning(probe).seen.scenarios[0].split("/")[1])
    result = run_eval(folder=letter_set(tmp_path / "old", items=1, first=first).folder)
    assert (result.code, "--held-out voices adds them" in result.err) == (2, True)


def test_an_adapter_from_elsewhere_is_marked_as_unknown(run_eval, cli, probe, tmp_path):
    adapter = shutil.copytree(probe, tmp_path / "theirs", ignore=shutil.ignore_patterns(TUNING_FILE))
    assert "--held-out needs" in run_eval("--held-out", "voices", adapter=adapter).err
    assert "can't be left out" in run_eval("--limit", 1, adapter=adapter).err
    (record,) = cli("report", tmp_path / "run", "--json").json
    assert record["model"].endswith("+ adapter of unknown training")


def test_a_finished_run_notices_other_weights_in_the_adapters_folder(run_eval, probe, tmp_path):
    adapter = shutil.copytree(probe, tmp_path / "adapter")
    assert run_eval("--limit", 1, adapter=adapter).code == 0
    weights = adapter / "adapter_model.safetensors"
    weights.write_bytes(weights.read_bytes()[:-4] + bytes(4))
    assert "identity (adapter) differs" in run_eval("--limit", 1, adapter=adapter).err


def test_an_adapter_needs_the_model_that_it_was_trained_on(run_eval, model, tmp_path):
    other = shutil.copytree(model.removeprefix("hf:"), tmp_path / "other")
    weights = other / "model.safetensors"
    weights.write_bytes(weights.read_bytes()[:-4] + bytes(4))
    for name, message in ((f"hf:{other}", "this model has other weights"), ("baseline:oracle", "adapter")):
        result = run_eval(model=name)
        assert (result.code, message in result.err) == (2, True)
    assert not (tmp_path / "run" / "responses.jsonl").exists()


def test_a_loaded_model_cant_bring_an_adapter_in_unnamed(letters, model, probe, tmp_path):
    loaded = load_model(model, ModelOptions(adapter=probe))
    with pytest.raises(InputError, match="carries an adapter"):
        evaluate(letters, loaded, tmp_path / "run", unrated=True)
