"""What the tools that re-estimate share: the flags of the update, and a network for a chain of models."""

from collections.abc import Mapping, Sequence

import numpy as np

from ...base.arrays import Array
from ...base.errors import UsageError
from ...hmm.model.parameters import Gaussian
from ...hmm.model.state_table import StateTable
from ...hmm.search.graph import transcript, whole_words
from ...hmm.search.network import Network, compile_network
from ...hmm.training.statistics import Statistics
from ...hmm.training.update import LikeHerest, UpdateRule, update
from .command import Call, Flag

# HTK's MINMIX: the unit of -w, and the weight below which a component is defunct.
LEAST_WEIGHT = 1e-5

UPDATE_FLAGS = (
    Flag("-u", "tmvw", "update only these: transitions, means, variances, weights"),
    Flag("-v", "F", "least variance, where no varFloor macro gives one"),
    Flag("-w", "F", "least mixture weight, in units of 0.00001"),
)


def update_rule(
    call: Call, *, variance_floor: float = 0.0, like_herest: LikeHerest | None = None
) -> UpdateRule:
    """Make the rule of the update from the flags -u, -v and -w."""
    letters = call.letters("-u", "tmvw", "tmvw" + "ps" * bool(like_herest)).replace("s", "mv")
    return UpdateRule(
        means="m" in letters,
        variances="v" in letters,
        weights="w" in letters,
        transitions="t" in letters,
        variance_floor=call.number("-v", variance_floor, least=0),
        weight_floor=LEAST_WEIGHT * call.number("-w", 0, least=0),
        like_herest=like_herest,
    )


def reestimate(
    table: StateTable,
    statistics: Statistics,
    rule: UpdateRule,
    prior_frames: float | None = None,
    floors: Mapping[Gaussian, Array] | None = None,
) -> None:
    """Update the models in place, and make tiny mixture weights 0.

    prior_frames: estimate by MAP instead. floors: some Gaussians' least variances, in place of varFloor's.
    """
    if floors:
        usual, table.models.floors = table.models.floors, {}
        floors = {g: floor for at, floor in usual.items() for g in table.streams[at].gaussians} | {**floors}
    mixtures = [mixture for emissions in table.streams for mixture in emissions.mixtures]
    if rule.weight_floor * (most := max(len(mixture.weights) for mixture in mixtures)) >= 1:
        raise UsageError(f"-w: {most} weights of {rule.weight_floor:g} leave nothing to estimate.\nLower it.")
    if prior_frames is None:
        update(table, statistics, rule)
    else:
        from ...hmm.adaptation.prior import update_with_prior

        update_with_prior(table, statistics, rule, prior_frames)
    for gaussian, floor in floors.items() if floors and rule.variances else ():
        gaussian.variance.values = np.maximum(gaussian.variance.values, floor)
    for mixture in mixtures:
        mixture.weights = np.where(mixture.weights < LEAST_WEIGHT, 0.0, mixture.weights)


def chain(names: Sequence[str], table: StateTable) -> Network:
    """Compile the network of these models in a row."""
    return compile_network(transcript(names), whole_words(names), table)
