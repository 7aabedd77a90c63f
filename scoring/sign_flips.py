"""A paired permutation test: were two methods alike, each unit's lead could as well have the other sign."""

import math
from functools import cache

import numpy as np

from ..base.arrays import Array
from ..base.seeds import generator

MOST_UNITS_ENUMERATED = 24
MOST_UNITS_SAMPLED = 200
SAMPLES = 19_999
# Sums of points that are this close are the same sum, but for rounding.
_TIE = 1e-9


def sign_flip_p(leads: Array) -> float:
    """Give the two-sided p-value of one method's leads over another, one for each speaker or utterance.

    It is the share of all choices of the leads' signs whose sum is at least as far from 0 as the true sum.
    """
    leads = leads[np.abs(leads) > _TIE]
    reached = abs(leads.sum()) - _TIE
    if reached <= 0:
        return 1.0
    if len(leads) <= MOST_UNITS_ENUMERATED:
        # Each sum is one of the first half plus one of the second, and has its mirror image.
        first, second = (_all_sums(half) for half in np.array_split(leads, 2))
        beyond = len(second) - np.searchsorted(second, reached - first)
        return float(2 * beyond.sum() / 2 ** len(leads))
    if len(leads) <= MOST_UNITS_SAMPLED:
        sums = leads @ _signs()[: len(leads)]
        return (1 + int(np.count_nonzero(np.abs(sums) >= reached))) / (1 + SAMPLES)
    # The sums are now normal. They lie two of the least leads apart, which half a step allows for.
    return min(1.0, math.erfc((reached - np.abs(leads).min()) / math.sqrt(2 * (leads**2).sum())))


def _all_sums(leads: Array) -> Array:
    sums = np.zeros(1)
    for lead in leads:
        sums = np.concatenate([sums - lead, sums + lead])
    return np.sort(sums)


@cache
def _signs() -> Array:
    return generator("sign flips").choice([-1.0, 1.0], (MOST_UNITS_SAMPLED, SAMPLES))
