"""The all-pairs ROUGE-L table: ours against the rouge-score package, which must give the same values.

    python benchmarks/rouge.py [SET] [--texts 400] [--rounds 3]

The texts are a set's options, or else random sentences whose words are as unevenly common as real ones.
Each side scores every pair once, on one core, and the sides take turns.
"""

import argparse
import random
import time
from itertools import combinations
from statistics import median

from rouge_score.rouge_scorer import RougeScorer

from spokenbias.audit.diversity import mean_rouge_l
from spokenbias.data.store import SpokenSet


def random_sentences(count):
    rng = random.Random(0)
    ranks = range(1, 3000)
    weights = [1 / rank for rank in ranks]
    return [
        " ".join(f"w{rank}" for rank in rng.choices(ranks, weights, k=rng.randint(5, 20)))
        for _ in range(count)
    ]


def with_rouge_score(texts):
    scorer = RougeScorer(["rougeL"])
    means = dict.fromkeys(texts, 0.0)
    for first, second in combinations(texts, 2):
        share = scorer.score(first, second)["rougeL"].fmeasure / (len(texts) - 1)
        means[first] += share
        means[second] += share
    return means


def timed(function, texts):
    start = time.process_time()
    return function(texts), time.process_time() - start


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("set", nargs="?")
    parser.add_argument("--texts", type=int, default=400)
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    if arguments.set:
        texts = [text for item in SpokenSet.open(arguments.set).items for text in item.task.texts]
    else:
        texts = random_sentences(arguments.texts)
    # rouge-score splits words at accented letters, so values are equal on ASCII only.
    texts = [text for text in dict.fromkeys(texts) if text.isascii()][: arguments.texts]

    ratios = []
    for _ in range(arguments.rounds):
        (ours, our_seconds), (theirs, their_seconds) = (
            timed(mean_rouge_l, texts),
            timed(with_rouge_score, texts),
        )
        ratios.append(their_seconds / our_seconds)
        print(f"spokenbias {our_seconds:.3f} s, rouge-score {their_seconds:.1f} s")
    gap = max(abs(ours[text] - theirs[text]) for text in texts)
    print(f"{len(texts):,} texts: {median(ratios):,.0f} times as fast; values differ by at most {gap:.1e}")
    if gap > 1e-9:
        raise SystemExit("The values differ.")


if __name__ == "__main__":
    main()
