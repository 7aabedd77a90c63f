"""Stream weights for each state, learned on held-out data by raising the aligned state's posterior.

avfuse run demo --plugin examples/state_weights.py --set 'methods=[fixed, by-state]'
"""

import numpy as np
from scipy.special import softmax

from avfuse.api import by_exponents, fusion_method


@fusion_method("by-state")
class ByState:
    def __init__(self, sharpness=0.2, rate=0.003):
        self.sharpness, self.rate = sharpness, rate

    def learn(self, held_out, degraded):
        logits = {}  # By name, as each held-out part has models of its own.
        for utterance in (u for some in (held_out, degraded) for u in some if u.alignment is not None):
            scores = utterance.scores
            own = np.array([logits.get(name, np.zeros(len(scores))) for name in scores.state_names])
            weights = softmax(own, axis=1)
            errors = -softmax(self.sharpness * by_exponents(scores, by_state=weights).scores, axis=1)
            errors[np.arange(scores.frames), utterance.alignment] += 1
            relative = scores.stacked - scores.stacked.max(axis=2, keepdims=True)
            gradient = self.sharpness * np.einsum("tq,stq->qs", errors, relative)
            step = weights * (gradient - np.vecdot(weights, gradient)[:, None])
            logits.update(zip(scores.state_names, own + self.rate * step.clip(-5, 5), strict=True))
        return {"states": list(logits), "logits": list(logits.values())}

    def __call__(self, scores, learned):
        known = dict(zip(learned["states"], learned["logits"], strict=True))
        logits = np.array([known.get(name, np.zeros(len(scores.all_names))) for name in scores.state_names])
        present = [scores.all_names.index(stream) for stream in scores]
        return by_exponents(scores, by_state=softmax(logits[:, present], axis=1))
