"""HERest: one Baum-Welch pass over whole utterances, for all models at once."""

import math
from functools import lru_cache
from pathlib import Path

from threadpoolctl import threadpool_limits

from ...base.errors import AvfuseError
from ...hmm.model.state_table import StateTable
from ...hmm.training.statistics import Statistics, accumulate
from ...hmm.training.update import LikeHerest
from ..formats.strings import quoted
from .accumulators import format_accumulators, read_accumulators
from .beams import BEAM_FLAG, beams
from .command import Call, Flag, Tool
from .data import StreamLoader
from .model_files import FOLDER_FLAGS, OUTPUT_FLAGS, ModelFiles
from .output import check_folder, listed, show, warn, write_files
from .training import UPDATE_FLAGS, chain, reestimate, update_rule
from .transcriptions import LabelFinder, check_labels

NETWORKS_KEPT = 256


def run(call: Call) -> None:
    fewest, job = int(call.number("-m", 3, least=0)), int(call.number("-p", -1, least=-1))
    rule = update_rule(call, like_herest=LikeHerest(fewest))
    files = ModelFiles(call)
    models, folder = files.load_list(Path(call.operands[0])), files.folder()
    if stats := call.text("-s"):
        check_folder(Path(stats).parent)
    table = StateTable(models)
    if job == 0:
        statistics = sum(
            (read_accumulators(Path(name), table) for name in call.operands[1:]), Statistics.empty(table)
        )
    else:
        with threadpool_limits(1):
            statistics = _gather(call, files, table)

    outputs = {Path(stats): _occupancies(table, statistics).encode()} if stats else {}
    if job > 0:
        write_files({**outputs, folder / f"HER{job}.acc": format_accumulators(statistics, table)})
        return
    if not statistics.frames:
        raise AvfuseError(
            "HERest: no utterance could be used, so no model is written.\nCheck the labels and the data."
        )
    if rare := [hmm.name for hmm, index in table.hmms.items() if statistics.examples[index] < fewest]:
        warn(f"not re-estimated, as they have fewer than {fewest} examples (-m): {listed(rare)}.")
    reestimate(table, statistics, rule)
    write_files({**outputs, **files.contents(models)})
    average = statistics.log_likelihood / statistics.frames
    call.trace(f"Reestimation complete - average log prob per frame = {average:e}")
    call.trace(f"     - total frames seen          = {statistics.frames:e}")


def _gather(call: Call, files: ModelFiles, table: StateTable) -> Statistics:
    sources, finder, widths = call.sources(1), LabelFinder(call), beams(call)
    transcriptions = [finder.find(source.name) for source in sources]
    check_labels(transcriptions, table.models.models, f"the model list {call.operands[0]}")
    pruning = " ".join(f"{float(value):.1f}" for value in call.given.get("-t", [[]])[-1])
    show("Pruning-Off\n" if widths == [math.inf] else f"Pruning-On[{pruning}]\n")

    loader = StreamLoader(call.settings, files.definitions)
    network_for = lru_cache(NETWORKS_KEPT)(lambda names: chain(names, table))
    statistics = Statistics.empty(table)
    exponents = [1.0] * len(table.streams)
    for source, (labels, *_) in zip(sources, transcriptions, strict=True):
        call.trace(f" Processing Data: {source.name}; Label {finder.name_for(source.name)}")
        streams, _ = loader.load(source)
        if not labels:
            warn(f"{source.name}: left out, as its transcription is empty.")
            continue
        network, frames = network_for(tuple(label.name for label in labels)), len(streams[0])
        if frames < (needed := max(network.fewest_frames, 1)):
            warn(f"{source.name}: left out, as it has {frames} frames and its models need {needed}.")
            continue
        for beam in widths:
            if (total := accumulate(statistics, table, network, streams, exponents, beam)) > -math.inf:
                call.trace(f" Utterance prob per frame = {total / frames:e}")
                break
        else:
            warn(f"{source.name}: left out, as no path within the beam (-t) fits its frames.")
    return statistics


def _occupancies(table: StateTable, statistics: Statistics) -> str:
    occupancy = statistics.state_occupancy(table)
    return "".join(
        f"{index + 1:4} {quoted(hmm.name):>14} {statistics.examples[index]:4.0f} "
        + "".join(f" {occupancy[table.states[state]]:10f}" for state in hmm.states)
        + "\n"
        for hmm, index in table.hmms.items()
    )


TOOL = Tool(
    "HERest",
    "list data...",
    (
        BEAM_FLAG,
        Flag("-m", "N", "leave a model with fewer examples as it is (3)"),
        Flag("-p", "N", "only write HER<N>.acc; with 0, update from such files in place of data"),
        Flag("-s", "FILE", "write each state's occupancy"),
        *UPDATE_FLAGS,
        *FOLDER_FLAGS,
        *OUTPUT_FLAGS,
    ),
    run,
    {"transforms": "-a -h -l -z -E -J -K", "component pruning": "-c", "single-pass retraining": "-r"},
)
