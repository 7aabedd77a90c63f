"""HVite: recognises with a word network, or aligns with the transcriptions."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from ...base.arrays import Array
from ...hmm.kernels.beams import TOKENS
from ...hmm.kernels.densities import Scoring
from ...hmm.model.emission import all_scores, in_float32
from ...hmm.model.state_table import StateTable
from ...hmm.search.network import Network
from ...hmm.search.paths import BestPath
from ...hmm.search.token_passing import token_passing
from ...hmm.search.viterbi import best_path
from ..common.beams import BEAM_FLAG, beams
from ..common.command import Call, Flag, Tool
from ..common.cores import by_shards
from ..common.data import StreamLoader
from ..common.model_files import BINARY_FLAG, FOLDER_FLAGS, TRANSFORM_FLAGS, ModelFiles
from ..common.output import warn, write_texts
from ..common.transcriptions import LabelWriter
from ..decoding.networks import Networks, with_empty_model
from ..decoding.path_labels import STYLE_LETTERS, Style
from ..decoding.weighting import WEIGHTING_FLAGS, scorer
from ..formats.labels import Label, Labels
from ..formats.scripts import Source, renamed

if TYPE_CHECKING:
    from ..common.speakers import Speakers

Results = list[tuple[str, list[Label]]]


def run(call: Call) -> None:
    """Recognise or align each data file, and write its labels."""
    if call.has("-a") == call.has("-w") or (call.has("-b") and not call.has("-a")):
        raise call.misuse(
            "the task is unclear", "Give -w NETWORK to recognise, or -a (and perhaps -b) to align."
        )
    writer, sources = LabelWriter(call, call.text("-y") or "rec", quote_numbers=False), call.sources(2)
    decoder = _Decoder(call, sources)
    for results in [decoder.adapt(sources)] if call.has("-K") else by_shards(decoder.decode, sources, 4):
        for name, labels in results:
            writer.add(name, labels)
    writer.finish()


class _Decoder:
    def __init__(self, call: Call, sources: Sequence[Source]) -> None:
        self.call, self.beams, files = call, beams(call), ModelFiles(call)
        self.style = Style(
            call.has("-m"), call.has("-f"), call.letters("-o", "", STYLE_LETTERS), call.number("-p", 0)
        )
        self.most = int(float([*call.given.get("-n", [[]])[-1], "1", "1"][1])) if not call.has("-z") else 1
        if self.most > 1 and (call.has("-m") or call.has("-f")):
            raise call.misuse("N-best lists have words only", "Remove -m and -f, or ask for one hypothesis.")
        self._has_alternatives = self.most > 1 or call.has("-z")
        self.table = table = StateTable(with_empty_model(files.load_list(Path(call.operands[1]))))
        self.networks = Networks(call, table)
        self.network_for = self.networks.for_sources(sources)
        self.loader = StreamLoader(call.settings, files.definitions)
        self.scorer = lru_cache(2)(lambda table: scorer(call, table, self.loader, self.network_for))
        self.scorer(table)
        self.speakers: Speakers | None = None
        if call.has("-k") or call.has("-K") or files.definitions.parent:
            from ..common import speakers

            self.speakers = speakers.Speakers(call, table, files, applies=call.has("-k"))

    def decode(self, sources: Sequence[Source]) -> Results:
        return [(source.name, found[0]) for source in sources if (found := self._decode(source))]

    def adapt(self, sources: Sequence[Source]) -> Results:
        """Decodes, and estimates each speaker's transform from the best paths."""
        from ..common.speakers import Estimator

        assert self.speakers
        estimator, texts, labels = Estimator(self.speakers), {}, {}
        for name, own in estimator.turns(sources):
            statistics = estimator.statistics(own[0])
            for source in own:
                if found := self._decode(source):
                    labels[source], states = found[0], found[1].states()
                    estimator.add(
                        statistics,
                        source,
                        found[2],
                        (np.arange(len(states)), states, np.ones(len(states))),
                        0,
                    )
            texts[name] = estimator.text(name, own[0], statistics)
        estimator.write(texts)
        return [(source.name, labels[source]) for source in sources if source in labels]

    def _decode(self, source: Source) -> tuple[list[Label], BestPath, list[Array]] | None:
        call = self.call
        call.trace(f"{'Aligning File' if call.has('-a') else 'File'}: {source.name}")
        network, (streams, period) = self.network_for(source), self.loader.load(source)
        scores = self.scorer(self.speakers.aligning(source).table if self.speakers else self.table)(
            network, streams
        )
        frames = len(streams[0])
        if self._has_alternatives or self.table.dtype != np.float32:
            scores = in_float32(all_scores(scores))
        is_long_enough = frames >= max(network.fewest_frames, 1)
        for beam in self.beams:
            if is_long_enough and (path := best_path(network, self.table, scores, beam, TOKENS)):
                labels = self._labels(source, path, scores, beam, period)
                break
            if beam < self.beams[-1]:
                call.trace(f"No tokens survived to final node of network at beam {beam:.1f}")
        else:
            call.trace("No tokens survived to final node of network")
            if not (path := call.settings.get("FORCEOUT") and self._unfinished(network, scores)):
                warn(f"{source.name}: left out, as no path through the network fits its {frames} frames.")
                return None
            labels = self.style.labels(path, self.table, period)
        if call.traces:
            call.trace(_summary(path, frames))
        return labels, path, streams

    def _unfinished(self, network: Network, scores: Array | Scoring) -> BestPath | None:
        path = token_passing(network, self.table).best_path(
            all_scores(scores), self.beams[-1], unfinished=True
        )
        return path and path.whole_words()

    def _labels(
        self, source: Source, path: BestPath, scores: Array | Scoring, beam: float, period: float
    ) -> list[Label]:
        call = self.call
        if self._has_alternatives:
            from ...hmm.search.lattice import LatticeMaker
            from ..decoding.alternatives import Alternatives

            alternatives = Alternatives(
                self.networks, LatticeMaker(path.network, self.table, all_scores(scores), beam)
            )
            if self.most > 1:
                return Labels.of(alternatives.lists(self.most, self.style, period))
            name = renamed(source.name, call.text("-l"), call.text("-z"))
            write_texts({name: alternatives.lattice_text(source, period)}, call.settings.get("NONUMESCAPES"))
        return self.style.labels(path, self.table, period)


