"""Scoring a stream by a perceptron that has learned the HMMs' states."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from pydantic import Field

from ...base.arrays import Array
from ...base.parts import Learned
from ...base.settings import shorthand
from ...frontend.settings import HYBRID, Splice
from ...neural.hybrid import Hybrid, train_hybrid
from ..scorer import stream_scorer

USUAL_SPLICE = Splice(frames=5, step=0.08)


@stream_scorer(HYBRID)
@dataclass
class HybridScorer:
    """Scores states by a perceptron's posteriors, divided by the states' priors.

    splice: the frames that make one input. hidden: the number of hidden units.
    """

    splice: Annotated[Splice, shorthand("frames")] = USUAL_SPLICE
    hidden: Annotated[int, Field(ge=1, le=4096)] = 256
    epochs: Annotated[int, Field(ge=1, le=1000)] = 20

    def learn(
        self,
        features: Sequence[Array],
        alignments: Sequence[Array],
        states: Sequence[str],
        frame_rate: float,
        random: np.random.Generator,
    ) -> Learned:
        """Train the perceptron to name each frame's aligned state, and give its arrays."""

        def shuffled() -> Iterator[tuple[Array, Array]]:
            return ((features[at], alignments[at]) for at in random.permutation(len(features)))

        offsets = np.array(self.splice.offsets(frame_rate))
        return train_hybrid(shuffled, len(states), offsets, self.hidden, self.epochs, random).to_arrays()

    def __call__(self, features: Array, learned: Learned) -> Array:
        """Score features (frames, width) as (frames, states)."""
        return Hybrid.from_arrays(learned).scores(features)
