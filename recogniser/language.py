"""The word sequences that a decoder may recognise."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..base.files import read_text
from ..base.parts import Learned
from ..base.settings import Section
from ..base.words import SILENCE, SILENCE_LABELS, normal_word
from ..hmm.search.graph import Lexicon, Link, WordGraph, one_phrase, word_loop
from ..hmm.search.kneser_ney import kneser_ney
from ..hmm.search.ngram import NGram, uniform_loop
from ..htk.formats.arpa import read_arpa
from ..htk.formats.grammar import parse_grammar
from ..htk.formats.slf import read_slf
from .folder import LANGUAGE_FILE, PAUSES_FILE
from .training.settings import ORDERS

Text = tuple[str, ...]


class WordWeights(NamedTuple):
    """How words are weighted against the acoustic scores.

    penalty: the log probability that is added for each word. scale: the factor of a language model's.
    """

    penalty: float
    scale: float


# Where there is too little to choose them by, or only whole texts are chosen among.
USUAL_WEIGHTS = WordWeights(penalty=-10.0, scale=10.0)
# A longer loop is searched as a tree, as one of triphones is.
LONGEST_SMALL_LOOP = 1000


class Pauses(NamedTuple):
    """The probability that a pause follows a word: the usual one, and that of each word that was heard."""

    usual: float
    by_word: Mapping[str, float]

    def after(self, word: str) -> float:
        """Give the probability of a pause after a word."""
        return self.by_word.get(word, self.usual)

    def to_arrays(self) -> Learned:
        """Give the probabilities as named arrays, to be stored. The usual one comes last."""
        return {
            "words": np.array([*self.by_word], str),
            "probabilities": np.array([*self.by_word.values(), self.usual]),
        }

    @classmethod
    def from_arrays(cls, arrays: Learned) -> "Pauses":
        """Make the probabilities that `to_arrays` has stored."""
        *own, usual = arrays["probabilities"].tolist()
        return cls(usual, dict(zip(arrays["words"].tolist(), own, strict=True)))


class LanguageModel(NamedTuple):
    """A system's n-gram model, with its weights, and the probabilities of pauses if they were learned."""

    ngram: NGram
    weights: WordWeights
    pauses: Pauses | None

    @classmethod
    def of(cls, learned: Mapping[str, Learned]) -> "LanguageModel":
        """Take it from a system's arrays."""
        arrays, pauses = learned[LANGUAGE_FILE], learned.get(PAUSES_FILE)
        weights = WordWeights(*arrays["weights"].tolist())
        return cls(NGram.from_arrays(arrays), weights, Pauses.from_arrays(pauses) if pauses else None)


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

        A language model is estimated from all the texts. A grammar or a file needs none.
        """
        if self.language_model in ORDERS:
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

    def given_ngram(self) -> NGram:
        """Read the ARPA file, with its words spelled as transcripts spell them."""
        assert isinstance(self.language_model, Path)
        ngram = read_arpa(self.language_model)
        return ngram if self.of_phones else ngram.respelled(normal_word)

    def sentences(
        self, lexicon: Lexicon, choices: Iterable[Text], weights: WordWeights, has_triphones: bool
    ) -> tuple[WordGraph | None, dict[str, Learned]]:
        """Give what a system searches: a word graph, or else the arrays of a language model by their file.

        Words that the lexicon lacks are left out.
        """
        speech = {word for word, ways in lexicon.items() if ways[0].output}
        known = speech.intersection(self.vocabulary or speech)
        if isinstance(self.language_model, Path):
            ngram = self.given_ngram().restricted(known)
        elif self.language_model:
            ngram = kneser_ney(choices, known, ORDERS[self.language_model])
        else:
            choices = list(choices)
            if (
                self.grammar
                or self.network != "loop"
                or not (has_triphones or len(choices) > LONGEST_SMALL_LOOP)
            ):
                return self.graph(lexicon, choices, weights.penalty), {}
            words = [word for (word,) in choices if word in speech]
            ngram, weights = (
                uniform_loop(words, weights.penalty * self.first_word_is_free),
                weights._replace(scale=1),
            )
        return None, {LANGUAGE_FILE: ngram.to_arrays() | {"weights": np.array(weights, float)}}

    def graph(self, lexicon: Lexicon, choices: Iterable[Text], penalty: float, scale: float = 1) -> WordGraph:
        """Build the graph of a grammar, network or loop, with the penalty on each word and free pauses.

        scale: the factor of a network's own weights.
        """
        speech = {word for word, ways in lexicon.items() if ways[0].output}
        graph = self.given_graph()
        if graph is None:
            sayable = [text for text in choices if speech.issuperset(text)]
            words = (word for text in sayable for word in text)
            if self.is_isolated:
                graph = one_phrase(sayable)
            else:
                graph = _loop_of_one_or_more(words, penalty) if self.first_word_is_free else word_loop(words)
        links = (
            link._replace(weight=scale * link.weight + (penalty if link.word in speech else 0))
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
