"""The word sequences that a recipe's decoder may recognise."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ..base.files import read_text
from ..corpus.utterances import SILENCE, SILENCE_LABELS, normal_word
from ..hmm.graph import Lexicon, WordGraph, isolated_word, word_loop
from ..htk.formats.grammar import parse_grammar
from ..htk.formats.slf import read_slf
from .fields import Section
from .schema import Decode, is_grammar_text

# What HTK's tutorial and HBuild call the silence at the two ends.
_ENDS = {"sent-start", "sent-end", "!enter", "!exit", "<s>", "</s>"}


class Language(Section):
    """A recipe's network and penalty, with files as paths so that tasks are keyed by their contents."""

    network: str | Path
    grammar: str | Path | None
    vocabulary: tuple[str, ...] | None
    penalty: float

    @classmethod
    def of(cls, decode: Decode, vocabulary: Sequence[str] | None) -> "Language":
        network, grammar = decode.network, decode.grammar
        return cls.model_construct(
            network=network if network in ("loop", "isolated") else Path(network),
            grammar=grammar if grammar is None or is_grammar_text(grammar) else Path(grammar),
            vocabulary=None if vocabulary is None else tuple(vocabulary),
            penalty=decode.penalty,
        )

    def given_graph(self) -> WordGraph | None:
        """From the grammar or network file, if there is one."""
        if isinstance(self.grammar, Path):
            graph = parse_grammar(read_text(self.grammar), self.grammar)
        elif self.grammar:
            graph = parse_grammar(self.grammar, "decode.grammar")
        elif isinstance(self.network, Path):
            graph = read_slf(self.network)
        else:
            return None
        return replace(
            graph, links=tuple(link._replace(word=link.word and _word(link.word)) for link in graph.links)
        )

    def graph(self, lexicon: Lexicon) -> WordGraph:
        """With the penalty on each word, and free pauses. Words that have no model are left out."""
        speech = {word for word, ways in lexicon.items() if ways[0].output}
        graph = self.given_graph()
        if graph is None:
            words = sorted(speech.intersection(self.vocabulary or speech))
            graph = word_loop(words) if self.network == "loop" else isolated_word(words)
        links = (
            link._replace(weight=link.weight + self.penalty) if link.word in speech else link
            for link in graph.links
            if link.word is None or link.word in lexicon
        )
        return replace(graph, links=tuple(links)).simplified().with_optional(SILENCE)


def _word(spelled: str) -> str:
    word = normal_word(spelled)
    return SILENCE if word in SILENCE_LABELS or word in _ENDS else word
