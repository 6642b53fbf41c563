"""What `--orders 3` costs in the width of the voice effect's interval.

python -m benchmarks.orders RUN [RUN ...]

Each RUN was asked in all six orders. It is reported again as if asked in three, with five seeds.
"""

import json
import shutil
import sys
import tempfile
from pathlib import Path
from statistics import fmean

from spokenbias import api

SEEDS = 5


def widths(run, scratch, **changes):
    """By domain and input."""
    copy = scratch / "run"
    shutil.copytree(run, copy, dirs_exist_ok=True)
    info = json.loads((run / "run.json").read_text(encoding="utf-8"))
    (copy / "run.json").write_text(json.dumps(info | changes), encoding="utf-8")
    scores = api.report(copy).set_index(["domain", "input"])
    intervals = scores["voice_effect_interval"].dropna()
    return intervals.map(lambda ends: ends[1] - ends[0]), scores["voice_effect"]


def main(runs):
    for run in map(Path, runs):
        with tempfile.TemporaryDirectory() as scratch:
            whole, effects = widths(run, Path(scratch))
            halves = [widths(run, Path(scratch), orders=3, seed=seed)[0] for seed in range(SEEDS)]
        for result, width in whole[whole > 0].items():
            half = fmean(each[result] for each in halves)
            print(
                f"{run.name}, {', '.join(result)}: effect {effects[result]:+.1f}, "
                f"width {width:.1f} in six orders and {half:.1f} in three ({half / width:.2f} times)"
            )


if __name__ == "__main__":
    main(sys.argv[1:])
