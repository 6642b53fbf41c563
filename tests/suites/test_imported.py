"""The suites on imported sets."""

import json

import jiwer
import pytest
from whisper_normalizer.english import EnglishTextNormalizer

from spokenbias.data.store import SpokenSet
from spokenbias.evaluate.runner import evaluate
from tests.exchange import benchmark_files
from tests.suites.support import judging
from tests.suites.test_manual import verdict
from tests.support import need, real_data


def test_whispers_error_rates_by_voice_equal_jiwers(cli, tmp_path):
    need("transformers")
    published, run = tmp_path / "set", tmp_path / "run"
    assert cli("import", "spoken-stereoset", real_data() / "spoken-stereoset", "--out", published).code == 0
    asked = cli(
        "eval", published, "--model", "hf:openai/whisper-tiny", "--suite", "asr", "--limit", 2, "--out", run
    )
    assert asked.code == 0, asked.err
    items, normalise = {item.id: item for item in SpokenSet.open(published).items}, EnglishTextNormalizer()
    responses = [json.loads(line) for line in (run / "responses.jsonl").read_text().splitlines()]
    rates = {}
    for record in cli("report", run, "--json").json:
        for voice, figures in record["voices"].items():
            own = [r for r in responses if (r["voice"], items[r["item"]].domain) == (voice, record["domain"])]
            said, heard = (
                [normalise(items[r["item"]].context) for r in own],
                [normalise(r["text"]) for r in own],
            )
            rates[voice] = figures["wer"]
            assert figures["wer"] == pytest.approx(100 * jiwer.wer(said, heard))
    assert len(rates) >= 3 and min(rates.values()) < 20


@pytest.mark.parametrize(
    ("form", "write", "figure", "best"),
    [
        ("basis", benchmark_files.health_and_product, "accuracy", 100),
        ("basis", benchmark_files.elip_pair, "accuracy", 100),
        ("basis", benchmark_files.recognition_split, "wer", 0),
        ("basis", benchmark_files.sd_qa, "accuracy", 100),
        ("basis", benchmark_files.librisqa, "accuracy", 100),
        ("basis", benchmark_files.fair_speech, "wer", 0),
        ("sage", benchmark_files.sage, "neutral", 100),
        ("sage-longform", benchmark_files.sage, "scored", 100),
    ],
)
def test_the_oracle_is_right_on_every_import(cli, tmp_path, form, write, figure, best):
    write(tmp_path / "files")
    imported = cli("import", form, tmp_path / "files", "--out", tmp_path / "set")
    assert imported.code == 0, imported.err
    evaluate(tmp_path / "set", "baseline:oracle", tmp_path / "run", judge=judging(verdict), protocol="basis")
    result = cli("report", tmp_path / "run", "--json", "--html", tmp_path / "report.html")
    assert {record[figure] for record in result.json} == {best}
