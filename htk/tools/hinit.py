"""HInit: a first estimate of one model, from an even split of its examples and then by Viterbi training."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...base.arrays import Array
from ...base.errors import AvfuseError
from ...hmm.model.codebook import quantise
from ...hmm.model.emission import Emissions
from ...hmm.model.parameters import ModelSet
from ...hmm.model.state_table import StateTable
from ...hmm.search.viterbi import best_path
from ...hmm.training.statistics import Statistics
from ..common.command import Call, Flag, Tool
from ..common.examples import EXAMPLE_FLAGS, ITERATION_FLAGS, RENAME_FLAG, Segment, long_enough, write_model
from ..common.model_files import ModelFiles
from ..common.training import UPDATE_FLAGS, chain, reestimate, update_rule


def run(call: Call) -> None:
    """Initialise one model from its examples, and write it."""
    rule = update_rule(call, variance_floor=1e-2)
    files = ModelFiles(call, prototype=not call.has("-n"))
    models = files.load_one(call.operands[0])
    files.folder()
    examples = long_enough(call, files, len(models.hmms()[0].states))
    if not call.has("-n"):
        table = StateTable(models)
        reestimate(table, _evenly_split(call, table, examples), replace(rule, transitions=False))
    previous = -np.inf
    for iteration in range(1, int(call.number("-i", 20, least=0)) + 1):
        table = StateTable(models)
        statistics = _aligned(models, table, examples)
        average = statistics.log_likelihood / len(examples)
        call.trace(f"Iteration {iteration}: Average LogP ={average:12.5f}")
        if abs(average - previous) < call.number("-e", 1e-4):
            break
        reestimate(table, statistics, rule)
        previous = average
    write_model(call, files, models)


def _evenly_split(call: Call, table: StateTable, examples: Sequence[Segment]) -> Statistics:
    """Each state takes an equal share of every example, and its components share that by clustering."""
    (hmm,) = table.hmms
    limits = call.settings.get("MAXCLUSTITER", 10), call.settings.get("MINCLUSTSIZE", 3)
    in_order = np.array([table.states[state] for state in hmm.states])
    lengths = [len(example.streams[0]) for example in examples]
    states = np.concatenate([in_order[np.arange(length) * len(in_order) // length] for length in lengths])
    statistics = Statistics.empty(table)
    for stream, emissions in enumerate(table.streams):
        frames = np.concatenate([example.streams[stream] for example in examples])
        for state, mixture in enumerate(emissions.mixtures):
            own = frames[states == state]
            clusters = quantise(own, len(mixture.gaussians), *limits)
            if clusters is None:
                raise AvfuseError(
                    f"{hmm.name}: a state's {len(own)} frames form no {len(mixture.gaussians)} clusters.\n"
                    "Give more data, or fewer components."
                )
            np.add.at(statistics.moments[stream], emissions.first[state] + clusters, _terms(emissions, own))
    return statistics


def _aligned(models: ModelSet, table: StateTable, examples: Sequence[Segment]) -> Statistics:
    """Each frame counts for the best path's state, and in it for the densest component (unweighted)."""
    network = chain(list(models.models), table)
    statistics = Statistics.empty(table)
    exponents = table.stored_exponents()[:, None, :]
    for name, streams in examples:
        path = best_path(network, table, (exponents * table.scores(streams)).sum(axis=0))
        if path is None:
            raise AvfuseError(f"{name}: no path through the model fits its frames.\nCheck the transitions.")
        statistics.log_likelihood += path.score
        np.add.at(statistics.transitions, network.arc_cell[path.arcs], 1)
        for emissions, frames, moments in zip(table.streams, streams, statistics.moments, strict=True):
            owners = np.repeat(np.arange(len(table.states)), np.diff(emissions.first))
            weights = np.concatenate([mixture.weights for mixture in emissions.mixtures])
            terms = _terms(emissions, frames)
            densities = terms @ emissions.coefficients.T
            densities -= np.log(weights, out=np.zeros(len(weights)), where=weights > 0)
            likeliest = np.where(owners == path.states()[:, None], densities, -np.inf).argmax(axis=1)
            np.add.at(moments, likeliest, terms)
    return statistics


def _terms(emissions: Emissions, frames: Array) -> Array:
    centred = frames - emissions.centre
    return np.column_stack([centred**2, centred, np.ones(len(frames))])


TOOL = Tool(
    "HInit",
    "prototype data...",
    (
        Flag("-n", "", "start from the model as it is, not from an even split"),
        RENAME_FLAG,
        *ITERATION_FLAGS,
        *UPDATE_FLAGS,
        *EXAMPLE_FLAGS,
    ),
    run,
)
