"""HVite's network for each file: one for all (-w FILE), its own lattice (-w), or its transcription (-a)."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

import numpy as np

from ...base.errors import AvfuseError, did_you_mean
from ...hmm.model.parameters import Hmm, ModelSet, Parameter
from ...hmm.model.state_table import StateTable
from ...hmm.search.graph import Pronunciation, WordGraph, transcript
from ...hmm.search.network import Network, compile_network
from ..common.command import Call
from ..common.transcriptions import LabelFinder, check_labels
from ..formats.dictionary import LazyDictionary
from ..formats.scripts import Source, renamed
from ..formats.slf import read_slf
from ..formats.strings import place_of
from .contexts import NO_MODEL, Speller

NETWORKS_KEPT = 256


def with_empty_model(models: ModelSet) -> ModelSet:
    """Add a model that takes no frames, by which words without phones are said."""
    empty = Hmm(NO_MODEL, [], Parameter(np.array([[0.0, 1.0], [0.0, 0.0]])))
    return replace(models, models={**models.models, NO_MODEL: empty})


class Networks:
    """Compiles HVite's networks from the dictionary. spelled: the words met so far, in models.

    As in HTK, the penalty is paid with a pronunciation's weight, on leaving the word, which matters to the
    beam.
    """

    def __init__(self, call: Call, table: StateTable) -> None:
        self.call, self.table = call, table
        self.dictionary = Path(call.operands[0])
        self.lexicon = LazyDictionary(self.dictionary)
        self.speller = Speller(self.lexicon, self.dictionary, table.models.models, call.settings)
        self.spelled: dict[str, list[Pronunciation]] = {}
        self.scale, self.penalty = call.number("-s", 1, least=0), call.number("-p", 0)
        self.pronunciation_scale = call.number("-r", 1, least=0)

    def for_sources(self, sources: Sequence[Source]) -> Callable[[Source], Network]:
        """Make the function that gives each file's network. Labels and words are checked at once."""
        call = self.call
        if name := call.text("-w"):
            network = self._from_file(Path(name))
            return lambda _: network
        if call.has("-w"):
            return lambda source: self._from_file(Path(self.origin(source)))

        finder = LabelFinder(call)
        transcriptions = {source: finder.find(source.name) for source in sources}
        check_labels(transcriptions.values(), self.lexicon, f"the dictionary {self.dictionary}")
        boundary = call.given.get("-b", [[]])[-1]
        self._check_words(boundary, lambda _: "HVite -b")
        compiled = lru_cache(NETWORKS_KEPT)(
            lambda words: self._compile(transcript([*boundary, *words, *boundary]), self.dictionary)
        )
        return lambda source: compiled(tuple(label.name for label in transcriptions[source].labels))

    def origin(self, source: Source) -> str:
        """Give the name of the file that a data file's network comes from."""
        extension = self.call.text("-X") or ("lat" if self.call.has("-w") else "lab")
        return self.call.text("-w") or renamed(source.name, self.call.text("-L"), extension)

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
        for word, forms in self.speller.lexicon(
            word for word in graph.words() if word not in self.spelled
        ).items():
            self.spelled[word] = [
                form._replace(weight=self.pronunciation_scale * form.weight + self.penalty) for form in forms
            ]
        if self.scale != 1:
            graph = graph.weighted(scale=self.scale)
        try:
            return compile_network(graph, self.spelled, self.table, self.speller.contexts)
        except AvfuseError as error:
            raise AvfuseError(f"{origin}: {error}") from None
