"""Searching a recording that arrives in pieces, with memory that does not grow."""

import math
from collections import deque
from collections.abc import Iterator

import numpy as np

from ...base.arrays import Array
from ..kernels.beams import EDGES
from ..kernels.reach import UNREACHABLE
from ..kernels.recursions import Piece, Trellis, _forward
from ..model.state_table import StateTable
from .network import Network
from .paths import BestPath, traced
from .word_posteriors import NodePosteriors, backward_pass


class OnlineSearch:
    """A Viterbi search that takes its scores piece by piece, and forgets old frames.

    frames: how many are settled. At least the last `kept` of them can still be traced back.
    """

    def __init__(self, network: Network, table: StateTable, kept: int) -> None:
        self.network, self.kept, self.frames = network, kept, 0
        self._log_arcs, self._pieces = network.log_arcs(table), deque[Piece]()

    def settle(self, scores: Array) -> None:
        """Advance the search by scores (frames, states) that will not change any more."""
        self._pieces.append(self._next(scores))
        self.frames += len(scores)
        while len(self._pieces) > 1 and self.frames - self._pieces[1].begin >= self.kept:
            self._pieces.popleft()

    def best_path(self, ahead: Array, has_ended: bool) -> BestPath | None:
        """Find the best path through the settled frames and the provisional scores `ahead` (frames, states).

        Until the recording has ended, the path may stop in any state.
        """
        pieces = [*self._pieces, self._next(ahead)]
        row, low = _last_row(pieces[-1])
        if not len(row):
            return None
        can_end = has_ended and pieces[-1].trellis.total > -math.inf
        node = self.network.topology.end if can_end else low + int(row.argmax())
        return traced(self.network, self._log_arcs, self.network.node_state, pieces[::-1], node)

    def posteriors(self, ahead: Array, since: int, scale: float) -> Iterator[NodePosteriors]:
        """Compute the nodes' posteriors from about frame `since` on, with log probabilities times `scale`.

        Before that frame, the best path into each node stands in for the sum over all.
        """
        earlier = [piece for piece in self._pieces if piece.begin + len(piece.scores) > since]
        pieces = [*earlier, self._next(ahead)]
        begin, (values, offsets, lows, _) = pieces[0].begin, pieces[0].trellis
        initial = scale * (values[: offsets[1]] - values[: offsets[1]].max())
        scores, log_arcs = scale * np.vstack([piece.scores for piece in pieces]), scale * self._log_arcs
        summed = Piece(
            begin,
            scores,
            self._trellis(log_arcs, scores, False, initial[: offsets[1] * bool(begin)], int(lows[0])),
        )
        (row, low), pending = _last_row(summed), np.zeros(len(self.network.node_state))
        # A junction's paths are counted in the states that lead to it.
        odds = np.exp(row - row.max()) * (self.network.node_state[low : low + len(row)] >= 0)
        pending[low : low + len(row)] = odds / odds.sum()
        return backward_pass(self.network, log_arcs, [summed], pending)

    def _next(self, scores: Array) -> Piece:
        row, low = _last_row(self._pieces[-1]) if self._pieces else (np.empty(0), 0)
        scores = np.array(scores, order="C")
        return Piece(self.frames, scores, self._trellis(self._log_arcs, scores, True, row, low))

    def _trellis(self, log_arcs: Array, scores: Array, best_only: bool, row: Array, low: int) -> Trellis:
        topology, columns = self.network.topology, self.network.node_state
        return _forward(
            topology, log_arcs, columns, scores, math.inf, best_only, EDGES, row, low, UNREACHABLE - 1
        )


def _last_row(piece: Piece) -> tuple[Array, int]:
    values, offsets, lows, _ = piece.trellis
    return values[offsets[-2] : offsets[-1]].copy(), int(lows[-1])
