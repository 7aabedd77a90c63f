"""From cues to exponents and fused scores. docs/fusion.md has the equations."""

from dataclasses import dataclass

import numpy as np

from ....base.arrays import Array
from ....base.moments import moving_average, moving_maximum
from ....base.parts import Learned
from ....hmm.model.scores import StreamScores
from .cues import LASTING, MOMENTARY, Cues

LEAST_OCCUPANCY, LEAST_SHARE, LEAST_AGREEMENT = 1e-4, 0.01, 0.1
# It cannot tell which stream is wrong, so it must not outweigh a stream's own symptoms.
MOST_CONTRADICTION = 6.0


@dataclass(frozen=True)
class Calibration:
    """weights: (streams,), on clean speech. usual, spread: (streams, 6), of the momentary and lasting cues.

    agreement: (2, streams, streams), its usual level and its spread.
    slopes: (streams, 9), the damage for each deviation of those cues, and of the three that `excess` adds.
    tolerance: the deviations that count for nothing. synergy: see `gain`.
    """

    weights: Array
    usual: Array
    spread: Array
    agreement: Array
    slopes: Array
    tolerance: float
    synergy: float

    @classmethod
    def of(cls, learned: Learned, scores: StreamScores) -> "Calibration":
        """For the streams that are there."""
        there = list(map(scores.all_names.index, scores))
        weights, usual, spread, slopes = (
            learned[name][there] for name in ("weights", "usual", "spread", "slopes")
        )
        agreement, numbers = (
            learned["agreement"][:, there][:, :, there],
            (learned["tolerance"], learned["synergy"]),
        )
        return cls(normalised(weights), usual, spread, agreement, slopes, *map(float, numbers))

    def excess(self, cues: Cues) -> Array:
        """(frames, streams, 9): by how many deviations each cue strays further than is tolerated."""
        brief, (level, spread) = len(MOMENTARY), self.agreement
        momentary = (cues.momentary - self.usual[:, :brief]) / self.spread[:, :brief]
        # A fault spills into the frames around it, through derivatives and splicing.
        momentary = moving_maximum(momentary, round(cues.settings.moment * cues.scores.frame_rate / 2))
        lasting = (cues.lasting - self.usual[:, brief:]) / self.spread[:, brief:]
        disagreement = (level - cues.lasting_agreement).sum(axis=2) / np.linalg.norm(spread, axis=1)
        deviations = np.dstack([momentary, cues.by_frame(np.dstack([lasting, disagreement]))])
        excess = np.maximum(deviations - self.tolerance, 0)
        # Through the mean that is removed, a stream that sticks for a while is also wrong in the rest.
        stuck = cues.over_a_stretch(excess[:, :, MOMENTARY.index("stillness")])
        # Noise makes a stream unsure. Streams that are all sure and still differ are following two speakers.
        unsure = lasting[:, :, LASTING.index("entropy")].max(axis=1, keepdims=True, initial=0)
        contradiction = (disagreement - unsure - 1).clip(0, MOST_CONTRADICTION)
        return np.dstack([excess, cues.by_frame(np.dstack([stuck, contradiction]))])

    def damage(self, excess: Array) -> Array:
        """(frames, streams)."""
        return np.vecdot(excess, self.slopes)

    def exponents(self, excess: Array) -> Array:
        """(frames, streams), summing to one."""
        damage = self.damage(excess)
        return normalised(self.weights * np.exp(damage.min(axis=1, keepdims=True) - damage))

    def accord(self, cues: Cues) -> Array:
        """(frames, 1): 1 where the streams agree at least a quarter as well as on clean speech, down to 0."""
        found = moving_average(
            cues.agreement.sum(axis=(1, 2)), round(cues.settings.word * cues.scores.frame_rate)
        )
        return np.clip(4 * found / max(self.agreement[0].sum(), LEAST_AGREEMENT), 0, 1)[:, None]

    def gain(self, exponents: Array, accord: Array | float) -> Array:
        """Streams err apart, so where they agree they bear more weight against the penalty and transitions.

        It is a power of the number of streams that count.
        """
        return (exponents**2).sum(axis=1, keepdims=True) ** (-self.synergy * accord)

    def without_leanings(self, cues: Cues, exponents: Array) -> StreamScores:
        """Noise makes a stream favour the states that sound like it, whatever is said.

        So a stream that loses weight also loses what it favours more than the other streams do.
        """
        settings, scores = cues.settings, cues.scores
        shares = cues.by_cell(settings.leaning * np.clip(2 * (1 - exponents / self.weights), 0, 1))
        if shares.max() < LEAST_SHARE:
            return scores
        own = cues.occupancy(settings.sharpness).astype(np.float32) + LEAST_OCCUPANCY
        others = normalised(self.weights * (1 - np.eye(len(scores)))).astype(np.float32) @ own
        return cues.less(shares[:, :, None] / settings.sharpness * np.log(own / others))


def normalised(weights: Array) -> Array:
    return weights / weights.sum(axis=-1, keepdims=True)
