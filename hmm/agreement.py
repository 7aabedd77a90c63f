"""Stream exponents that start from the best clean weights, and leave them only as far as they must.

A stream loses weight in two ways. For the moments in which it is stuck or fits no state, it is
broken and loses all. Over longer stretches it may look unlike clean speech, and then keeps only as
much as it still agrees with the others. docs/fusion.md gives the reasons, and how the constants were chosen.
"""

from typing import NamedTuple

import numpy as np

from ..base.arrays import Array
from .calibration import AGREEMENT_SECONDS, Calibration
from .evidence import Evidence, moving_average
from .symptoms import Moments, agreements, moments, stretch_slices, stretches

# From sound to broken, in distances from the clean median to the clean decile.
BROKEN_FROM, BROKEN_AT = 2.5, 4.0
MISFIT_STEPS = (0.2, 0.4)
CHANGE_STEPS = (0.6, 1.0)
# A fault spills into the frames around it, through derivatives and splicing.
SPILL_SECONDS = 0.1
# From trusted to doubted, in deviations from clean speech.
DOUBT_FROM, DOUBT_AT = 2.0, 5.0
# Where the streams hardly agree even when clean, what is left of one falls by e in so many deviations.
DEVIATIONS_PER_FALL = 8.0
# A stream that keeps this share of its clean agreement has at most these odds against the rest.
KEPT, ODDS = 0.4, 0.2
LEAST_STEEPNESS = 3.0
# No stream starts from nothing, or it could never take over.
LEAST_WEIGHT = 0.01
LEAST_SUM = 0.5


class Trust(NamedTuple):
    """(frames, streams). weights: each row sums to one. soundness: from 0 to 1, for each stream by itself."""

    weights: Array
    soundness: Array


def trust(evidence: Evidence, clean: Calibration) -> Trust:
    base = np.maximum(clean.weights, LEAST_WEIGHT)
    odds = base / (base.sum() - base)
    seen = moments(evidence, clean.frame_rate)
    intact = _intact(seen, clean)
    distance = _distance(evidence, seen, intact, clean)
    doubt = _ramp(distance, DOUBT_FROM, DOUBT_AT)
    expected = np.exp(-np.maximum(distance - DOUBT_FROM, 0) / DEVIATIONS_PER_FALL)

    weights = base * intact
    if doubt.any():
        # Both may look odd. The fault is laid on the odder, and in a close case on the weaker.
        suspicion = distance - 0.5 * np.log(odds)
        least = np.where(intact > 0, suspicion, suspicion.max()).min(axis=1, keepdims=True)
        blame = 1 - np.exp(-np.maximum(suspicion - least, 0))
        kept = _kept(evidence, clean, intact, expected).clip(1e-3, 1)
        steepness = np.maximum(np.log(ODDS / odds) / np.log(KEPT), LEAST_STEEPNESS)
        weights = weights * kept ** (steepness * doubt * blame)
    # Where all are broken, the one that fits least badly is left.
    weights = weights + 1e-30 * base * np.exp(-4 * np.abs(seen.misfit - clean.misfit[0]))
    return Trust(weights / weights.sum(axis=1, keepdims=True), intact * expected)


def falling_sum(trusted: Trust) -> Array:
    """Exponents whose sum falls from one when no stream is sound."""
    return trusted.weights * np.maximum(trusted.soundness.max(axis=1, keepdims=True), LEAST_SUM)


def _intact(seen: Moments, clean: Calibration) -> Array:
    """(frames, streams): 1 where a stream is whole, 0 where it is broken."""
    misfit = (seen.misfit - clean.misfit[0]) / np.clip(clean.misfit[1] - clean.misfit[0], *MISFIT_STEPS)
    stuck = (clean.change[0] - seen.change) / np.clip(clean.change[0] - clean.change[1], *CHANGE_STEPS)
    broken = _ramp(np.maximum(misfit, stuck), BROKEN_FROM, BROKEN_AT)
    spill = round(SPILL_SECONDS * clean.frame_rate)
    padded = np.pad(broken, ((spill, spill), (0, 0)))
    return 1 - np.lib.stride_tricks.sliding_window_view(padded, 2 * spill + 1, axis=0).max(axis=2)


def _distance(evidence: Evidence, seen: Moments, intact: Array, clean: Calibration) -> Array:
    """(frames, streams): in deviations, how unlike clean speech each stream's unbroken frames are."""
    deviations = (stretches(evidence, seen.misfit, intact, clean.frame_rate) - clean.usual) / clean.spread
    # A better fit, less entropy or more diversity than usual is no fault.
    distances = np.linalg.norm(np.maximum(deviations * (1, 1, -1), 0), axis=2)
    centres = [(part.start + part.stop) / 2 for part in stretch_slices(evidence.frames, clean.frame_rate)]
    return np.column_stack([np.interp(np.arange(evidence.frames), centres, column) for column in distances.T])


def _kept(evidence: Evidence, clean: Calibration, intact: Array, expected: Array) -> Array:
    """(frames, streams): the share of its clean agreement with the others that each stream has now.

    A witness counts as far as it is intact and its clean agreement stands out from the spread.
    What the witnesses cannot tell is taken from `expected`.
    """
    level, spread = np.maximum(clean.agreement, 1e-3)
    now = moving_average(agreements(evidence, clean.sharpness), round(AGREEMENT_SECONDS * clean.frame_rate))
    say = intact[:, None, :] * (level / spread) ** 2 * (1 - np.eye(evidence.streams))
    return ((say * now / level).sum(axis=2) + expected) / (say.sum(axis=2) + 1)


def _ramp(values: Array, start: float, end: float) -> Array:
    return np.clip((values - start) / (end - start), 0, 1)
