"""HVite: recognises with a word network, or aligns with the transcriptions."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from ...base.errors import AvfuseError, did_you_mean
from ...hmm.model.parameters import Hmm, ModelSet, Parameter
from ...hmm.model.state_table import StateTable
from ...hmm.search.graph import WordGraph, transcript
from ...hmm.search.network import Network, compile_network
from ...hmm.search.viterbi import BestPath, best_path
from ..formats.dictionary import read_dictionary
from ..formats.scripts import Source, renamed
from ..formats.slf import read_slf
from ..formats.strings import place_of
from .beams import BEAM_FLAG, beams
from .command import Call, Flag, Tool
from .contexts import Speller
from .data import StreamLoader
from .model_files import FOLDER_FLAGS, ModelFiles
from .output import warn
from .path_labels import STYLE_LETTERS, Style
from .transcriptions import LabelFinder, LabelWriter, check_labels
from .weighting import WEIGHTING_FLAGS, scorer

NETWORKS_KEPT = 256
# A word without phones is said by this model, so that it is still on the path, in no time.
NO_MODEL = ""


def run(call: Call) -> None:
    if call.has("-a") == call.has("-w") or (call.has("-b") and not call.has("-a")):
        raise call.misuse(
            "the task is unclear", "Give -w NETWORK to recognise, or -a (and perhaps -b) to align."
        )
    style = Style(call.has("-m"), call.has("-f"), call.letters("-o", "", STYLE_LETTERS))
    widths, sources = beams(call), call.sources(2)
    writer = LabelWriter(call, call.text("-y") or "rec", quote_numbers=False)
    files = ModelFiles(call)
    table = StateTable(_with_empty_model(files.load_list(Path(call.operands[1]))))
    network_for = _Networks(call, table).for_sources(sources)
    loader = StreamLoader(call.settings, files.definitions)

    with threadpool_limits(1):
        score = scorer(call, table, loader, network_for)
        for source in sources:
            call.trace(f"{'Aligning File' if call.has('-a') else 'File'}: {source.name}")
            network = network_for(source)
            streams, period = loader.load(source)
            scores = score(network, streams)
            path = next(filter(None, (best_path(network, table, scores, beam) for beam in widths)), None)
            if path is None or not len(scores):
                warn(
                    f"{source.name}: left out, as no path through the network fits its {len(scores)} frames."
                )
                continue
            writer.add(source.name, style.labels(path, table, period))
            if call.has("-T"):
                call.trace(_summary(path, len(scores)))
    writer.finish()


def _with_empty_model(models: ModelSet) -> ModelSet:
    empty = Hmm(NO_MODEL, [], Parameter(np.array([[0.0, 1.0], [0.0, 0.0]])))
    return replace(models, models={**models.models, NO_MODEL: empty})


def _summary(path: BestPath, frames: int) -> str:
    language = path.network.arc_weight[path.arcs].sum()
    words = " ".join(span.word for span in path.words())
    scores = f"{path.score / frames:.4f} [Ac={path.score - language:.1f} LM={language:.1f}]"
    return f"{words}  ==  [{frames} frames] {scores}"


class _Networks:
    def __init__(self, call: Call, table: StateTable) -> None:
        self.call, self.table = call, table
        self.dictionary = Path(call.operands[0])
        self.lexicon = read_dictionary(self.dictionary)
        self.speller = Speller(self.lexicon, self.dictionary, table.models.models, call.settings)

    def for_sources(self, sources: Sequence[Source]) -> Callable[[Source], Network]:
        """Labels and words are checked here, before any decoding."""
        call = self.call
        if name := call.text("-w"):
            network = self._from_file(Path(name))
            return lambda _: network
        if call.has("-w"):
            return lambda source: self._from_file(
                Path(renamed(source.name, call.text("-L"), call.text("-X") or "lat"))
            )

        finder = LabelFinder(call)
        transcriptions = {source: finder.find(source.name) for source in sources}
        check_labels(transcriptions.values(), self.lexicon, f"the dictionary {self.dictionary}")
        boundary = call.given.get("-b", [[]])[-1]
        self._check_words(boundary, lambda _: "HVite -b")
        compiled = lru_cache(NETWORKS_KEPT)(
            lambda words: self._compile(transcript([*boundary, *words, *boundary]), self.dictionary)
        )
        return lambda source: compiled(tuple(label.name for label in transcriptions[source].labels))

    def _from_file(self, path: Path) -> Network:
        graph = read_slf(path)
        self._check_words(graph.words(), lambda word: place_of(word, path))
        return self._compile(graph, path)

    def _check_words(self, words: Sequence[str], place: Callable[[str], str]) -> None:
        for word in words:
            if word not in self.lexicon:
                raise AvfuseError(
                    f'{place(word)}: "{word}" is missing from the dictionary {self.dictionary}.\n'
                    f"{did_you_mean(word, self.lexicon)}Correct the word, or add it there."
                )

    def _compile(self, graph: WordGraph, origin: Path) -> Network:
        call = self.call
        scale = call.number("-r", 1, least=0)
        lexicon = {
            word: [
                form._replace(models=form.models or (NO_MODEL,), weight=scale * form.weight) for form in forms
            ]
            for word, forms in self.speller.lexicon(graph.words()).items()
        }
        graph = graph.weighted(scale=call.number("-s", 1, least=0), penalty=call.number("-p", 0))
        try:
            return compile_network(graph, lexicon, self.table)
        except AvfuseError as error:
            raise AvfuseError(f"{origin}: {error}") from None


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
        Flag("-m", "", "label models"),
        Flag("-f", "", "label states"),
        Flag(
            "-o", STYLE_LETTERS, "N per frame, C centred; no S scores, T times, W words, M models, X contexts"
        ),
        Flag("-i", "MLF", "write all labels to this file"),
        Flag("-l", "FOLDER", "folder of the label files; '*' with -i"),
        Flag("-y", "EXTENSION", "their extension (rec)"),
        Flag("-P", "FORMAT", "their format: HTK"),
        *FOLDER_FLAGS,
        *WEIGHTING_FLAGS,
    ),
    run,
    {
        "N-best lists and lattices": "-n -q -z",
        "transforms": "-h -j -k -B -E -J -K",
        "live audio": "-e -g",
        "pruning other than -t": "-c -u -v",
    },
)
