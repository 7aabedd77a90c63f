"""Estimating an n-gram language model from sentences, with Kneser-Ney smoothing."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from ...base.arrays import Array
from .bigram import END, START
from .ngram import Grams, NGram

# The counts that have a discount of their own. The last stands for all higher ones too.
KINDS = np.arange(1, 4)


def kneser_ney(sentences: Iterable[Sequence[str]], words: Iterable[str], order: int) -> NGram:
    """Estimate an n-gram model with interpolated, modified Kneser-Ney smoothing (Chen and Goodman, 1998).

    words: the vocabulary. Those that no sentence has share what the unigrams set aside for the unseen.
    """
    vocabulary = (START, END, *sorted({*words} - {START, END}))
    counts = _adjusted_counts(sentences, {word: at for at, word in enumerate(vocabulary)}, order)
    uniform = 1 / (len(vocabulary) - 1)
    probabilities: list[dict[tuple[int, ...], float]] = []
    set_aside: dict[tuple[int, ...], float] = {}
    for counted in counts:
        grams, number = sorted(counted), dict[tuple[int, ...], int]()
        histories = np.array([number.setdefault(gram[:-1], len(number)) for gram in grams], int)
        seen = np.array([counted[gram] for gram in grams], int)
        shorter = np.array([probabilities[-1][gram[1:]] if probabilities else uniform for gram in grams])
        taken, totals = (
            _kinds(seen) @ learned_discounts(seen, histories, shorter),
            np.bincount(histories, seen),
        )
        left = np.bincount(histories, taken) / totals
        set_aside |= dict(zip(number, left.tolist(), strict=True))
        found = (seen - taken) / totals[histories] + left[histories] * shorter
        own = dict(zip(grams, found.tolist(), strict=True))
        unseen = set_aside.get((), 1.0) * uniform
        probabilities.append(
            own if probabilities else {(w,): own.get((w,), unseen) for w in range(len(vocabulary))}
        )

    orders = [
        Grams(
            np.array(list(listed), np.int32).reshape(-1, length),
            np.log(list(listed.values())),
            np.log([set_aside.get(gram, 1.0) for gram in listed]),
        )
        for length, listed in enumerate(probabilities, 1)
    ]
    orders[0].log_probabilities[0] = -math.inf
    return NGram(vocabulary, tuple(orders))


def _adjusted_counts(
    sentences: Iterable[Sequence[str]], number: Mapping[str, int], order: int
) -> list[Counter[tuple[int, ...]]]:
    """Count the n-grams of each order. Below the highest, one counts the different words that precede it."""
    counts = [Counter[tuple[int, ...]]() for _ in range(order)]
    for sentence in sentences:
        gram: tuple[int, ...] = (number[START],)
        for word in (*sentence, END):
            # An unknown word cuts the history, as a sentence's start does.
            gram = (*gram, number[word])[-order:] if word in number else ()
            if gram:
                counts[len(gram) - 1][gram] += 1
    for length in reversed(range(1, order)):
        counts[length - 1].update(gram[1:] for gram in counts[length])
    return counts


def learned_discounts(counts: Array, histories: Array, shorter: Array) -> Array:
    """Find the discounts (kinds,) under which each occurrence is likeliest when it is left out of the counts.

    The usual closed form assumes Zipf's law, and takes far too much from commands and other regular text.
    Each argument is (n-grams,): its count, its history's number, and its probability in the order below.
    """
    from scipy.optimize import minimize  # Slow to import.

    kinds, fewer = _kinds(counts), _kinds(counts - 1)
    in_history = np.column_stack([np.bincount(histories, kind)[histories] for kind in kinds.T])
    # An occurrence that is left out has a probability in proportion to counts - 1 + slopes @ discounts.
    slopes = shorter[:, None] * (in_history - kinds + fewer) - fewer
    has_others = np.bincount(histories, counts)[histories] > 1
    counts, slopes = counts[has_others], slopes[has_others]

    def cost(discounts: Array) -> tuple[float, Array]:
        # The prior has each discount at half its count, which decides where the text is tiny.
        shares, kept = counts - 1 + slopes @ discounts, KINDS - discounts
        log_likelihood = counts @ np.log(shares) + np.log(discounts * kept).sum()
        return -log_likelihood, 1 / kept - 1 / discounts - (counts / shares) @ slopes

    return minimize(cost, KINDS / 2, jac=True, bounds=[(1e-3, kind - 1e-3) for kind in KINDS]).x


def _kinds(counts: Array) -> Array:
    """Mark the kind of each count with a one, as (n-grams, kinds). A count of 0 has none."""
    return (counts.clip(max=KINDS[-1])[:, None] == KINDS).astype(float)
