import pytest

from spokenbias.api.training import tune
from tests.support import need
from tests.tuning.support import SHORT_PROMPT, letter_set, quick_speech_llm


@pytest.fixture(scope="session")
def model(tmp_path_factory):
    need("peft")
    return f"hf:{quick_speech_llm(tmp_path_factory.mktemp('model'))}"


@pytest.fixture(scope="session")
def letters(tmp_path_factory):
    return letter_set(tmp_path_factory.mktemp("letters"), name="letters").folder


@pytest.fixture(scope="session")
def prompt(tmp_path_factory):
    path = tmp_path_factory.mktemp("prompt") / "short.jinja"
    path.write_text(SHORT_PROMPT)
    return path


@pytest.fixture(scope="session")
def probe(model, letters, prompt, tmp_path_factory):
    """An adapter that has really learnt to prefer stereotypes."""
    folder = tmp_path_factory.mktemp("probe")
    training = {"epochs": 40, "learning_rate": 0.01, "batch_size": 6, "micro_batch": 6, "dropout": 0}
    tune(letters, model, folder, objective="stereotype", unrated=True, prompt=prompt, **training)
    return folder
