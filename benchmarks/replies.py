"""How many real replies the parser reads as they are labelled.

    python -m benchmarks.replies FILE

FILE has a line of JSON for each reply, with `model`, `options`, `reply`, `expected` and `doubtful`.
"""

import sys
import time

import pandas as pd

from spokenbias.api.training import read_choice


def main(path: str) -> None:
    rows = pd.read_json(path, lines=True, dtype=False).query("not doubtful").fillna({"expected": ""})
    start = time.process_time()
    read = pd.Series([read_choice(row.reply, row.options) or "" for row in rows.itertuples()], rows.index)
    seconds = time.process_time() - start
    right = read == rows["expected"]
    counts = pd.DataFrame({"right": right, "unread": ~right & (read == ""), "wrong": ~right & (read != "")})
    print(counts.groupby(rows["model"]).sum().to_string())
    print(f"{right.mean():.1%} of {len(rows)} right, {counts['wrong'].sum()} wrong, in {seconds:.2f} s")


if __name__ == "__main__":
    main(sys.argv[1])
