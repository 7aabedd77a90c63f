"""hmmlearn's E-step over one sentence's chain of states, on the joined columns of both streams."""

from collections.abc import Sequence
from itertools import product

import numpy as np
from hmmlearn.hmm import GMMHMM, GaussianHMM

from avfuse.base.arrays import Array
from avfuse.hmm.model.parameters import Hmm


class _EndsInLastState:
    """hmmlearn lets a path end anywhere."""

    def _compute_log_likelihood(self, frames: Array) -> Array:
        scores = super()._compute_log_likelihood(frames)
        scores[-1, :-1] -= 1e10
        return scores


class _Gaussians(_EndsInLastState, GaussianHMM):
    pass


class _Mixtures(_EndsInLastState, GMMHMM):
    pass


class Chain:
    """Two streams' mixtures become one, with a component for each pair."""

    def __init__(self, hmms: Sequence[Hmm]) -> None:
        states = [state for hmm in hmms for state in hmm.states]
        pairs = [list(product(*(mixture.gaussians for mixture in state.mixtures))) for state in states]
        means = np.array([[np.hstack([g.mean.values for g in pair]) for pair in row] for row in pairs])
        variances = np.array(
            [[np.hstack([g.variance.values for g in pair]) for pair in row] for row in pairs]
        )
        if means.shape[1] == 1:
            model = _Gaussians(len(states), "diag")
            model.means_, model.covars_ = means[:, 0], variances[:, 0]
        else:
            model = _Mixtures(len(states), means.shape[1], covariance_type="diag")
            model.means_, model.covars_ = means, variances
            model.weights_ = np.array(
                [np.outer(*(m.weights for m in state.mixtures)).ravel() for state in states]
            )
        stay = np.concatenate([np.diag(hmm.transitions.values)[1:-1] for hmm in hmms])
        model.n_features, model.startprob_ = means.shape[2], np.eye(len(states))[0]
        model.transmat_ = np.diag(stay) + np.diag(1 - stay[:-1], 1)
        if means.shape[1] > 1:
            model._init_covar_priors()
            model._fix_priors_shape()
        self.model, self.log_exit = model, np.log(1 - stay[-1])

    def accumulate(self, frames: Array) -> float:
        """Returns the log likelihood."""
        return self.model._do_estep(frames, [len(frames)])[1] + self.log_exit
