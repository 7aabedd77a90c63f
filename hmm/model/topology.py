"""New left-to-right models, and models put together from single-stream ones."""

import copy
from collections.abc import Mapping, Sequence

import numpy as np

from ...base.arrays import Array
from .parameters import Gaussian, Hmm, Mixture, ModelSet, Parameter, State

FIRST_SELF_LOOP = 0.6


def left_to_right(states: int) -> Array:
    """Make the transition matrix (states + 2, states + 2) of a left-to-right model without skips."""
    matrix = np.zeros((states + 2, states + 2))
    matrix[0, 1] = 1
    emitting = np.arange(1, states + 1)
    matrix[emitting, emitting] = FIRST_SELF_LOOP
    matrix[emitting, emitting + 1] = 1 - FIRST_SELF_LOOP
    return matrix


def left_to_right_models(states: Mapping[str, int]) -> ModelSet:
    """Make a left-to-right model for each name, with so many states and no streams yet."""
    hmms = (
        Hmm(name, [State([]) for _ in range(n)], Parameter(left_to_right(n))) for name, n in states.items()
    )
    return ModelSet((), {hmm.name: hmm for hmm in hmms})


def flat_models(states: Mapping[str, int], moments: Sequence[tuple[Array, Array]], floor: float) -> ModelSet:
    """Make left-to-right models for a flat start. `flattened` explains `moments` and `floor`."""
    return flattened(left_to_right_models(states), moments, floor)


def flattened(like: ModelSet, moments: Sequence[tuple[Array, Array]], floor: float) -> ModelSet:
    """Copy models for a flat start: every state gets each stream's (mean, variance) as its one Gaussian.

    floor: the least variance from then on, as a share of that variance.
    """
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
    """Join single-stream model sets of one topology as the streams of one set. Transitions are averaged."""
    models = {}
    for name in parts[0].models:
        hmms = [part.models[name] for part in parts]
        by_state = zip(*(hmm.states for hmm in hmms), strict=True)
        states = [State([state.mixtures[0] for state in alike]) for alike in by_state]
        models[name] = Hmm(name, states, Parameter(np.mean([hmm.transitions.values for hmm in hmms], axis=0)))
    floors = {stream: part.floors[0] for stream, part in enumerate(parts)}
    return ModelSet(tuple(part.widths[0] for part in parts), models, floors)
