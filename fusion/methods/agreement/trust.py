"""How far each stream is trusted, frame by frame.

A stream loses weight in two ways. For the moments in which it is stuck or fits no state, it is
broken and loses all. Over longer stretches it may look unlike clean speech, and then keeps only as
much as it still agrees with the others.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ....base.arrays import Array
from ....base.moments import moving_average
from ....hmm.model.scores import StreamScores
from .calibration import Calibration
from .constants import Constants
from .symptoms import Momentary, agreements, moments, stretch_slices, stretches


class Trust(NamedTuple):
    """(frames, streams). weights: each row sums to one. soundness: from 0 to 1, for each stream by itself."""

    weights: Array
    soundness: Array


def trust(scores: StreamScores, clean: Calibration, constants: Constants) -> Trust:
    base = np.maximum(clean.weights, constants.least_weight)
    lead = np.log(base / (base.sum() - base))
    seen = moments(scores, constants)
    intact = _intact(seen, clean, constants, scores.frame_rate)
    distance = _distance(scores, seen, intact, clean, constants)
    excess = np.maximum(distance - constants.doubt[0], 0) / constants.deviations_per_fall
    # Where all are broken, the one that fits least badly is left.
    weights = base * (intact + 1e-30 * np.exp(-constants.last_resort * np.abs(seen.misfit - clean.misfit[0])))
    if not excess.any():
        return Trust(_normalised(weights), intact)

    level, spread = np.maximum(clean.agreement, 1e-3)
    witness = _ramp(level / spread, *constants.witness) * (1 - np.eye(len(scores)))
    # The odder stream is blamed. A close case goes against the weaker, most so if it is no witness.
    suspicion = distance - lead * (constants.excuse[0] - constants.excuse[1] * witness.max(axis=1))
    least = np.where(intact > 0, suspicion, suspicion.max()).min(axis=1, keepdims=True)
    innocence = np.exp(-constants.blame * np.maximum(suspicion - least, 0))
    doubt = _ramp(distance, *constants.doubt) * (1 - innocence)

    # Only a stream that leads is worth the risk of keeping on another's word.
    say = intact[:, None, :] * witness
    vouched = say.max(axis=2) * (base == base.max())
    steepness = np.maximum(1, constants.fall_with_lead[0] + constants.fall_with_lead[1] * lead)
    weights = _normalised(weights * np.exp(-excess * steepness * doubt * (1 - vouched)) + 1e-200)
    kept = _kept(scores, clean, intact, say * (innocence[:, None, :] + 1e-6), constants)
    share = np.minimum(1, constants.largest_share / base)
    allowed = np.minimum(
        1, kept**constants.power * (share + (1 - share) * _ramp(kept, *constants.nearly_all))
    )
    lost = weights * doubt * say.max(axis=2) * (1 - allowed)
    heirs = _normalised(intact * innocence**constants.inheritance + 1e-30)
    return Trust(
        weights - lost + lost.sum(axis=1, keepdims=True) * heirs,
        intact * np.exp(-excess / constants.soundness_delay),
    )


def falling_sum(trusted: Trust, constants: Constants) -> Array:
    """Exponents whose sum falls from one when no stream is sound."""
    return trusted.weights * np.maximum(trusted.soundness.max(axis=1, keepdims=True), constants.least_sum)


def fused_scores(scores: StreamScores, clean: Calibration, exponents: Array, constants: Constants) -> Array:
    """(frames, states). Noise makes a stream favour the states that sound like it, whatever is said.

    So a stream that has lost weight also loses that leaning, as measured against the other streams.
    """
    fused = scores.weighted(exponents)
    lost = 1 - _normalised(exponents) / np.maximum(clean.weights, constants.least_weight)
    factors = (exponents * _ramp(lost, *constants.weight_lost)).astype(fused.dtype)
    if not factors.any():
        return fused
    parts = stretch_slices(scores, constants)
    edges = [0, *((after.start + before.stop) // 2 for before, after in pairwise(parts)), scores.frames]
    for part, (start, end) in zip(parts, pairwise(edges), strict=True):
        own = scores.posterior(constants.sharpness)[:, part].mean(axis=1) + constants.least_occupancy
        others = _normalised((exponents[part].mean(axis=0) + 1e-9) * (1 - np.eye(len(scores)))) @ own
        fused[start:end] -= factors[start:end] @ (
            constants.leaning_removed / constants.sharpness * np.log(own / others)
        ).astype(fused.dtype)
    return fused


def _intact(seen: Momentary, clean: Calibration, constants: Constants, frame_rate: float) -> Array:
    """(frames, streams): 1 where a stream is whole, 0 where it is broken."""
    misfit = (seen.misfit - clean.misfit[0]) / np.clip(
        clean.misfit[1] - clean.misfit[0], *constants.misfit_steps
    )
    stuck = (clean.change[0] - seen.change) / np.clip(
        clean.change[0] - clean.change[1], *constants.change_steps
    )
    broken = _ramp(np.maximum(misfit, stuck), *constants.broken)
    if not broken.any():
        return 1 - broken
    edge = np.zeros((round(constants.spill_seconds * frame_rate), broken.shape[1]))
    shifted = np.lib.stride_tricks.sliding_window_view(np.vstack([edge, broken, edge]), broken.shape)
    return 1 - shifted.max(axis=(0, 1))


def _distance(
    scores: StreamScores, seen: Momentary, intact: Array, clean: Calibration, constants: Constants
) -> Array:
    """(frames, streams): in deviations, how unlike clean speech each stream's unbroken frames are."""
    deviations = (stretches(scores, seen.misfit, intact, constants) - clean.usual) / clean.spread
    # A better fit, less entropy, more diversity or a higher score than usual is no fault.
    distances = np.linalg.norm(np.maximum(deviations * (1, 1, -1, -1), 0), axis=2)
    centres = [(part.start + part.stop) / 2 for part in stretch_slices(scores, constants)]
    return np.column_stack([np.interp(np.arange(scores.frames), centres, column) for column in distances.T])


def _kept(scores: StreamScores, clean: Calibration, intact: Array, say: Array, constants: Constants) -> Array:
    """(frames, streams): the share of its clean agreement with the others that each stream has now.

    say: (frames, streams, witnesses). The less is kept over a stretch, the more the moment counts.
    """
    counted = intact[:, :, None] * intact[:, None, :] + 1e-3
    ratio = counted * agreements(scores, constants) / np.maximum(clean.agreement[0], 1e-3)

    def over(seconds: float) -> Array:
        frames = round(seconds * scores.frame_rate)
        by_witness = moving_average(ratio, frames) / moving_average(counted, frames)
        return np.clip((say * by_witness).sum(axis=2) / (say.sum(axis=2) + 1e-30), 0, constants.most_kept)

    long = np.minimum(over(constants.stretch_seconds), 1)
    return long * long + (1 - long) * over(constants.short_seconds)


def _normalised(weights: Array) -> Array:
    return weights / weights.sum(axis=1, keepdims=True)


def _ramp(values: Array, start: float, end: float) -> Array:
    return np.clip((values - start) / (end - start), 0, 1)
