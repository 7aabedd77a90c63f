"""Bigrams as a matrix: a line for each word, with each follower's probability. p*n is p, n times."""

from collections import Counter
from itertools import groupby
from pathlib import Path

import numpy as np

from ...base.arrays import Array
from ...base.errors import AvfuseError, place
from .strings import escape, excerpt, number_in, numbered_lines, split_fields, unquote

MOST_WORDS = 5000


def matrix_of(words: list[str], pairs: Counter[tuple[str, str]], floor: float) -> Array:
    """Estimate a bigram (words, words) from counts of pairs, with no probability below the floor.

    Nothing leads to the first word. After a word that was never seen, all are alike.
    """
    number = {word: at for at, word in enumerate(words)}
    matrix = np.zeros((len(words), len(words)))
    for (first, second), count in pairs.items():
        matrix[number[first], number[second]] = count
    for row in matrix[:, 1:]:
        row[:] = row / row.sum() if row.any() else 1 / len(row)
        low = row < floor
        row[:] = np.where(low, floor, row * (1 - floor * low.sum()) / (row[~low].sum() or 1))
    return matrix


def format_matrix(words: list[str], matrix: Array) -> str:
    """Write a bigram's probabilities (words, words) as text."""
    lines = []
    for word, row in zip(words, matrix.astype(np.float32).tolist(), strict=True):
        runs = [(value, len(list(same))) for value, same in groupby(row)]
        cells = (
            f"{value:{'.0f' if value in (0, 1) else 'e'}}" + f"*{count}" * (count > 1)
            for value, count in runs
        )
        lines.append(f"{escape(word):<9} {' '.join(cells)}\n")
    return "".join(lines)


def read_matrix(path: Path) -> tuple[list[str], Array]:
    """Read the words and their probabilities (words, words). The first and last word bound a sentence."""
    lines, words = list(numbered_lines(path)), []
    if not 2 <= len(lines) <= MOST_WORDS:
        raise AvfuseError(f"{path}: it has {len(lines)} lines.\nA matrix bigram has 2 to {MOST_WORDS} words.")
    matrix = np.zeros((len(lines), len(lines)))
    for row, (number, line) in zip(matrix, lines, strict=True):
        word, *cells = split_fields(line)
        words.append(unquote(word))
        filled = 0
        for cell in cells:
            text, _, times = cell.partition("*")
            value, count = number_in(text), number_in(times or "1")
            if value is None or count is None or not 0 <= value <= 1.001 or count < 1:
                raise AvfuseError(
                    f"{place(path, number)}: {excerpt(cell)} is no probability.\nFor an ARPA file, give -n."
                )
            row[filled : filled + int(count)] = value
            filled += int(count)
        if filled != len(lines):
            raise AvfuseError(
                f"{place(path, number)}: {filled} values are given for {len(lines)} words.\nGive one each."
            )
    return words, matrix
