"""Product HMMs (Gravier et al. 2002): a state is a pair, one for the first stream and one for the others."""

from functools import cache
from itertools import product

import numpy as np

from ...base.arrays import Array
from .parameters import Hmm, ModelSet, Parameter, State
from .state_table import StateTable


class Product:
    """The product HMMs of a model set, in which the first stream may lead or lag by up to `limit` states.

    The states of its `table` are pairs. The streams enter and leave each model together. A transition is the
    geometric mean of the two streams', so that with no asynchrony nothing changes.
    """

    def __init__(self, table: StateTable, limit: int) -> None:
        pair_of: dict[State, tuple[int, int]] = {}

        @cache
        def state(first: State, other: State) -> State:
            both = State(first.mixtures[:1] + other.mixtures[1:])
            pair_of[both] = table.states[first], table.states[other]
            return both

        @cache
        def model(hmm: Hmm) -> Hmm:
            count, matrix = len(hmm.states), hmm.transitions.values
            pairs = [(i, j) for i, j in product(range(1, count + 1), repeat=2) if abs(i - j) <= limit]
            first, other = np.array([(0, 0), *pairs, (count + 1, count + 1)]).T
            transitions = np.sqrt(matrix[np.ix_(first, first)] * matrix[np.ix_(other, other)])
            states = [state(hmm.states[i - 1], hmm.states[j - 1]) for i, j in pairs]
            return Hmm(hmm.name, states, Parameter(transitions))

        models = {name: model(hmm) for name, hmm in table.models.models.items()}
        self.table = StateTable(ModelSet(table.models.widths, models))
        self._first, self._other = np.array([pair_of[each] for each in self.table.states]).T

    def scores(self, first: Array, others: Array) -> Array:
        """Score the pairs (frames, pairs), from the scores (frames, states) of the first stream and the
        others.
        """
        return first.take(self._first, axis=1) + others.take(self._other, axis=1)
