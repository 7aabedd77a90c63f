"""How HVite fuses the streams' scores."""

from collections.abc import Callable, Sequence

import numpy as np

from ...base.arrays import Array
from ...hmm.network import Network
from ...hmm.pool import FRAMES_PER_BLOCK, Pool
from .command import Call, Flag
from .data import StreamLoader

WEIGHTING_FLAGS: tuple[Flag, ...] = ()

# From a network and one (frames, width) array per stream to the scores that `best_path` takes.
Scorer = Callable[[Network, Sequence[Array]], Array]


def scorer(call: Call, pool: Pool, loader: StreamLoader) -> Scorer:
    return _by_stored_weights(pool)


def _by_stored_weights(pool: Pool) -> Scorer:
    """Scores only the states that the network uses, which in alignment are few."""
    dtype = np.result_type(*(emissions.coefficients for emissions in pool.streams))
    stored = pool.stored_exponents().astype(dtype)

    def score(network: Network, streams: Sequence[Array]) -> Array:
        fused = np.zeros((len(streams[0]), len(network.states)), dtype)
        for emissions, frames, exponents in zip(
            pool.streams, streams, stored[:, network.states], strict=True
        ):
            if not exponents.any():
                continue
            selection = None if len(network.states) == len(pool.states) else emissions.select(network.states)
            for start in range(0, len(frames), FRAMES_PER_BLOCK):
                block = slice(start, start + FRAMES_PER_BLOCK)
                fused[block] += exponents * emissions.score(frames[block], selection).by_state
        return fused

    return score
