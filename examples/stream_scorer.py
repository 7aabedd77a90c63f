"""A scorer of your own: here a linear softmax layer stands for a network that names the HMMs' states.

avfuse run demo --plugin examples/stream_scorer.py --set 'video.scorer={name: softmax, scale: 2}'
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import log_softmax

from avfuse.api import stream_scorer


@stream_scorer("softmax")
@dataclass
class Softmax:
    steps: int = 200

    def learn(self, features, alignments, states):
        frames, labels = np.vstack(list(features)), np.concatenate(list(alignments))
        mean, deviation = frames.mean(axis=0), frames.std(axis=0) + 1e-6
        inputs = (frames - mean) / deviation
        log_priors = np.log((np.bincount(labels, minlength=len(states)) + 1) / len(labels))
        weights = np.zeros((frames.shape[1], len(states)), np.float32)
        for _ in range(self.steps):
            errors = np.exp(log_softmax(inputs @ weights + log_priors, axis=1))
            errors[np.arange(len(labels)), labels] -= 1
            weights -= inputs.T @ errors / len(labels)
        return {"mean": mean, "deviation": deviation, "weights": weights, "log_priors": log_priors}

    def __call__(self, features, learned):
        logits = (features - learned["mean"]) / learned["deviation"] @ learned["weights"]
        return log_softmax(logits + learned["log_priors"], axis=1) - learned["log_priors"]
