"""From cues to exponents and fused scores. docs/fusion.md has the equations."""

from dataclasses import dataclass

import numpy as np

from ....base.arrays import Array
from ....base.moments import moving_maximum
from ....base.parts import Learned
from ....hmm.model.scores import StreamScores
from .cues import MOMENTARY, Cues

LEAST_OCCUPANCY, LEAST_SHARE = 1e-4, 0.01


@dataclass(frozen=True)
class Calibration:
    """weights: (streams,), on clean speech. usual, spread: (streams, 6), of the momentary and lasting cues.

    agreement: (2, streams, streams), its usual level and its spread.
    slopes: (streams, 7), the damage for each deviation of those cues, and of disagreement.
    """

    weights: Array
    usual: Array
    spread: Array
    agreement: Array
    slopes: Array

    @classmethod
    def of(cls, learned: Learned, scores: StreamScores) -> "Calibration":
        """For the streams that are there."""
        there = list(map(scores.all_names.index, scores))
        weights, usual, spread, slopes = (
            learned[name][there] for name in ("weights", "usual", "spread", "slopes")
        )
        return cls(normalised(weights), usual, spread, learned["agreement"][:, there][:, :, there], slopes)

    def excess(self, cues: Cues) -> Array:
        """(frames, streams, 7): by how many deviations each cue strays further than on clean speech."""
        settings, brief = cues.settings, len(MOMENTARY)
        momentary = (cues.momentary - self.usual[:, :brief]) / self.spread[:, :brief]
        # A fault spills into the frames around it, through derivatives and splicing.
        momentary = moving_maximum(momentary, round(settings.moment * cues.scores.frame_rate / 2))
        lasting = (cues.lasting() - self.usual[:, brief:]) / self.spread[:, brief:]
        level, spread = self.agreement
        disagreement = (level - cues.agreement()).sum(axis=2) / np.linalg.norm(spread, axis=1)
        deviations = np.dstack([momentary, cues.by_frame(np.dstack([lasting, disagreement]))])
        return np.maximum(deviations - settings.tolerance, 0)

    def damage(self, excess: Array) -> Array:
        """(frames, streams)."""
        return (excess * self.slopes).sum(axis=2)

    def exponents(self, excess: Array) -> Array:
        """(frames, streams), summing to one."""
        damage = self.damage(excess)
        return normalised(self.weights * np.exp(damage.min(axis=1, keepdims=True) - damage))

    def without_leanings(self, cues: Cues, exponents: Array) -> StreamScores:
        """Noise makes a stream favour the states that sound like it, whatever is said.

        So a stream that loses weight also loses what it favours more than the other streams do.
        """
        settings, scores = cues.settings, cues.scores
        shares = cues.by_cell(settings.leaning * np.clip(2 * (1 - exponents / self.weights), 0, 1))
        if shares.max() < LEAST_SHARE:
            return scores
        own = cues.occupancy(settings.sharpness) + LEAST_OCCUPANCY
        others = normalised(self.weights * (1 - np.eye(len(scores)))) @ own
        leanings = (shares[:, :, None] * np.log(own / others) / settings.sharpness).astype(
            scores.stacked.dtype
        )
        return scores.with_scores(scores.stacked - cues.by_frame(leanings).transpose(1, 0, 2))


def normalised(weights: Array) -> Array:
    return weights / weights.sum(axis=-1, keepdims=True)
