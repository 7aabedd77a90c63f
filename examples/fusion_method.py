"""Two fusion methods: the smallest, and one that has a setting and learns.

avfuse run demo --plugin examples/fusion_method.py --set 'methods=[fixed, even, tuned]'
"""

from dataclasses import dataclass

import numpy as np

from avfuse.api import by_exponents, fusion_method


@fusion_method("even")
def even(scores):
    return sum(scores.values()) / len(scores)


@fusion_method("tuned")
@dataclass
class Tuned:
    """The weights of two streams that make the fewest errors on held-out training data."""

    steps: int = 11

    def learn(self, held_out):
        first = np.linspace(0, 1, self.steps)
        tried = np.column_stack([first, 1 - first])
        errors = np.sum([utterance.errors(tried) for utterance in held_out], axis=0)
        return {"weights": tried[errors == errors.min()].mean(axis=0)}

    def __call__(self, scores, learned):
        return by_exponents(scores, learned["weights"])
