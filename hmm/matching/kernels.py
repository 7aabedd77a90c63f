"""Viterbi through a text whose words may be left out, with pauses or other speech between any two.

Junction i lies before word i. A path remembers only its words, so memory does not grow with frames times
states. Each finished word is a record (word, first frame, frame after its last, the record before).
"""

from typing import NamedTuple

import numpy as np

from ...base.arrays import Array
from ...base.compiler.compiling import kernel

# The first columns of the scores. The models' states follow.
PAUSE, FILLER, FIRST_STATE = range(3)
# Inside a word, a path's origin is its last record times this, plus the word's first frame.
FRAMES = 1 << 32


class Spelling(NamedTuple):
    """A text as rows of nodes, one row for each pronunciation.

    Word i has the rows first_row[i] up to first_row[i + 1], and row r the nodes first_node[r] up to
    first_node[r + 1]. columns: each node's column in the scores.
    """

    first_row: Array
    first_node: Array
    columns: Array


class Tokens(NamedTuple):
    """The score of the best path into each of some places, and where that path came from."""

    values: Array
    origins: Array


class Costs(NamedTuple):
    """What a path pays to begin other speech, to begin leaving out words, and for each further such word."""

    other_speech: float
    first_skip: float
    further_skip: float


@kernel
def advance(
    spelling: Spelling,
    costs: Costs,
    nodes: Tokens,
    junctions: Tokens,
    others: Tokens,
    records: Array,
    count: int,
    scores: Array,
    begin: int,
    low: int,
    high: int,
) -> int:
    """Advance the paths between the junctions `low` and `high` by scores (frames, columns), in place.

    others: the paths in other speech, by junction. records: has `count` rows so far, and room for one more
    for each frame and word. begin: the number of the first frame. Returns the new count.
    """
    first_row, first_node, columns = spelling.first_row, spelling.first_node, spelling.columns
    values, origins = nodes.values, nodes.origins
    for frame in range(len(scores)):
        now = scores[frame]
        arriving, arrives_from, skipping, skips_from = -np.inf, 0, -np.inf, 0
        for word in range(low, high + 1):
            waited, record = junctions.values[word], junctions.origins[word]
            if waited - costs.other_speech > others.values[word]:
                others.values[word], others.origins[word] = waited - costs.other_speech, record
            others.values[word] += max(now[PAUSE], now[FILLER])

            best, origin = waited + now[PAUSE], record
            if others.values[word] > best:
                best, origin = others.values[word], others.origins[word]
            if arriving > best and arriving > skipping:
                records[count, 0], records[count, 1] = word - 1, arrives_from % FRAMES
                records[count, 2], records[count, 3] = begin + frame + 1, arrives_from // FRAMES
                best, origin, count = arriving, count, count + 1
            if skipping > best:
                junctions.values[word], junctions.origins[word] = skipping, skips_from
            else:
                junctions.values[word], junctions.origins[word] = best, origin
            skipping -= costs.further_skip
            if best - costs.first_skip > skipping:
                skipping, skips_from = best - costs.first_skip, origin

            arriving = -np.inf
            for row in range(first_row[word], first_row[min(word + 1, high)]):
                before, before_from = waited, record * FRAMES + begin + frame
                for node in range(np.uint64(first_node[row]), np.uint64(first_node[row + 1])):
                    stayed, stayed_from = values[node], origins[node]
                    origins[node] = before_from if before > stayed else stayed_from
                    values[node] = max(before, stayed) + now[columns[node]]
                    before, before_from = stayed, stayed_from
                last = first_node[row + 1] - 1
                if values[last] > arriving:
                    arriving, arrives_from = values[last], origins[last]
    return count


@kernel
def compacted(records: Array, count: int, wanted: Array) -> Array:
    """Move the records that the `wanted` ones lead back to, to the front. Gives each record's new number."""
    number = np.full(count, 0)
    for record in wanted:
        number[record] = 1
    for record in range(count - 1, 0, -1):
        number[records[record, 3]] |= number[record]
    kept = 0
    for record in range(count):
        is_kept, number[record] = number[record], kept
        if is_kept:
            for field in range(3):
                records[kept, field] = records[record, field]
            records[kept, 3] = number[records[record, 3]]
            kept += 1
    return number
