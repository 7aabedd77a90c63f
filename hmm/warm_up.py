"""Compiling the kernels once, so that parallel workers find them in the cache."""

import numpy as np

from .graph import transcript, whole_words
from .lanes import best_words
from .mixtures import grow
from .network import compile_network
from .pool import Pool
from .posteriors import largest_log_posterior
from .statistics import Statistics, accumulate
from .topology import flat_models
from .viterbi import best_path


def warm_up() -> None:
    models = flat_models({"word": 1}, [(np.zeros(2), np.ones(2))], 0.01)
    grow(models.states()[0].mixtures[0], 2)
    pool, frames = Pool(models), np.zeros((2, 2), np.float32)
    network = compile_network(transcript(["word"]), whole_words(["word"]), pool)
    accumulate(Statistics.empty(pool), pool, network, [frames], [1.0])
    best_path(network, pool, pool.scores([frames])[0])
    evidence, exponents = pool.evidence([frames]), np.ones((1, 1))
    best_words(network, pool, evidence, exponents)
    evidence.weighted(exponents)
    evidence.posterior()
    largest_log_posterior(evidence.scores, exponents)
