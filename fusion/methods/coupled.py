"""Static exponents, with streams that may be some states apart within a model: a product HMM."""

from typing import Annotated

import numpy as np
from annotated_types import Interval

from ...hmm.model.scores import StreamScores
from ..method import Asynchronous, Fused, fusion_method
from ..weights import Weight
from .fixed import fixed


@fusion_method("coupled")
def coupled(
    scores: StreamScores, weight: Weight = None, asynchrony: Annotated[int, Interval(ge=0, le=8)] = 1
) -> Fused:
    """Fuse with fixed exponents, and let the first stream lead or trail by up to `asynchrony` states."""
    together = fixed(scores, weight)
    assert together.exponents is not None
    first = scores.weighted(together.exponents[0] * np.eye(len(scores))[0])
    together.asynchronous = Asynchronous(first, together.scores - first, asynchrony)
    return together
