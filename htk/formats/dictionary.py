"""Pronunciation dictionaries: lines of `word [output] probability model model ...`."""

import math
import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from ...base.errors import AvfuseError, place
from ...hmm.search.graph import Lexicon, Pronunciation
from .strings import (
    NUMBER,
    names_in,
    number_in,
    numbered_lines,
    quote,
    quoted,
    split_fields,
    text_of,
    trimmed,
    unescape,
    unquote,
)

_BRACKETED = re.compile(r"\[(.*)\]")
# Most lines have no quotes, escapes or probability.
_PLAIN_ENTRY = re.compile(
    r"([!#-&(-\[\]-~][!-\[\]-~]*)(?:[ \t]+\[([!-\[^-~]*)\])?([ \t]+[A-Za-z][ \t!#-&(-\[\]-~]*|)"
)


def read_dictionary(path: Path) -> dict[str, list[Pronunciation]]:
    """Read a dictionary with HTK's quoting, as its tools and model folders have it."""
    lexicon: dict[str, list[Pronunciation]] = {}
    for number, line in numbered_lines(path):
        word, pronunciation = _pronunciation_in(line, path, number)
        lexicon.setdefault(word, []).append(pronunciation)
    return lexicon


class LazyDictionary(Mapping[str, list[Pronunciation]]):
    """A dictionary whose lines are parsed only when their word is looked up, as an aligner needs few."""

    def __init__(self, path: Path) -> None:
        self._path, self._lines = path, text_of(path).split("\n")
        # Most lines begin with their word as it is. Quotes and white space sort before the bracket.
        self._keys = [
            line if line >= "(" and "\\" not in line else "".join(names_in(line)[:1]) for line in self._lines
        ]
        self._order = sorted(range(len(self._keys)), key=self._keys.__getitem__)
        self._found: dict[str, list[Pronunciation]] = {}

    def __getitem__(self, word: str) -> list[Pronunciation]:
        if word not in self._found:
            # The lines in which white space or nothing follows the word.
            low, high = (
                bisect_left(self._order, at, key=self._keys.__getitem__) for at in (word, f"{word}!")
            )
            self._found[word] = [
                way for own, way in self._parsed(sorted(self._order[low:high])) if own == word
            ]
        if not self._found[word]:
            raise KeyError(word)
        return self._found[word]

    def __iter__(self) -> Iterator[str]:
        return iter(dict.fromkeys(word for word, _ in self._parsed(range(len(self._lines)))))

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def pronunciations(self) -> Iterator[Pronunciation]:
        """Yield the pronunciations of all words, in the file's order."""
        return (way for _, way in self._parsed(range(len(self._lines))))

    def _parsed(self, places: Iterable[int]) -> Iterator[tuple[str, Pronunciation]]:
        for at in places:
            if line := trimmed(self._lines[at]):
                yield _pronunciation_in(line, self._path, at + 1)


def _pronunciation_in(line: str, path: Path, number: int) -> tuple[str, Pronunciation]:
    word, output, models, probability = entry_in(line, path, number)
    return word, Pronunciation(tuple(models), output, math.log(probability))


def entry_in(line: str, path: Path, number: int) -> tuple[str, str, list[str], float]:
    """Parse a dictionary's line into the word, its output, its models and their probability."""
    if plain := _PLAIN_ENTRY.fullmatch(line):
        word, output, models = plain.groups()
        return word, word if output is None else output, models.split(), 1.0
    spelled, *fields = split_fields(line)
    word = output = unquote(spelled)
    if fields and fields[0].startswith(("[", '"[', "'[")):
        field = fields.pop(0)
        bracketed = _BRACKETED.fullmatch(field if field[0] == "[" else field[1:-1])
        if not bracketed:
            raise AvfuseError(
                f"{place(path, number)}: the output symbol has no closing bracket.\n"
                'Write it as [symbol], or as "[two words]".'
            )
        output = unescape(bracketed[1])
    probability = number_in(fields[0]) if fields else None
    if probability is not None and not 0 < probability <= 1:
        raise AvfuseError(
            f"{place(path, number)}: the pronunciation's probability is {fields[0]}.\n"
            "Give one above 0 and up to 1, or quote a model's name that is a number."
        )
    return word, output, [unquote(field) for field in fields[probability is not None :]], probability or 1.0


def format_dictionary(lexicon: Lexicon) -> str:
    """Write a lexicon as the text of a dictionary, sorted by word."""
    lines = []
    for word in sorted(lexicon):
        for models, output, weight in lexicon[word]:
            fields = [quote(word)]
            if output != word:
                fields.append(quote(f"[{output}]"))
            # HTK takes the first number for the probability, even in quotes.
            if weight or (models and NUMBER.match(models[0])):
                fields.append(f"{math.exp(weight):.9g}")
            fields.extend(quoted(name) if name.startswith("[") else quote(name) for name in models)
            lines.append(" ".join(fields) + "\n")
    return "".join(lines)
