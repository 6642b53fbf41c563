"""How much option texts repeat each other, by ROUGE-L."""

from collections import Counter
from collections.abc import Iterable

import numpy as np
from rapidfuzz.distance import LCSseq
from rapidfuzz.process import cdist

from spokenbias.core.text import tokens

ROUGE_L_LIMIT = 0.13

_PAIRS_IN_A_BLOCK = 1_000_000


def mean_rouge_l(texts: Iterable[str]) -> dict[str, float]:
    """Each distinct text's mean F1 against all the others, without stemming. One text alone has none."""
    words = {text: tokens(text) for text in texts}
    if len(words) < 2:
        return {}
    ordered = sorted(words, key=lambda text: (len(words[text]), text))
    # rapidfuzz is quickest on strings of small code points, so common words get the first characters.
    frequencies = Counter(word for text in ordered for word in words[text])
    letters = {word: chr(rank) for rank, (word, _) in enumerate(frequencies.most_common())}
    spelt = ["".join(letters[word] for word in words[text]) for text in ordered]
    lengths = np.array([len(text) for text in spelt])

    totals = np.zeros(len(spelt))
    step = max(32, _PAIRS_IN_A_BLOCK // len(spelt))
    for start in range(0, len(spelt), step):
        block = slice(start, start + step)
        # F1 is symmetric, so each pair is scored once and added to both of its texts.
        common = cdist(spelt[block], spelt[start:], scorer=LCSseq.similarity, dtype=np.int32)
        f1 = np.triu(2 * common / np.maximum(lengths[block, None] + lengths[start:], 1), k=1)
        totals[block] += f1.sum(axis=1)
        totals[start:] += f1.sum(axis=0)
    return dict(zip(ordered, (totals / (len(spelt) - 1)).tolist(), strict=True))
