"""HRest: Baum-Welch training of one model on its examples, until the likelihood settles."""

import math
from dataclasses import replace

from ...hmm.model.state_table import StateTable
from ...hmm.training.statistics import Statistics, accumulate
from ...hmm.training.update import LikeHerest
from ..common.command import Call, Flag, Tool
from ..common.examples import EXAMPLE_FLAGS, ITERATION_FLAGS, check_enough, long_enough, write_model
from ..common.model_files import ModelFiles
from ..common.output import warn
from ..common.training import UPDATE_FLAGS, chain, reestimate, update_rule


def run(call: Call) -> None:
    """Re-estimate one model from its examples, and write it."""
    rule = replace(update_rule(call), like_herest=LikeHerest(0))
    files = ModelFiles(call)
    models = files.load_one(call.operands[0])
    files.folder()
    if any(letter in "ms" for letter, _ in files.definitions.macros):
        warn("as in HTK, only the transitions are re-estimated, since states or components are shared.")
        rule = replace(rule, means=False, variances=False, weights=False)
    examples = long_enough(call, files, 1 if call.has("-t") else len(models.hmms()[0].states))
    exponents = [1.0] * len(models.widths)
    previous = -math.inf
    for iteration in range(1, int(call.number("-i", 20, least=1)) + 1):
        table = StateTable(models)
        network, statistics = chain(list(models.models), table), Statistics.empty(table)
        fitting = []
        for example in examples:
            if accumulate(statistics, table, network, example.streams, exponents) > -math.inf:
                fitting.append(example)
            else:
                warn(f"{example.name}: left out, as no path through the model fits its frames.")
        examples = fitting
        check_enough(call, len(examples))
        reestimate(table, statistics, rule)
        average = statistics.log_likelihood / len(examples)
        call.trace(f"Ave LogProb at iter {iteration} = {average:10.5f} using {len(examples)} examples")
        if abs(average - previous) < call.number("-e", 1e-4):
            break
        previous = average
    write_model(call, files, models)


TOOL = Tool(
    "HRest",
    "model data...",
    (
        Flag("-t", "", "also use examples with fewer frames than the model has states"),
        *ITERATION_FLAGS,
        *UPDATE_FLAGS,
        *EXAMPLE_FLAGS,
    ),
    run,
    {"tied-mixture pruning": "-c"},
)
