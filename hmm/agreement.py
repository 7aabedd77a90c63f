"""Stream exponents that start from the best clean weights, and leave them only as far as they must.

A stream loses weight in two ways. For the moments in which it is stuck or fits no state, it is
broken and loses all. Over longer stretches it may look unlike clean speech, and then keeps only as
much as it still agrees with the others. docs/fusion.md gives the reasons, and how the constants were chosen.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ..base.arrays import Array
from ..base.moments import moving_average
from .calibration import Calibration
from .evidence import Evidence
from .symptoms import SHARPNESS, STRETCH_SECONDS, Moments, agreements, moments, stretch_slices, stretches

# From sound to broken, in distances from the clean median to the clean decile.
BROKEN_FROM, BROKEN_AT = 2.5, 4.0
MISFIT_STEPS = (0.2, 0.4)
CHANGE_STEPS = (0.6, 1.0)
# A fault spills into the frames around it, through derivatives and splicing.
SPILL_SECONDS = 0.1
# From trusted to doubted, in deviations from clean speech.
DOUBT_FROM, DOUBT_AT = 2.5, 4.0
# From no witness to a good one: the clean agreement of two streams, in its own deviations.
WITNESS_FROM, WITNESS_AT = 1.5, 3.0
# A doubted stream keeps LARGEST_SHARE x kept ** POWER, and all of its weight where nearly all is kept.
LARGEST_SHARE, POWER, NEARLY_ALL = 0.6, 1.2, (0.75, 1.0)
SHORT_SECONDS = 0.5
# Without a witness, a stream's odds fall by e in so many deviations; faster where it starts far ahead.
DEVIATIONS_PER_FALL = 3.0
# No stream starts from nothing, or it could never take over.
LEAST_WEIGHT = 0.01
LEAST_SUM = 0.5
# The share of a doubted stream's leaning to some states that is taken out of its scores.
LEANING_REMOVED = 0.7
LEAST_OCCUPANCY = 1e-4


class Trust(NamedTuple):
    """(frames, streams). weights: each row sums to one. soundness: from 0 to 1, for each stream by itself."""

    weights: Array
    soundness: Array


def trust(evidence: Evidence, clean: Calibration) -> Trust:
    base = np.maximum(clean.weights, LEAST_WEIGHT)
    lead = np.log(base / (base.sum() - base))
    seen = moments(evidence, clean.frame_rate)
    intact = _intact(seen, clean)
    distance = _distance(evidence, seen, intact, clean)
    excess = np.maximum(distance - DOUBT_FROM, 0) / DEVIATIONS_PER_FALL
    # Where all are broken, the one that fits least badly is left.
    weights = base * (intact + 1e-30 * np.exp(-4 * np.abs(seen.misfit - clean.misfit[0])))
    if not excess.any():
        return Trust(_normalised(weights), intact)

    level, spread = np.maximum(clean.agreement, 1e-3)
    witness = _ramp(level / spread, WITNESS_FROM, WITNESS_AT) * (1 - np.eye(evidence.streams))
    # The odder stream is blamed. A close case goes against the weaker, most so if it is no witness.
    suspicion = distance - lead * (0.5 - 0.4 * witness.max(axis=1))
    least = np.where(intact > 0, suspicion, suspicion.max()).min(axis=1, keepdims=True)
    innocence = np.exp(-2 * np.maximum(suspicion - least, 0))
    doubt = _ramp(distance, DOUBT_FROM, DOUBT_AT) * (1 - innocence)

    # Only a stream that leads is worth the risk of keeping on another's word.
    say = intact[:, None, :] * witness
    vouched = say.max(axis=2) * (base == base.max())
    weights = _normalised(
        weights * np.exp(-excess * np.maximum(1, 0.6 + 0.4 * lead) * doubt * (1 - vouched)) + 1e-200
    )
    kept = _kept(evidence, clean, intact, say * (innocence[:, None, :] + 1e-6))
    share = np.minimum(1, LARGEST_SHARE / base)
    allowed = np.minimum(1, kept**POWER * (share + (1 - share) * _ramp(kept, *NEARLY_ALL)))
    lost = weights * doubt * say.max(axis=2) * (1 - allowed)
    heirs = _normalised(intact * innocence**4 + 1e-30)
    return Trust(weights - lost + lost.sum(axis=1, keepdims=True) * heirs, intact * np.exp(-excess / 3))


def falling_sum(trusted: Trust) -> Array:
    """Exponents whose sum falls from one when no stream is sound."""
    return trusted.weights * np.maximum(trusted.soundness.max(axis=1, keepdims=True), LEAST_SUM)


def fused_scores(evidence: Evidence, clean: Calibration, exponents: Array) -> Array:
    """(frames, states). Noise makes a stream favour the states that sound like it, whatever is said.

    So a stream that has lost weight also loses that leaning, as measured against the other streams.
    """
    fused = evidence.weighted(exponents)
    lost = 1 - _normalised(exponents) / np.maximum(clean.weights, LEAST_WEIGHT)
    factors = (exponents * _ramp(lost, 0.02, 0.5)).astype(fused.dtype)
    if not factors.any():
        return fused
    parts = stretch_slices(evidence.frames, clean.frame_rate)
    edges = [0, *((after.start + before.stop) // 2 for before, after in pairwise(parts)), evidence.frames]
    for part, (start, end) in zip(parts, pairwise(edges), strict=True):
        own = evidence.posterior(SHARPNESS)[:, part].mean(axis=1) + LEAST_OCCUPANCY
        others = _normalised((exponents[part].mean(axis=0) + 1e-9) * (1 - np.eye(evidence.streams))) @ own
        fused[start:end] -= factors[start:end] @ (LEANING_REMOVED / SHARPNESS * np.log(own / others)).astype(
            fused.dtype
        )
    return fused


def _intact(seen: Moments, clean: Calibration) -> Array:
    """(frames, streams): 1 where a stream is whole, 0 where it is broken."""
    misfit = (seen.misfit - clean.misfit[0]) / np.clip(clean.misfit[1] - clean.misfit[0], *MISFIT_STEPS)
    stuck = (clean.change[0] - seen.change) / np.clip(clean.change[0] - clean.change[1], *CHANGE_STEPS)
    broken = _ramp(np.maximum(misfit, stuck), BROKEN_FROM, BROKEN_AT)
    if not broken.any():
        return 1 - broken
    edge = np.zeros((round(SPILL_SECONDS * clean.frame_rate), broken.shape[1]))
    shifted = np.lib.stride_tricks.sliding_window_view(np.vstack([edge, broken, edge]), broken.shape)
    return 1 - shifted.max(axis=(0, 1))


def _distance(evidence: Evidence, seen: Moments, intact: Array, clean: Calibration) -> Array:
    """(frames, streams): in deviations, how unlike clean speech each stream's unbroken frames are."""
    deviations = (stretches(evidence, seen.misfit, intact, clean.frame_rate) - clean.usual) / clean.spread
    # A better fit, less entropy, more diversity or a higher score than usual is no fault.
    distances = np.linalg.norm(np.maximum(deviations * (1, 1, -1, -1), 0), axis=2)
    centres = [(part.start + part.stop) / 2 for part in stretch_slices(evidence.frames, clean.frame_rate)]
    return np.column_stack([np.interp(np.arange(evidence.frames), centres, column) for column in distances.T])


def _kept(evidence: Evidence, clean: Calibration, intact: Array, say: Array) -> Array:
    """(frames, streams): the share of its clean agreement with the others that each stream has now.

    say: (frames, streams, witnesses). The less is kept over a stretch, the more the moment counts.
    """
    counted = intact[:, :, None] * intact[:, None, :] + 1e-3
    ratio = counted * agreements(evidence) / np.maximum(clean.agreement[0], 1e-3)

    def over(seconds: float) -> Array:
        frames = round(seconds * clean.frame_rate)
        by_witness = moving_average(ratio, frames) / moving_average(counted, frames)
        return np.clip((say * by_witness).sum(axis=2) / (say.sum(axis=2) + 1e-30), 0, 1.5)

    long = np.minimum(over(STRETCH_SECONDS), 1)
    return long * long + (1 - long) * over(SHORT_SECONDS)


def _normalised(weights: Array) -> Array:
    return weights / weights.sum(axis=1, keepdims=True)


def _ramp(values: Array, start: float, end: float) -> Array:
    return np.clip((values - start) / (end - start), 0, 1)