def _summary(path: BestPath, frames: int) -> str:
    language = path.network.arc_weight[path.arcs].sum()
    words = " ".join(span.word for span in path.words())
    scores = f"{path.score / frames:.4f} [Ac={path.score - language:.1f} LM={language:.1f}]"
    return f"{words}  ==  [{frames} frames] {scores}"


TOOL = Tool(
    "HVite",
    "dictionary list data...",
    (
        Flag("-w", "[NETWORK]", "recognise with this network, or with each utterance's own (.lat)"),
        Flag("-a", "", "align with the transcriptions"),
        Flag("-b", "WORD", "put this word at both ends of each transcription"),
        Flag("-s", "F", "scale of the network's log probabilities (1)"),
        Flag("-p", "F", "log probability added for each word (0)"),
        Flag("-r", "F", "scale of the pronunciations' log probabilities (1)"),
        BEAM_FLAG,
        Flag("-u", "N", "has no effect: the active models are not limited"),
        Flag("-v", "F", "has no effect: word ends have the beam of -t"),
        Flag("-c", "F", "has no effect: it is for tied mixtures"),
        Flag("-m", "", "label models"),
        Flag("-f", "", "label states"),
        Flag(
            "-o", STYLE_LETTERS, "N per frame, C centred; no S scores, T times, W words, M models, X contexts"
        ),
        Flag("-i", "MLF", "write all labels to this file"),
        Flag("-l", "FOLDER", "folder of the label files; '*' with -i"),
        Flag("-y", "EXTENSION", "their extension (rec)"),
        Flag("-P", "FORMAT", "their format: HTK"),
        Flag("-n", "N [N]", "keep so many words before each word's end; then the hypotheses to write (1)"),
        Flag("-z", "EXTENSION", "write lattices, and only the best hypothesis"),
        Flag(
            "-q", "Atvalr", "A words on arcs; t times, v variants, a l r scores of sound, language, variant"
        ),
        *FOLDER_FLAGS,
        Flag("-k", "", "use the transforms of -J"),
        *TRANSFORM_FLAGS,
        BINARY_FLAG._replace(help="has no effect: transforms are written as text"),
        *WEIGHTING_FLAGS,
    ),
    run,
    {"incremental adaptation": "-j", "live audio": "-e -g"},
)
