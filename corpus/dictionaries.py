"""Pronunciation dictionaries as CMU, Kaldi, the Montreal Forced Aligner and HTK write them.

A line has a word, perhaps HTK's [output], perhaps probabilities, and the phones. The phones are taken as
they stand, since the backslash and the quotes are letters of X-SAMPA.
"""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from ..base.errors import AvfuseError, place
from ..base.files import is_undecoded, read_text
from ..htk.formats.strings import unescape

# The aligner follows a pronunciation's probability with three numbers about the pauses around it.
MOST_NUMBERS = 4
_COMMENT = re.compile(r"^\s*(;;;|##|//).*|\s#\s(?=.*[a-z]{3}).*")
_VARIANT = re.compile(r"(?<=.)\(\d+\)$")
_OUTPUT = re.compile(r"""\[\](?!\S)|(\[[^\]\s]*\]|"\[[^\]]*\]"|'\[[^\]]*\]')(?=\s)""")
_FRACTION = re.compile(r"[-+]?(\d*[.,]\d+([eE][-+]?\d+)?|\d+[eE][-+]\d+)", re.ASCII)


class Entry(NamedTuple):
    """One way to say a word."""

    word: str
    phones: tuple[str, ...]
    probability: float


class Dictionary(NamedTuple):
    """A dictionary's entries, and the numbers of the lines that were left out as they are not UTF-8."""

    entries: list[Entry]
    undecoded: list[int]


class _Line(NamedTuple):
    """A line's number, its word, and the fields that follow the word and its output."""

    number: int
    word: str
    fields: list[str]


def read_pronunciations(path: Path) -> Dictionary:
    """Read a dictionary. The word of a line that is not UTF-8 can be in no transcript."""
    text = read_text(path, "a dictionary, with a word and its phones on each line", strict=False)
    numbered = enumerate((_COMMENT.sub("", line).strip() for line in text.split("\n")), 1)
    filled = {number: line for number, line in numbered if line}
    undecoded = [number for number, line in filled.items() if is_undecoded(line)]
    has_columns = 2 * sum(bool(re.match(r"\S+\t", line)) for line in filled.values()) > len(filled)
    lines = [_split(number, line, has_columns) for number, line in filled.items() if not is_undecoded(line)]
    one_is_a_number = _is_one_a_probability(lines, path)
    return Dictionary([_entry(line, one_is_a_number, path) for line in lines], undecoded)


def _split(number: int, line: str, has_columns: bool) -> _Line:
    """Part the word from the rest. Where a tab follows the words, one with a space in it is a phrase."""
    word, *rest = line.split("\t" if has_columns and "\t" in line else None, 1)
    after = "".join(rest).strip()
    if after.startswith(("[", '"', "'")) and (output := _OUTPUT.match(after)):
        after = after[output.end() :]
    # HDMan writes a word's bytes beyond ASCII as octal escapes.
    return _Line(number, unescape(_VARIANT.sub("", word.strip())), after.split())


def _is_one_a_probability(lines: Sequence[_Line], path: Path) -> bool:
    """Tell whether a bare 1 after a word is its probability, or a vowel of X-SAMPA."""
    ones = [line for line in lines if line.fields[:1] == ["1"]]
    if not ones:
        return False
    fractions = sum(bool(line.fields and _FRACTION.fullmatch(line.fields[0])) for line in lines)
    if 2 * (len(ones) + fractions) > len(lines):
        return True
    has_digit_phones = any(field.isdecimal() for line in lines for field in line.fields[1:])
    if has_digit_phones == bool(fractions):
        raise AvfuseError(
            f'{place(path, ones[0].number)}: the 1 after "{ones[0].word}" is a probability or a phone.\n'
            "Write a probability as 1.0, or put 1.0 before a first phone that is named 1."
        )
    return bool(fractions)


def _entry(line: _Line, one_is_a_number: bool, path: Path) -> Entry:
    numbers: list[str] = []
    for field in line.fields[:MOST_NUMBERS]:
        if not (field.isdecimal() or _FRACTION.fullmatch(field)):
            break
        numbers.append(field)
    fractions = [at + 1 for at, field in enumerate(numbers) if not field.isdecimal()]
    count = max(fractions, default=int(one_is_a_number and numbers[:1] == ["1"]))
    count = len(numbers) if count > 1 else count
    probability = float(numbers[0].replace(",", ".")) if count else 1.0
    if not 0 < probability <= 1 or any(map(_FRACTION.fullmatch, line.fields[count:])):
        raise AvfuseError(
            f'{place(path, line.number)}: the numbers after "{line.word}" are no probabilities.\n'
            "Give none, or one above 0 and up to 1, or the four of the Montreal Forced Aligner."
        )
    return Entry(line.word, tuple(line.fields[count:]), probability)
