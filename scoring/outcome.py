"""Everything that was counted for one variant, gathered over its splits."""

import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from ..base.arrays import Array
from ..base.conditions import Label
from .alignment import Pair
from .results import MEAN, ORACLE, Key, ResultRow


def accuracy(counts: Array) -> Array:
    """In percent, of counts (..., 4): hits, substitutions, deletions, insertions."""
    return 100 * (counts[..., 0] - counts[..., 3]) / np.maximum(counts[..., :3].sum(axis=-1), 1)


@dataclass
class SplitScores:
    """counts: (conditions, methods, utterances, 4). pairs: aligned words, by condition and method.

    Under static exponents, diagonal: (conditions, weights, utterances, 4) where they sum to one,
    and surface: (conditions, points, 4) anywhere.
    """

    name: str
    utterances: list[str]
    speakers: list[str]
    counts: Array
    diagonal: Array
    surface: Array
    pairs: list[list[Counter[Pair]]]

    def save(self, folder: Path) -> None:
        pairs = [[[[*pair, n] for pair, n in counter.items()] for counter in row] for row in self.pairs]
        (folder / "split.json").write_text(json.dumps([self.name, self.utterances, self.speakers, pairs]))
        np.savez(folder / "counts.npz", counts=self.counts, diagonal=self.diagonal, surface=self.surface)

    @classmethod
    def load(cls, folder: Path) -> "SplitScores":
        name, utterances, speakers, listed = json.loads((folder / "split.json").read_text())
        pairs = [[Counter({(said, heard): n for said, heard, n in cell}) for cell in row] for row in listed]
        with np.load(folder / "counts.npz") as arrays:
            counts, diagonal, surface = arrays["counts"], arrays["diagonal"], arrays["surface"]
        return cls(name, utterances, speakers, counts, diagonal, surface, pairs)


@dataclass
class Outcome:
    """decoded: the methods in `counts`. diagonal, surface: the exponents (points, streams) tried.

    Nothing that needs all splits is given while some are missing: no mean, and no oracle.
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

    @property
    def methods(self) -> list[str]:
        return [*self.decoded, ORACLE] if self.wants_oracle and not self.missing else self.decoded

    @cached_property
    def diagonal_accuracy(self) -> Array:
        """(conditions, weights), as the mean over splits."""
        return np.mean([accuracy(split.diagonal.sum(axis=2)) for split in self.splits], axis=0)

    @cached_property
    def surface_accuracy(self) -> Array:
        return np.mean([accuracy(split.surface) for split in self.splits], axis=0)

    @cached_property
    def counts(self) -> list[Array]:
        """For each split, (conditions, methods, utterances, 4), the oracle among the methods."""
        if ORACLE not in self.methods:
            return [split.counts for split in self.splits]
        best = np.arange(len(self.conditions)), self.diagonal_accuracy.argmax(axis=1)
        return [np.concatenate([s.counts, s.diagonal[best][:, None]], axis=1) for s in self.splits]

    @cached_property
    def totals(self) -> Array:
        """(splits, conditions, methods, 4)."""
        return np.array([counts.sum(axis=2) for counts in self.counts])

    def results(self) -> Iterator[ResultRow]:
        for m, method in enumerate(self.methods):
            for c, condition in enumerate(self.conditions):
                totals = self.totals[:, c, m]
                rows = list(zip((split.name for split in self.splits), totals, accuracy(totals), strict=True))
                if not self.missing:
                    rows.append((MEAN, totals.sum(axis=0), accuracy(totals).mean()))
                for split, counts, percent in rows:
                    yield ResultRow(
                        Key(self.variant, method, condition, split), tuple(counts.tolist()), percent
                    )
