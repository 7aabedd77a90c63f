"""Everything that was counted for one variant, gathered over its splits."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..base.arrays import Array, read_arrays, write_arrays
from ..base.conditions import Label
from .alignment import Pair
from .results import MEAN, ORACLE, Key, ResultRow, marks_of

_ARRAYS = ("counts", "diagonal", "surface", "said", "heard")


def accuracy(counts: Array) -> Array:
    """Compute word accuracies in percent.

    counts: (..., 4), the hits, substitutions, deletions and insertions.
    """
    return 100 * (counts[..., 0] - counts[..., 3]) / np.maximum(counts[..., :3].sum(axis=-1), 1)


@dataclass
class SplitScores:
    """All that was counted on one split's test side, for every condition and method.

    counts: (conditions, methods, utterances, 4). pairs: the aligned words, by condition and method.
    diagonal: (conditions, weights, utterances, 4), the counts under static exponents that sum to one.
    surface: (conditions, points, 4), the counts under the whole grid of static exponents.
    texts: every word sequence that occurs. said: (utterances,), the references as indices into `texts`.
    heard: (conditions, methods, utterances), the hypotheses as such indices.
    """

    name: str
    utterances: list[str]
    speakers: list[str]
    counts: Array
    diagonal: Array
    surface: Array
    pairs: list[list[Counter[Pair]]]
    texts: list[tuple[str, ...]]
    said: Array
    heard: Array

    def save(self, folder: Path) -> None:
        """Write the scores into a folder, as split.json and counts.npz."""
        pairs = [[[[*pair, n] for pair, n in counter.items()] for counter in row] for row in self.pairs]
        listed = [self.name, self.utterances, self.speakers, pairs, self.texts]
        (folder / "split.json").write_text(json.dumps(listed))
        write_arrays(folder / "counts.npz", {name: getattr(self, name) for name in _ARRAYS})

    @classmethod
    def load(cls, folder: Path) -> "SplitScores":
        """Read the scores that `save` has written into a folder."""
        name, utterances, speakers, listed, texts = json.loads((folder / "split.json").read_text())
        pairs = [[Counter({(said, heard): n for said, heard, n in cell}) for cell in row] for row in listed]
        arrays = read_arrays(folder / "counts.npz")
        return cls(name, utterances, speakers, pairs=pairs, texts=list(map(tuple, texts)), **arrays)


class Trial(NamedTuple):
    """One utterance as one method recognised it in one condition."""

    id: str
    speaker: str
    said: tuple[str, ...]
    heard: tuple[str, ...]
    errors: int


@dataclass
class Outcome:
    """The scores of one variant of a recipe over all its splits, from which tables and figures are made.

    decoded: the methods in each split's counts. diagonal, surface: the static exponents (points, streams)
    that were tried. marks: what must be said wherever its figures show.
    missing: the splits that are not decoded yet. While there are any, there is no mean, and the oracle's
    weights are chosen on the others.
    """

    variant: str
    streams: list[str]
    conditions: list[Label]
    decoded: list[str]
    wants_oracle: bool
    diagonal: Array
    surface: Array
    splits: list[SplitScores]
    missing: list[str]
    marks: tuple[str, ...] = ()

    @property
    def methods(self) -> list[str]:
        """The methods that results show: those decoded, and the oracle if it is wanted."""
        return [*self.decoded, ORACLE] if self.wants_oracle else self.decoded

    @cached_property
    def diagonal_accuracy(self) -> Array:
        """The splits' mean accuracy under static weights that sum to one, as (conditions, weights)."""
        return np.mean([accuracy(split.diagonal.sum(axis=2)) for split in self.splits], axis=0)

    @cached_property
    def surface_accuracy(self) -> Array:
        """The splits' mean accuracy on the whole grid of static exponents, as (conditions, points)."""
        return np.mean([accuracy(split.surface) for split in self.splits], axis=0)

    @cached_property
    def counts(self) -> list[Array]:
        """Each split's counts (conditions, methods, utterances, 4), with the oracle among the methods."""
        if ORACLE not in self.methods:
            return [split.counts for split in self.splits]
        best = np.arange(len(self.conditions)), self.diagonal_accuracy.argmax(axis=1)
        return [np.concatenate([s.counts, s.diagonal[best][:, None]], axis=1) for s in self.splits]

    @cached_property
    def totals(self) -> Array:
        """The counts summed over each split's utterances, as (splits, conditions, methods, 4)."""
        return np.array([counts.sum(axis=2) for counts in self.counts])

    def pairs(self, c: int, m: int) -> Counter[Pair]:
        """Count the pairs of aligned words of decoded method m in condition c, over all splits."""
        pairs: Counter[Pair] = Counter()
        for split in self.splits:
            pairs.update(split.pairs[c][m])
        return pairs

    def trials(self, c: int, m: int) -> list[Trial]:
        """List the test utterances as decoded method m recognised them in condition c, in a fixed order."""
        return [
            Trial(name, speaker, split.texts[said], split.texts[heard], errors)
            for split in self.splits
            for name, speaker, said, heard, errors in zip(
                split.utterances,
                split.speakers,
                split.said.tolist(),
                split.heard[c, m].tolist(),
                split.counts[c, m, :, 1:].sum(axis=1).tolist(),
                strict=True,
            )
        ]

    @cached_property
    def by_speaker(self) -> tuple[list[str], Array]:
        """The speakers' names, and their counts (speakers, conditions, methods, 4)."""
        names, speaker = np.unique(np.concatenate([s.speakers for s in self.splits]), return_inverse=True)
        totals = np.zeros((len(names), *self.totals.shape[1:]), np.int64)
        np.add.at(totals, speaker, np.moveaxis(np.concatenate(self.counts, axis=2), 2, 0))
        return names.tolist(), totals

    @property
    def analysed(self) -> list[int]:
        """The numbers of the methods whose errors the report analyses: each stream, and the last method."""
        last = len(self.decoded) - 1
        return [m for m, method in enumerate(self.decoded) if method in self.streams or m == last]

    @cached_property
    def test_sets(self) -> dict[str, str]:
        """A digest of the tested ids and their transcripts, by split. That of the mean covers all splits."""
        digests = {
            split.name: _digest(
                sorted(zip(split.utterances, (split.texts[at] for at in split.said), strict=True))
            )
            for split in self.splits
        }
        return digests | {MEAN: _digest(sorted(digests.values()))}

    def results(self) -> Iterator[ResultRow]:
        """Give the rows of results.csv: for each method and condition, every split and then their mean."""
        for m, method in enumerate(self.methods):
            for c, condition in enumerate(self.conditions):
                totals = self.totals[:, c, m]
                rows = list(zip((split.name for split in self.splits), totals, accuracy(totals), strict=True))
                if not self.missing:
                    rows.append((MEAN, totals.sum(axis=0), accuracy(totals).mean()))
                for split, counts, percent in rows:
                    key = Key(self.variant, method, condition, split)
                    marks = marks_of(method, self.marks)
                    yield ResultRow(key, tuple(counts.tolist()), percent, self.test_sets[split], marks)


def _digest(value: object) -> str:
    """It starts with a letter, so that no spreadsheet takes it for a number."""
    return "t" + hashlib.sha256(json.dumps(value).encode()).hexdigest()[:11]
