"""A recipe's pronouncing dictionary, read once in a process and in the form that training takes."""

import math
from collections import defaultdict
from functools import cache
from pathlib import Path

from ...base.words import SILENCE_LABELS, normal_word
from ...corpus.dictionaries import Dictionary as DictionaryFile
from ...corpus.dictionaries import read_pronunciations
from ...hmm.search.graph import Pronunciation
from ...recogniser.training.inventory import PAUSE
from ..engine.tasks import Bundle, content_digest

# A file, or words that a plan has spelled itself, each with its models.
Dictionary = Path | Bundle[tuple[str, tuple[str, ...]]]


def lexicon_of(dictionary: Dictionary | None) -> dict[str, list[Pronunciation]] | None:
    """Give the pronunciations of a dictionary of either kind, by word."""
    if isinstance(dictionary, Path):
        return pronunciations(dictionary)
    return (
        None if dictionary is None else {word: [Pronunciation(models, word)] for word, models in dictionary}
    )


def pronunciations(path: Path) -> dict[str, list[Pronunciation]]:
    """Without silence models, since a pause is allowed between any two words.

    A word that is only silence has the pronunciation PAUSE. A line with no models at all counts for nothing.
    """
    return _pronunciations(path, content_digest(path))


def undecoded_lines(path: Path) -> list[int]:
    """Give the numbers of a dictionary's lines that are left out, as they are not UTF-8."""
    return _dictionary(path, content_digest(path)).undecoded


@cache
def _dictionary(path: Path, _: str) -> DictionaryFile:
    return read_pronunciations(path)


@cache
def _pronunciations(path: Path, digest: str) -> dict[str, list[Pronunciation]]:
    lexicon: dict[str, dict[tuple[str, ...], Pronunciation]] = defaultdict(dict)
    for spelled, models, probability in (each for each in _dictionary(path, digest).entries if each.phones):
        word, phones = normal_word(spelled), tuple(m for m in models if m.lower() not in SILENCE_LABELS)
        way = Pronunciation(phones, word, math.log(probability)) if phones else PAUSE
        lexicon[word].setdefault(phones, way)
    return {
        word: [way for way in ways.values() if way.output] or [PAUSE]
        for word, ways in sorted(lexicon.items())
    }
