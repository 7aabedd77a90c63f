"""The word sequences that a decoder may recognise."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from ..base.files import read_text
from ..base.settings import Section
from ..base.words import SILENCE, SILENCE_LABELS, normal_word
from ..hmm.search.bigram import estimate_bigram
from ..hmm.search.graph import Lexicon, Link, WordGraph, one_phrase, word_loop
from ..htk.formats.arpa import Arpa, read_arpa
from ..htk.formats.grammar import parse_grammar
from ..htk.formats.slf import read_slf
from .training.settings import BIGRAM

Text = tuple[str, ...]


class WordWeights(NamedTuple):
    """How words are weighted against the acoustic scores.

    penalty: the log probability that is added for each word. scale: the factor of a language model's.
    """

    penalty: float
    scale: float


# Where there is too little to choose them by, or only whole texts are chosen among.
USUAL_WEIGHTS = WordWeights(penalty=-10.0, scale=10.0)


class Language(Section):
    """Where the allowed word sequences come from: a loop, a grammar, a network or a language model.

    Files are paths, and all else is text. first_word_is_free: an empty result costs as much as one word.
    """

    network: str | Path = "loop"
    grammar: str | Path | None = None
    vocabulary: tuple[str, ...] | None = None
    first_word_is_free: bool = False
    language_model: str | Path | None = None
    of_phones: bool = False

    @property
    def is_isolated(self) -> bool:
        """True where each utterance is one choice among single words or whole phrases."""
        return self.network == "isolated" and not self.grammar

    def choices(self, texts: Iterable[Text]) -> list[Text]:
        """Pick from the training texts what `graph` needs: the words of a loop, or the phrases of
        `isolated`.

        A bigram is estimated from all the texts. A grammar or a file needs none.
        """
        if self.language_model == BIGRAM:
            return sorted(texts)
        said = set(texts)
        if self.grammar or isinstance(self.network, Path) or self.language_model:
            return []
        if self.is_isolated and any(len(text) > 1 for text in said):
            return sorted(said)
        words = self.vocabulary or {word for text in said for word in text}
        nothing = said & {()} if self.is_isolated else set()
        return sorted({(word,) for word in words} | nothing)

    def given_graph(self) -> WordGraph | None:
        """Read the word graph of the grammar or the network file, if there is one."""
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

    def given_bigram(self) -> Arpa:
        """Read the ARPA file, with its words spelled as transcripts spell them."""
        assert isinstance(self.language_model, Path)
        bigram, order = read_arpa(self.language_model)
        return Arpa(bigram if self.of_phones else bigram.respelled(normal_word), order)

    def graph(self, lexicon: Lexicon, choices: Iterable[Text], weights: WordWeights) -> WordGraph:
        """Build the word graph to search, with the penalty on each word and with free pauses between
        words.

        Words that the lexicon lacks are left out.
        """
        penalty, scale = weights
        speech = {word for word, ways in lexicon.items() if ways[0].output}
        graph = self.given_graph()
        if self.language_model:
            known = speech.intersection(self.vocabulary or speech)
            bigram = (
                self.given_bigram()[0]
                if isinstance(self.language_model, Path)
                else estimate_bigram(choices, known)
            )
            graph = bigram.graph(known).weighted(scale=scale)
        elif graph is None:
            sayable = [text for text in choices if speech.issuperset(text)]
            words = (word for text in sayable for word in text)
            if self.is_isolated:
                graph = one_phrase(sayable)
            else:
                graph = _loop_of_one_or_more(words, penalty) if self.first_word_is_free else word_loop(words)
        links = (
            link._replace(weight=link.weight + penalty) if link.word in speech else link
            for link in graph.links
            if link.word is None or link.word in lexicon
        )
        return replace(graph, links=tuple(links)).simplified().with_optional(SILENCE)


def _loop_of_one_or_more(words: Iterable[str], penalty: float) -> WordGraph:
    """Saying nothing costs as much as one word, so that a high penalty does not delete a clip's only word."""
    silent, again = Link(0, 3, None, penalty), Link(2, 1)
    return WordGraph((Link(0, 1), *(Link(1, 2, word) for word in words), again, Link(2, 3), silent), 0, 3)


def _word(spelled: str) -> str:
    word = normal_word(spelled)
    return SILENCE if word in SILENCE_LABELS else word
