"""HERest: one Baum-Welch pass over whole utterances, for all models at once or for speakers' transforms."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import reduce
from operator import iadd
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from ...base.arrays import Array
from ...base.errors import AvfuseError
from ...hmm.model.emission import Expanded
from ...hmm.model.state_table import StateTable
from ...hmm.training.chains import Chains, StatePosteriors
from ...hmm.training.statistics import Statistics, add_posteriors
from ...hmm.training.update import LikeHerest
from ..common.beams import BEAM_FLAG, beams
from ..common.command import Call, Flag, Tool
from ..common.cores import by_shards
from ..common.data import StreamLoader
from ..common.model_files import FOLDER_FLAGS, OUTPUT_FLAGS, TRANSFORM_FLAGS, ModelFiles
from ..common.output import check_folder, listed, show, warn, write_files
from ..common.training import LEAST_WEIGHT, UPDATE_FLAGS, reestimate, update_rule
from ..common.transcriptions import LabelFinder, check_labels
from ..formats.occupancies import format_occupancies
from ..formats.scripts import Source, renamed

if TYPE_CHECKING:
    from ..common.speakers import Speakers

# Each shard has statistics of its own to fill and add.
FEWEST_IN_A_SHARD = 48


def run(call: Call) -> None:
    """Re-estimate the models by one pass, or with -u a estimate the speakers' transforms."""
    call.settings.check(["ALIGNMODELMMF", "ALIGNHMMLIST", "VARFLOORPERCENTILE", "UPDATEMODE"])
    letters = call.letters("-u", "tmvw", "tmvwaps")
    files = ModelFiles(call)
    table = StateTable(files.load_list(Path(call.operands[0])))
    speakers = None
    if call.has("-a") or call.has("-E") or {*letters} & {*"as"} or files.definitions.parent:
        from ..common.speakers import Speakers

        speakers = Speakers(call, table, files, applies=call.has("-a"))
    if "a" not in letters:
        _train(call, files, table, speakers)
    elif letters == "a" and not call.has("-p"):
        _adapt(_Pass(call, files, table, speakers))
    else:
        raise call.misuse(
            "-u a estimates only transforms, and in one job", "Remove -p and the other letters."
        )


def _train(call: Call, files: ModelFiles, table: StateTable, speakers: "Speakers | None") -> None:
    get, by_map, job = call.settings.get, "p" in (call.text("-u") or ""), int(call.number("-p", -1, least=-1))
    fewest = int(get("MINEGS", 0) if by_map else call.number("-m", 3, least=0))
    rule = update_rule(call, like_herest=LikeHerest(fewest))
    if by_map:
        rule = replace(
            rule, variance_floor=get("MINVAR", 0.0), weight_floor=LEAST_WEIGHT * get("MIXWEIGHTFLOOR", 0)
        )
    folder = files.folder()
    if stats := call.text("-s"):
        check_folder(Path(stats).parent)
    semi_tied, empty = None, Statistics.empty
    if speakers and "s" in (call.text("-u") or ""):
        from ...hmm.adaptation.semi_tied import FullStatistics
        from ..common.semi_tied import SemiTied

        semi_tied, empty = SemiTied(speakers, files.definitions), FullStatistics.empty
    if job == 0:
        from ..common.accumulators import read_accumulators

        paths = map(Path, call.operands[1:])
        statistics = reduce(iadd, (read_accumulators(path, table, empty(table)) for path in paths))
    else:
        one_pass = _Pass(call, files, table, speakers)
        shards = by_shards(
            lambda some: one_pass.gather(some, empty(table)), one_pass.sources, FEWEST_IN_A_SHARD
        )
        statistics = reduce(iadd, shards)

    frames = dict(zip(table.states, statistics.state_occupancy(table).tolist(), strict=True))
    examples = list(zip(table.hmms, statistics.examples.tolist(), strict=True))
    outputs = {Path(stats): format_occupancies(examples, frames).encode()} if stats else {}
    if job > 0:
        from ..common.accumulators import format_accumulators

        write_files({**outputs, folder / f"HER{job}.acc": format_accumulators(statistics, table)})
        return
    _check_used(statistics.frames)
    if rare := [hmm.name for hmm, count in examples if count < fewest]:
        warn(f"not re-estimated, as they have fewer than {fewest} examples (-m): {listed(rare)}.")
    transform = None
    if semi_tied:
        assert isinstance(statistics, FullStatistics)
        transform, file = semi_tied.estimate(statistics)
        outputs |= file
    floors = speakers.floors(transform) if speakers else None
    reestimate(table, statistics, rule, max(get("MAPTAU", 20.0), 0) if by_map else None, floors)
    write_files({**outputs, **files.contents(table.models)})
    average = statistics.log_likelihood / statistics.frames
    call.trace(f"Reestimation complete - average log prob per frame = {average:e}")
    call.trace(f"     - total frames seen          = {statistics.frames:e}")


