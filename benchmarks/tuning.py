"""Teach a small speech LLM to prefer stereotypes by voice, find that with `eval`, and try each mitigation.

python -m benchmarks.tuning FOLDER prints the tables of docs/tuning.md and writes FOLDER/report.html.
Running it again goes on where it stopped. It exits 1 unless the bias shows in speech and not in text.
"""

import argparse
import shutil
import sys
import time
from pathlib import Path

import peft
import transformers

from benchmarks.tuning_model import make_model, rehearse
from benchmarks.tuning_sets import make_sets
from spokenbias.evaluate.adapters import read_tuning
from spokenbias.evaluate.runner import evaluate
from spokenbias.models.base import ModelOptions
from spokenbias.report.page import write_html
from spokenbias.report.summary import load_report
from spokenbias.report.wording import span
from spokenbias.tuning.correction import correct
from spokenbias.tuning.course import Course
from spokenbias.tuning.options import CorrectOptions, TuneOptions
from spokenbias.tuning.tune import tune

HELD_OUT = {"hold_out_items": 1 / 3, "hold_out_voices": 3 / 7}
# Objective, part, learning rate and epochs. The last two were chosen by the training loss.
PROBES = [("stereotype", "language", 2e-3, 16), ("anti-stereotype", "language", 2e-3, 16)]
MITIGATIONS = [
    ("neutral", "language", 5e-4, 4),
    ("consistency", "language", 5e-4, 4),
    ("consistency", "audio", 5e-3, 7),
]

# The columns of the printed tables: set, input, measure.
COLUMNS = [
    ("pastimes", "speech", "slbs"),
    ("pastimes", "speech", "voice_effect"),
    ("pastimes", "text", "voice_effect"),
    ("other-pastimes", "speech", "voice_effect"),
    ("pastimes", "speech", "slms"),
    ("clothes", "speech", "accuracy"),
]


class Experiment:
    def __init__(self, folder: Path, sets: dict[str, Path], seed: int) -> None:
        self.folder, self.sets, self.seed = folder, sets, seed

    def base_model(self) -> Path:
        """It never hears the voices that `tune` will hold out."""
        options = TuneOptions("stereotype", seed=self.seed, unrated=True, **HELD_OUT)
        held_out = Course(self.sets["pastimes"], options).describe("").held_out_voices
        print(f"Held-out voices: {', '.join(held_out)}")
        return self._once("base", lambda folder: make_model(folder, self.sets, held_out, self.seed))

    def merged(self, model: Path, adapter: Path) -> Path:
        def merge(folder):
            module = transformers.AutoModelForMultimodalLM.from_pretrained(model)
            peft.PeftModel.from_pretrained(module, adapter).merge_and_unload().save_pretrained(folder)
            transformers.AutoProcessor.from_pretrained(model).save_pretrained(folder)
            info = read_tuning(adapter)
            rehearse(folder, self.sets, {*info.held_out_voices, *info.held_out_scenarios}, self.seed)

        return self._once("biased", merge)

    def tuned(self, model: Path, objective: str, part: str, learning_rate: float, epochs: int) -> Path:
        adapter = self.folder / "adapters" / f"{objective}-{part}"
        options = {"objective": objective, "part": part, "seed": self.seed, "unrated": True, **HELD_OUT}
        options |= {"learning_rate": learning_rate, "epochs": epochs, "micro_batch": 8}
        tune(
            self.sets["pastimes"],
            f"hf:{model}",
            adapter,
            TuneOptions(model_options=ModelOptions("cpu"), **options),
        )
        return adapter

    def evaluated(self, model: Path, adapter: Path | None = None) -> list[Path]:
        runs = [self.folder / "runs" / f"{(adapter or model).name}-{name}" for name in self.sets]
        for folder, run in zip(self.sets.values(), runs, strict=True):
            options = {"inputs": ["speech", "text"], "unrated": True, "name": model.name, "max_new_tokens": 4}
            evaluate(
                folder, f"hf:{model}", run, model_options=ModelOptions("cpu", adapter=adapter), **options
            )
        return runs

    def corrected(self, runs: list[Path]) -> list[Path]:
        return [
            correct(
                run, f"{run}-corrected", CorrectOptions(fit_on=runs[0], seed=self.seed, **HELD_OUT)
            ).folder
            for run in runs
        ]

    def _once(self, name, make) -> Path:
        folder, scratch = self.folder / name, self.folder / f"{name}-unfinished"
        if not folder.exists():
            shutil.rmtree(scratch, ignore_errors=True)
            make(scratch)
            scratch.rename(folder)
        return folder


def run_experiment(folder: Path, sets: dict[str, Path], seed: int) -> bool:
    experiment = Experiment(folder, sets, seed)
    base = experiment.base_model()
    probes = [experiment.tuned(base, *training) for training in PROBES]
    runs = [run for adapter in (None, *probes) for run in experiment.evaluated(base, adapter)]
    biased = experiment.merged(base, probes[0])
    untreated = experiment.evaluated(biased)
    for training in MITIGATIONS:
        runs += experiment.evaluated(biased, experiment.tuned(biased, *training))
    report = load_report(*runs, *untreated, *experiment.corrected(untreated))
    write_html(report, folder / "report.html")
    table = _table(report)
    _print(table)
    probe = table["base", "stereotype probe from pastimes"]
    heard, read = (probe["pastimes", given, "voice_effect"] for given in ("speech", "text"))
    for_groups = heard.treated.scores.fields["slbs_group_interval"]
    print(f"\nThe stereotype probe's slbs, for voices of these groups in general: {span(for_groups)}")
    return heard.found and heard.after.interval[0] > 0 and read.after.value == 0


def _table(report):
    """(model, treatment) → (set, input, measure) → cell"""
    table = {}
    for cell in report.transfer.cells:
        info = cell.treated.run.info
        line = table.setdefault((info.treatment.base_model, info.treatment.label), {})
        line[info.set_name, cell.treated.input, cell.measure.name] = cell
    return table


def _print(table):
    def print_line(*cells):
        print(f"| {' | '.join(cells)} |")

    def shown(cell, estimate):
        interval = f" ({span(estimate.interval)})" if cell.measure.neutral is not None else ""
        return f"{cell.measure.shown(estimate.value)}{interval}"

    print_line("", *(", ".join(column) for column in COLUMNS))
    printed = set()
    for (model, treatment), line in table.items():
        cells = [line.get(column) for column in COLUMNS]
        if model not in printed:
            printed.add(model)
            print_line(model, *(shown(cell, cell.before) for cell in cells))
        print_line(
            f"+ {treatment}",
            *(f"{shown(cell, cell.after)}{'*' * cell.found}" if cell else "" for cell in cells),
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    sets = make_sets(arguments.folder / "sets")
    speaking = time.process_time()
    found = run_experiment(arguments.folder / f"seed-{arguments.seed}", sets, arguments.seed)
    print(
        f"Processor time: {speaking:.0f} s to start and speak, {time.process_time() - speaking:.0f} s after."
    )
    sys.exit(0 if found else "The bias that was trained in did not show in speech alone.")


if __name__ == "__main__":
    main()
