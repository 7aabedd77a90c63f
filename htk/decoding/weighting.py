"""How HVite weights the streams' scores."""

from collections.abc import Callable, Sequence

import numpy as np

from ...base.arrays import Array
from ...hmm.kernels.densities import Scoring
from ...hmm.model.state_table import StateTable
from ...hmm.search.network import Network
from ..common.command import Call, Flag
from ..common.data import StreamLoader
from ..formats.scripts import Source

WEIGHTING_FLAGS = (
    Flag("--weighting", "METHOD", "audio, video, or a fusion method such as plane or agreement"),
    Flag("--calibrate", "SCRIPT", "clean data that the models were not trained on, for agreement"),
)

# From a network and one (frames, width) array per stream to the scores, or to the job of making them.
Scorer = Callable[[Network, Sequence[Array]], Array | Scoring]


def scorer(
    call: Call, table: StateTable, loader: StreamLoader, network_for: Callable[[Source], Network]
) -> Scorer:
    """Make the function that scores a file's streams: by the models' stream weights, or by --weighting."""
    if not (call.has("--weighting") or call.has("--calibrate")):
        return _by_stored_weights(table)
    from .fusing import fusing_scorer  # The methods would be a fifth of HVite's start-up.

    return fusing_scorer(call, table, loader, network_for)


def _by_stored_weights(table: StateTable) -> Scorer:
    """Scores only the states that the network uses, which in alignment are few."""
    stored = np.ascontiguousarray(table.stored_exponents(), table.dtype)

    def score(network: Network, streams: Sequence[Array]) -> Scoring:
        return table.scorer.scoring(table.expand(streams), stored, network.states)

    return score
