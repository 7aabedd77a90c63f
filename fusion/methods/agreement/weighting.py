"""From cues to exponents and fused scores. docs/fusion.md has the equations."""

from dataclasses import dataclass
from itertools import compress

import numpy as np

from ....base.arrays import Array
from ....base.moments import moving_average
from ....base.parts import Learned
from ....hmm.model.scores import StreamScores
from .cues import LASTING, MOMENTARY, Cues, can_doubt_the_sound

LEAST_OCCUPANCY, LEAST_SHARE, LEAST_AGREEMENT = 1e-4, 0.01, 0.1
# It cannot tell which stream is wrong, so it must not outweigh a stream's own symptoms.
MOST_CONTRADICTION = 6.0


@dataclass(frozen=True)
class Calibration:
    """What `agreement` has learned from held-out speech.

    weights: (streams,), where none is damaged.
    usual, spread: (streams, 6), of the momentary and the lasting cues.
    agreement: (2, streams, streams), its usual level and its spread. unseen_speech: (2,), the same.
    slopes: (streams, 10), the damage for each deviation of those cues, and of the four that `excess` adds.
    tolerance: the deviations that count for nothing. synergy: see `gain`; only models of format 3 have any.
    """

    weights: Array
    usual: Array
    spread: Array
    agreement: Array
    unseen_speech: Array
    slopes: Array
    tolerance: float
    synergy: float

    @classmethod
    def of(cls, learned: Learned, scores: StreamScores) -> "Calibration":
        """Take the calibration from a model's arrays, for those streams that the scores have."""
        weights, usual, spread, agreement, slopes = (
            learned[name] for name in ("weights", "usual", "spread", "agreement", "slopes")
        )
        if (there := list(map(scores.all_names.index, scores))) != list(range(len(weights))):
            weights, usual, spread, slopes = (each[there] for each in (weights, usual, spread, slopes))
            agreement = agreement[:, there][:, :, there]
        numbers = float(learned["tolerance"]), float(learned["synergy"])
        return cls(normalised(weights), usual, spread, agreement, learned["unseen_speech"], slopes, *numbers)

    def excess(self, cues: Cues) -> Array:
        """Measure by how many deviations each cue strays beyond what is tolerated, as (streams, 10,
        frames).
        """
        brief, (level, spread) = len(MOMENTARY), self.agreement
        usual, deviation = self.usual[:, :, None], self.spread[:, :, None]
        momentary = np.maximum(
            (cues.spread_out - usual[:, :brief]) / deviation[:, :brief] - self.tolerance, 0
        )
        lasting = (cues.lasting - usual[:, brief:]) / deviation[:, brief:]
        disagreement = (level[:, :, None] - cues.lasting_agreement).sum(axis=1, keepdims=True)
        disagreement /= np.sqrt(np.vecdot(spread, spread))[:, None, None]
        # Through the mean that is removed, a stream that sticks for a while is also wrong in the rest.
        stuck = cues.cells.over_a_stretch(momentary[:, MOMENTARY.index("stillness"), None])
        # Noise makes a stream unsure. Streams that are all sure and still differ are following two speakers.
        unsure = lasting[:, LASTING.index("entropy")].max(axis=0, initial=0)
        # The lips of a new face never agree well, but they do show when the speaker rests.
        unseen = (cues.unseen_speech - self.unseen_speech[0]) / self.unseen_speech[1]
        both = np.concatenate([disagreement, np.broadcast_to(unseen, disagreement.shape)], axis=1)
        contradictions = np.minimum(both - unsure - 1, MOST_CONTRADICTION)
        by_cell = np.concatenate(
            [lasting - self.tolerance, disagreement - self.tolerance, stuck, contradictions], 1
        )
        return np.concatenate([momentary, cues.cells.by_frame(np.maximum(by_cell, 0))], axis=1)

    def damage(self, excess: Array) -> Array:
        """Sum each stream's excess cues, weighted by their slopes, into its damage (streams, frames)."""
        return (self.slopes[:, None] @ excess)[:, 0]

    def exponents(self, excess: Array) -> Array:
        """Give exponents (streams, frames) that sum to one: the learned weights, lowered by the damage."""
        damage = self.damage(excess)
        return normalised(self.weights[:, None] * np.exp(damage.min(axis=0) - damage))

    def accord(self, cues: Cues) -> Array:
        """Rate the streams' agreement (frames,) from 0 to 1. A quarter of that on clean speech rates 1."""
        found = moving_average(
            cues.agreement.sum(axis=(0, 1)), round(cues.settings.word * cues.scores.frame_rate)
        )
        return (4 * found / max(self.agreement[0].sum(), LEAST_AGREEMENT)).clip(0, 1)

    def gain(self, exponents: Array, accord: Array | float) -> Array:
        """Give the factor (frames,) by which streams that agree outweigh the penalty and the transitions.

        Streams err independently, so it is a power of the number of streams that count.
        """
        return (exponents**2).sum(axis=0) ** (-self.synergy * accord)

    def corrected(self, cues: Cues, exponents: Array) -> StreamScores:
        """Give the scores that the exponents (streams, frames) are to weight."""
        scores = self.without_leanings(cues, exponents)
        margin = cues.settings.pause_margin
        return scores if margin is None else allowing_other_voices(scores, margin)

    def without_leanings(self, cues: Cues, exponents: Array) -> StreamScores:
        """Remove from a damaged stream's scores its bias toward the states that resemble the noise.

        As far as a stream has lost weight, it loses what it favours more than the other streams do.
        """
        settings, scores, weights = cues.settings, cues.scores, self.weights[:, None]
        shares = settings.leaning * cues.cells.means((2 * (1 - exponents / weights)).clip(0, 1))
        if shares.max() < LEAST_SHARE:
            return scores
        own = cues.occupancy() + LEAST_OCCUPANCY
        mixing = normalised(weights * (1 - np.eye(len(scores)))).T.astype(np.float32)
        others = (mixing @ own.reshape(len(own), -1)).reshape(own.shape)
        return cues.less((shares[:, :, None] / settings.sharpness).astype(np.float32) * np.log(own / others))


def allowing_other_voices(scores: StreamScores, margin: float) -> StreamScores:
    """Let the sound score a pause at most `margin` nats under its best state.

    What is heard may be somebody else, so it never proves that this speaker is talking. Where the lips are
    still, they can then overrule it.
    """
    if not can_doubt_the_sound(scores):
        return scores
    stacked = scores.stacked.copy()
    for sound in compress(stacked, scores.of_sound):
        floor = sound.max(axis=1) - margin
        sound[:, scores.pauses] = np.maximum(sound[:, scores.pauses], floor[:, None])
    return scores.with_scores(stacked)


def normalised(weights: Array) -> Array:
    """Scale weights so that they sum to one along the first axis."""
    return weights / weights.sum(axis=0)
