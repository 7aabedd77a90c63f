"""The usual scorer: the Gaussian mixtures of the HMMs' states."""

from ...base.arrays import Array
from ...frontend.settings import GAUSSIANS
from ...hmm.model.scores import StreamScores
from ..scorer import StreamModel, stream_scorer


@stream_scorer(GAUSSIANS)
def gaussians(features: Array, model: StreamModel) -> StreamScores:
    """Score features (frames, width) by the log density of each state's Gaussian mixture."""
    return model.densities(features)
