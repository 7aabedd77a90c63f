"""Compiling the kernels once, so that parallel workers find them in the cache."""

import numpy as np

from .kernels.posteriors import largest_log_posterior
from .model.mixtures import grow
from .model.state_table import StateTable
from .model.topology import flat_models
from .search.graph import transcript, whole_words
from .search.network import compile_network
from .search.viterbi import best_path, best_words
from .training.statistics import Statistics, accumulate


def warm_up() -> None:
    """Train and search a tiny model, which compiles and stores the kernels that every run needs."""
    models = flat_models({"word": 1}, [(np.zeros(2), np.ones(2))], 0.01)
    grow(models.states()[0].mixtures[0], 2)
    table, frames = StateTable(models), np.zeros((2, 2), np.float32)
    network = compile_network(transcript(["word"]), whole_words(["word"]), table)
    accumulate(Statistics.empty(table), table, network, [frames], [1.0])
    best_path(network, table, table.scores([frames])[0])
    scored, exponents = table.stream_scores([frames]), np.ones((1, 1))
    best_words(network, table, scored, exponents)
    scored.weighted(exponents)
    scored.posterior()
    largest_log_posterior(scored.stacked, exponents)
