"""Aligning recognised words with the reference, with HResults' costs and its order of ties."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

# A reference word and a recognised one; None stands opposite an insertion or a deletion.
Pair = tuple[str | None, str | None]


class Costs(NamedTuple):
    """What the word alignment charges for a substitution, and for a deletion or an insertion (`gap`).

    deletion_wins_ties: a deletion is preferred to a match or substitution of the same cost.
    """

    substitution: int
    gap: int
    deletion_wins_ties: bool


HTK_COSTS = Costs(substitution=10, gap=7, deletion_wins_ties=False)
NIST_COSTS = Costs(substitution=4, gap=3, deletion_wins_ties=True)


@dataclass(frozen=True)
class Counts:
    """The numbers of words that were recognised rightly, substituted, deleted and inserted."""

    hits: int = 0
    substitutions: int = 0
    deletions: int = 0
    insertions: int = 0

    @classmethod
    def of(cls, pairs: Sequence[Pair]) -> "Counts":
        """Count the hits and errors in an alignment's pairs of words."""
        hits = sum(said == heard for said, heard in pairs)
        deletions = sum(heard is None for _, heard in pairs)
        insertions = sum(said is None for said, _ in pairs)
        return cls(hits, len(pairs) - hits - deletions - insertions, deletions, insertions)

    def __add__(self, other: "Counts") -> "Counts":
        return Counts(
            self.hits + other.hits,
            self.substitutions + other.substitutions,
            self.deletions + other.deletions,
            self.insertions + other.insertions,
        )

    @property
    def words(self) -> int:
        """The number of words in the reference, which is HTK's N."""
        return self.hits + self.substitutions + self.deletions

    @property
    def errors(self) -> int:
        """The number of substitutions, deletions and insertions together."""
        return self.substitutions + self.deletions + self.insertions

    @property
    def accuracy(self) -> float:
        """The word accuracy in percent, 100 (H - I) / N. Insertions can take it below zero."""
        return 100 * (self.hits - self.insertions) / self.words


def total(counts: Iterable[Counts]) -> Counts:
    """Add up the counts of several utterances."""
    return sum(counts, Counts())


@lru_cache(maxsize=1 << 16)
def count_errors(reference: tuple[str, ...], hypothesis: tuple[str, ...]) -> Counts:
    """Align a hypothesis with its reference as HResults does, and count the hits and errors.

    The result is cached, as most methods and conditions recognise an utterance alike.
    """
    return Counts.of(align(reference, hypothesis))


def align(reference: Sequence[str], hypothesis: Sequence[str], costs: Costs = HTK_COSTS) -> list[Pair]:
    """Align two word sequences at the least cost, by dynamic programming.

    Returns pairs of a reference word and a recognised one, with None opposite an insertion or a deletion.
    """
    diagonal, deletion, insertion = range(3)
    previous = [costs.gap * column for column in range(len(hypothesis) + 1)]
    moves = [bytearray([insertion]) * len(previous)]
    for said in reference:
        row, row_moves = [previous[0] + costs.gap], bytearray([deletion])
        for column, heard in enumerate(hypothesis):
            best, move = previous[column] + (said != heard) * costs.substitution, diagonal
            by_deletion, by_insertion = previous[column + 1] + costs.gap, row[column] + costs.gap
            if by_deletion < best or (by_deletion == best and costs.deletion_wins_ties):
                best, move = by_deletion, deletion
            if by_insertion < best:
                best, move = by_insertion, insertion
            row.append(best)
            row_moves.append(move)
        previous = row
        moves.append(row_moves)

    pairs: list[Pair] = []
    said_left, heard_left = len(reference), len(hypothesis)
    while said_left or heard_left:
        move = moves[said_left][heard_left]
        said_left -= move != insertion
        heard_left -= move != deletion
        pairs.append(
            (
                None if move == insertion else reference[said_left],
                None if move == deletion else hypothesis[heard_left],
            )
        )
    return pairs[::-1]