def _adapt(one_pass: "_Pass") -> None:
    from ..common.speakers import Estimator

    call, table = one_pass.call, one_pass.table
    assert one_pass.speakers
    estimator, most = Estimator(one_pass.speakers), int(call.number("-l", 0, least=0)) or None

    def estimate(turns: Sequence[tuple[str, list[Source]]]) -> tuple[dict[str, str], float, int]:
        texts, totals = {}, Statistics.empty(table)
        for name, sources in turns:
            statistics = estimator.statistics(sources[0])
            for source in sources[:most]:
                for streams, _, posteriors in one_pass.forward_backward(source, totals):
                    estimator.add(statistics, source, streams, posteriors, one_pass.least)
            texts[name] = estimator.text(name, sources[0], statistics)
        return texts, totals.log_likelihood, totals.frames

    texts, likelihoods, frames = zip(*by_shards(estimate, estimator.turns(one_pass.sources), 1), strict=True)
    _check_used(sum(frames))
    estimator.write({name: text for some in texts for name, text in some.items()}, call.text("-z"))
    average = sum(likelihoods) / sum(frames)
    call.trace(f"Reestimation complete - average log prob per frame = {average:e} ({sum(frames)} frames)")


def _check_used(frames: int) -> None:
    if not frames:
        raise AvfuseError(
            "HERest: no utterance could be used, so nothing is written.\nCheck the labels and the data."
        )


class _Pass:
    """least: the smallest posterior that counts, of a model and of a Gaussian."""

    def __init__(self, call: Call, files: ModelFiles, table: StateTable, speakers: "Speakers | None") -> None:
        self.call, self.table, self.sources, get = call, table, call.sources(1), call.settings.get
        self.speakers, mapping = speakers, files.definitions.input_transform
        self._log_jacobian = mapping.log_determinant if mapping else 0.0
        self._finder, self._chains = LabelFinder(call), Chains(table)
        transcriptions = {source.name: self._finder.find(source.name) for source in self.sources}
        check_labels(transcriptions.values(), table.models.models, f"the model list {call.operands[0]}")
        self._labels = {name: found.labels for name, found in transcriptions.items()}
        self._loader = StreamLoader(call.settings, files.definitions)
        self._ones = np.ones(len(table.streams))
        self.least = math.exp(-call.number("-c", get("MINFORPROB", 10.0), least=0))

        pruning = [float(value) for value in call.given.get("-t", [[]])[-1]]
        pruning = pruning or [get(name) for name in ("PRUNEINIT", "PRUNEINC", "PRUNELIM") if get(name)]
        self._beams = beams(call, pruning)
        show(
            "Pruning-Off\n"
            if self._beams == [math.inf]
            else f"Pruning-On[{' '.join(f'{p:.1f}' for p in pruning)}]\n"
        )

    def gather(self, sources: Sequence[Source], statistics: Statistics) -> Statistics:
        for source in sources:
            self._add(statistics, source)
        return statistics

    def _add(self, into: Statistics, source: Source) -> None:
        for streams, expanded, posteriors in self.forward_backward(source, into):
            if self.speakers:
                self.speakers.add_moments(into, source, streams, expanded, posteriors, self.least)
            else:
                add_posteriors(into, self.table, expanded, *posteriors, self.least)

    def forward_backward(
        self, source: Source, into: Statistics
    ) -> Iterator[tuple[list[Array], Expanded, StatePosteriors]]:
        """With the streams backwards in time, plain and expanded. All but the moments are counted here."""
        call = self.call
        if call.traces:
            names = (renamed(name, "") for name in (source.name, self._finder.name_for(source.name)))
            call.trace(" Processing Data: {}; Label {}".format(*names))
        streams = [frames[::-1] for frames in self._loader.load(source)[0]]
        if not (models := [self._chains.number[label.name] for label in self._labels[source.name]]):
            warn(f"{source.name}: left out, as its transcription is empty.")
            return
        chain, frames = self._chains.of(models), len(streams[0])
        if frames < (needed := max(chain.fewest_frames, 1)):
            warn(f"{source.name}: left out, as it has {frames} frames and its models need {needed}.")
            return
        table = self.speakers.aligning(source).table if self.speakers else self.table
        expanded = table.expand(streams)
        scoring = table.scorer.scoring(expanded, self._ones, chain.states)
        for beam in self._beams:
            total, pieces = chain.forward_backward(scoring, beam, self.least, into.transitions)
            if total > -math.inf:
                break
        else:
            warn(f"{source.name}: left out, as no path within the beam (-t) fits its frames.")
            return
        total += frames * self._log_jacobian
        if call.traces:
            call.trace(f" Utterance prob per frame = {total / frames:e}")
        into.count(models, total, frames)
        for posteriors in pieces:
            yield streams, expanded, posteriors


TOOL = Tool(
    "HERest",
    "list data...",
    (
        BEAM_FLAG,
        Flag("-c", "F", "drop models and Gaussians whose log posterior is further below 0 (10)"),
        Flag("-m", "N", "leave a model with fewer examples as it is (3)"),
        Flag("-p", "N", "only write HER<N>.acc; with 0, update from such files in place of data"),
        Flag("-s", "FILE", "write each state's occupancy"),
        Flag("-u", "tmvwpsa", "transitions, means, variances, weights; p by MAP; s semi-tied; a transforms"),
        *UPDATE_FLAGS[1:],
        *FOLDER_FLAGS,
        *OUTPUT_FLAGS,
        Flag("-a", "", "align with the transforms of -J"),
        *TRANSFORM_FLAGS,
        Flag("-l", "N", "most files for one transform"),
        Flag("-z", "[FILE]", "the file for all transforms, with KEEPXFORMDISTINCT = F (TMF)"),
    ),
    run,
    {"single-pass retraining": "-r"},
)
