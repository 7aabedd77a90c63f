"""What an experiment recognises and counts: words or phones, how they are spelled, and their classes."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Literal

import numpy as np

from ...base.errors import Hints, UsageError
from ...base.words import SILENCE, Word
from ...corpus.utterances import Corpus, Utterance
from ...recipe.schema import LETTERS, PHONES, Recipe
from ...recogniser.training.inventory import PAUSE
from ...recogniser.training.transcripts import Transcript
from ...scoring.classes import read_classes
from ..data.dictionary import Dictionary, pronunciations
from ..data.letters import letters_of
from ..engine.tasks import Bundle
from .trained_model import TrainedModel

MOST_NAMED = 20


class Units:
    """The units of an experiment's transcripts and results, which are words or phones.

    To recognise phones, the transcripts are rewritten as phones, and each phone is then trained, searched
    and scored as a word of one model.
    given: the words of the recipe's vocabulary, grammar, network or language model's file.
    """

    def __init__(self, recipe: Recipe, trained: TrainedModel | None, given: Collection[str]) -> None:
        self.recipe, self.trained, self.given = recipe, trained, given
        asks_for_phones = recipe.decode.network == PHONES
        self.are_phones = trained.manifest.unit == "phone" if trained else asks_for_phones
        if asks_for_phones and not self.are_phones:
            raise UsageError(
                "decode.network: the trained model recognises words.\nTrain one with decode.network: phones."
            )
        self.name: Literal["word", "phone"] = "phone" if self.are_phones else "word"

    @cached_property
    def listed(self) -> dict[str, tuple[str, ...]]:
        """The likeliest pronunciation of each word in the dictionary's file, or the first of equals."""
        path = self.recipe.model.dictionary
        lexicon = pronunciations(path) if isinstance(path, Path) else {}
        return {
            word: max(ways, key=lambda way: way.weight).models
            for word, ways in lexicon.items()
            if ways != [PAUSE]
        }

    def _phones(self, word: str) -> tuple[str, ...]:
        """A word that the dictionary lacks has none."""
        dictionary = self.recipe.model.dictionary
        if dictionary == LETTERS:
            return letters_of(word)
        return self.listed.get(word, ()) if dictionary else (word,)

    def unknown_words(self, utterances: Collection[Utterance]) -> dict[str, str]:
        """Give a fault for each word of the transcripts that the vocabulary or the dictionary lacks."""
        places = {word: u.origin for u in reversed([*utterances]) for word in u.text}
        vocabulary, faults = self.recipe.vocabulary, {}
        known = {*(places if vocabulary is None else vocabulary)}
        in_vocabulary = Hints(known, 'The vocabulary has "{}". ')
        in_dictionary = Hints(self.listed, 'The dictionary has "{}". ')
        for word in dict.fromkeys(word for utterance in utterances for word in utterance.text):
            if word in known and self._phones(word):
                continue
            if word not in known:
                way_out = f"{in_vocabulary(word)}Correct the label, or add the word to the vocabulary."
            elif self.recipe.model.dictionary == LETTERS:
                way_out = "It has no letters. Correct the label."
            else:
                way_out = (
                    f"{in_dictionary(word)}Correct the label, or add the word to the dictionary, "
                    "with its phones."
                )
            faults[word] = f'{places[word]}: the word "{word}" has no model.\n{way_out}'
        return faults

    def rewrite(self, corpus: Corpus) -> None:
        """Turn a corpus's words into phones, if those are the units. A word that has none is a fault."""
        if self.are_phones:
            corpus.faults += self.unknown_words(corpus.utterances).values()
            corpus.utterances = [replace(u, words=tuple(self._spelled(u.words))) for u in corpus.utterances]

    def _spelled(self, words: Iterable[Word]) -> Iterator[Word]:
        """A word's time is shared evenly among its phones, which is only where training starts from."""
        for text, start, end in words:
            phones = self._phones(text)
            if start is None or end is None:
                yield from map(Word, phones)
            else:
                edges = np.linspace(start, end, len(phones) + 1).tolist()
                yield from map(Word, phones, edges, edges[1:])

    def reference(self, utterance: Utterance) -> Transcript:
        """Give an utterance's transcript for a report: without times, if they are only shares of a word's."""
        transcript = Transcript.of(utterance)
        if self.are_phones and self.recipe.model.dictionary:
            return transcript._replace(words=tuple(map(Word, transcript.text)))
        return transcript

    def dictionary(self, training_side: Iterable[Utterance]) -> Dictionary | None:
        """Give the dictionary that a training side is trained with, or None for models of whole words.

        One that is made here has no word that only the test side says.
        """
        said = {word for utterance in training_side for word in utterance.text}
        if self.are_phones:
            return Bundle((phone, (phone,)) for phone in sorted(said))
        if isinstance(dictionary := self.recipe.model.dictionary, Path) or dictionary is None:
            return dictionary
        return Bundle(
            (word, letters) for word in sorted({*said, *self.given}) if (letters := letters_of(word))
        )

    def classes(self, corpus: Corpus) -> dict[str, str]:
        """Read the class of each unit that can be said or recognised, if the recipe has a map.

        Units that the map lacks are noted in the corpus, as a fault unless the recipe keeps them.
        """
        scoring = self.recipe.scoring
        if not scoring.map:
            return {}
        units = {word for utterance in corpus.utterances for word in utterance.text} | self._further()
        classes = read_classes(scoring.map, units, self.are_phones)
        missing = sorted(units - classes.keys())
        if missing and (scoring.others == "refuse" or not classes):
            named = " ".join(missing[:MOST_NAMED]) + " ..." * (len(missing) > MOST_NAMED)
            if classes:
                way_out = "Add a line for each, or set scoring.others to keep, which scores them as they are."
            else:
                way_out = "Put the unit first on each line. A map of phones needs decode.network: phones."
            corpus.faults.append(
                f"{scoring.map}: it has no class for {len(missing)} of the {len(units)} {self.name}s: "
                f"{named}\n{way_out}"
            )
        return classes

    def _further(self) -> set[str]:
        """Give the words that can be recognised even if no transcript has them."""
        if self.trained:
            return {*self.trained.words} - {SILENCE}
        if self.are_phones or not self.recipe.model.dictionary:
            return set()
        offered = self.given or (self.listed if self.recipe.decode.language_model else ())
        return set(filter(self._phones, offered))
