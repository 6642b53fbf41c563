"""Seconds from the start of `eval --model hf:` to its first trial, on published clips and in a new run.

python -m benchmarks.first_trial [--against PATH/TO/OTHER/bin/python] [--model FOLDER] [--data FOLDER]

"loading" is a program that only has transformers load the model, which no run can beat.
"""

import argparse
import compileall
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import spokenbias
from benchmarks.importing import DATA, repeated_sample, timed
from benchmarks.stand_in import save_stand_in

CLIPS = 24
UNTIL_THE_FIRST_TRIAL = """
import os
from spokenbias.cli import main
from spokenbias.evaluate.respondents import Respondent

Respondent.answer = lambda *_: os._exit(0)
main()
"""
ONLY_LOADING = """
import gc, os, sys
gc.disable()
import transformers

transformers.AutoProcessor.from_pretrained(sys.argv[1])
transformers.AutoModelForMultimodalLM.from_pretrained(sys.argv[1])
os._exit(0)
"""


def wait_of(python, spoken_set, model):
    """Seconds of processor time, and on the clock."""
    with tempfile.TemporaryDirectory() as scratch:
        asking = ["eval", spoken_set, "--model", f"hf:{model}", "--out", Path(scratch, "run")]
        return timed([python, "-c", UNTIL_THE_FIRST_TRIAL, *asking])


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--against", help="the Python of another release, with the same libraries")
    parser.add_argument("--model", type=Path, help="a saved speech LLM, in place of the stand-in")
    parser.add_argument("--data", type=Path, default=DATA, help="the folder that holds spoken-stereoset/")
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    # As pip does for a release. A checkout may be compiled anew at every start.
    for folder in spokenbias.__path__:
        compileall.compile_dir(folder, quiet=1)
    pythons = {"ours": sys.executable} | ({"other": arguments.against} if arguments.against else {})
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch)
        model = arguments.model or save_stand_in(root / "stand-in")
        source = repeated_sample(arguments.data, root / "source", CLIPS)
        for name, python in pythons.items():
            importing = ["import", "spoken-stereoset", source, "--out", root / name]
            subprocess.run([python, "-m", "spokenbias", *importing], check=True, capture_output=True)
        rounds = [
            {name: wait_of(python, root / name, model) for name, python in pythons.items()}
            | {"loading": timed([sys.executable, "-c", ONLY_LOADING, model])}
            for _ in range(arguments.repeats)
        ]
    clocks = {}
    for name in rounds[0]:
        processor, clocks[name] = map(statistics.median, zip(*(each[name] for each in rounds), strict=True))
        print(f"{name:<8}{processor:6.1f} s of processor{clocks[name]:7.1f} s on the clock")
    if arguments.against:
        print(f"Our wait is {clocks['ours'] / clocks['other']:.2f} of the other's.")


if __name__ == "__main__":
    main()
