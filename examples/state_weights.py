"""Stream weights for each state, learned on held-out data: lips tell some sounds apart better than others.

avfuse run demo --plugin examples/state_weights.py --set 'methods=[fixed, by-state]'
"""

from collections import defaultdict

import numpy as np

from avfuse.api import by_exponents, fusion_method


@fusion_method("by-state")
class ByState:
    """A stream counts in a state by how much it knew there: the log of its posterior over chance."""

    def __init__(self, sharpness=0.1, prior_frames=50.0):
        self.sharpness, self.prior_frames = sharpness, prior_frames

    def learn(self, held_out, degraded):
        known = defaultdict(list)  # By name, as each held-out part has models of its own.
        for utterance in (u for some in (held_out, degraded) for u in some if u.alignment is not None):
            scores, states = utterance.scores, utterance.alignment
            right = scores.posterior(self.sharpness)[:, np.arange(scores.frames), states]
            for state, frame in zip(states, np.log1p(right.T * scores.states), strict=True):
                known[scores.state_names[state]].append(frame)
        usual, prior = np.vstack(list(known.values())).mean(axis=0), self.prior_frames
        means = [(np.sum(each, axis=0) + prior * usual) / (len(each) + prior) for each in known.values()]
        return {"states": list(known), "information": means, "usual": usual}

    def __call__(self, scores, learned):
        of_state = dict(zip(learned["states"], learned["information"], strict=True))
        weights = np.array([of_state.get(name, learned["usual"]) for name in scores.state_names])
        weights = weights[:, [scores.all_names.index(stream) for stream in scores]]
        return by_exponents(scores, by_state=weights / weights.sum(axis=1, keepdims=True))
