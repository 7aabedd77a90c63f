"""New left-to-right models, and models put together from single-stream ones."""

import copy
from collections.abc import Mapping, Sequence

import numpy as np

from ...base.arrays import Array
from .parameters import Gaussian, Hmm, Mixture, ModelSet, Parameter, State

FIRST_SELF_LOOP = 0.6


def left_to_right(states: int) -> Array:
    """Transitions in which each state is visited, for one frame or more."""
    matrix = np.zeros((states + 2, states + 2))
    matrix[0, 1] = 1
    emitting = np.arange(1, states + 1)
    matrix[emitting, emitting] = FIRST_SELF_LOOP
    matrix[emitting, emitting + 1] = 1 - FIRST_SELF_LOOP
    return matrix


def left_to_right_models(states: Mapping[str, int]) -> ModelSet:
    """With so many states each, and no streams yet."""
    hmms = (
        Hmm(name, [State([]) for _ in range(n)], Parameter(left_to_right(n))) for name, n in states.items()
    )
    return ModelSet((), {hmm.name: hmm for hmm in hmms})


def flat_models(states: Mapping[str, int], moments: Sequence[tuple[Array, Array]], floor: float) -> ModelSet:
    return flattened(left_to_right_models(states), moments, floor)


def flattened(like: ModelSet, moments: Sequence[tuple[Array, Array]], floor: float) -> ModelSet:
    """A copy whose states all have each stream's (mean, variance). floor: the least variance, as a share."""
    # A column that never changes says nothing, whatever its variance; it only must not be 0.
    moments = [(mean, np.where(variance > 1e-12 * mean**2, variance, 1.0)) for mean, variance in moments]
    models = copy.deepcopy(like.models)
    flat = ModelSet(
        tuple(len(mean) for mean, _ in moments),
        models,
        {stream: floor * variance for stream, (_, variance) in enumerate(moments)},
    )
    for state in flat.states():
        gaussians = (
            Gaussian(Parameter(mean.copy()), Parameter(variance.copy())) for mean, variance in moments
        )
        state.mixtures, state.exponents = [Mixture(np.ones(1), [gaussian]) for gaussian in gaussians], None
    return flat


def merge_streams(parts: Sequence[ModelSet]) -> ModelSet:
    """Single-stream sets of one topology as the streams of one set. Transitions are averaged."""
    models = {}
    for name in parts[0].models:
        hmms = [part.models[name] for part in parts]
        by_state = zip(*(hmm.states for hmm in hmms), strict=True)
        states = [State([state.mixtures[0] for state in alike]) for alike in by_state]
        models[name] = Hmm(name, states, Parameter(np.mean([hmm.transitions.values for hmm in hmms], axis=0)))
    floors = {stream: part.floors[0] for stream, part in enumerate(parts)}
    return ModelSet(tuple(part.widths[0] for part in parts), models, floors)
