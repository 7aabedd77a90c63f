"""Back-off language models in the ARPA format, whose logarithms are to base 10."""

import re
from array import array
from collections import defaultdict
from pathlib import Path

import numpy as np

from ...base.errors import AvfuseError, place
from ...base.files import read_text
from ...hmm.search.bigram import END, START
from ...hmm.search.ngram import NOT_LISTED, Grams, NGram
from .arpa_writer import LN_10, NEVER
from .strings import excerpt, number_in, unquote

_USUAL_ENDS = ((START, END), ("<S>", "</S>"), ("!ENTER", "!EXIT"), ("SENT-START", "SENT-END"))
_COUNT = re.compile(r"ngram\s+(\d{1,3})\s*=\s*(\d{1,12})")
_DATA = re.compile(r"^[ \t]*\\data\\[ \t]*$", re.MULTILINE)
_LINE = re.compile(r"\n(.*)")
_FIELD = re.compile(r"\S+", re.ASCII)
_MINUS_INFINITY = re.compile(r"-(inf|infinity|1\.#inf0*)", re.IGNORECASE)
_SECTION = re.compile(r"\\(\d{1,3})-grams:")


def read_arpa(path: Path, ends: tuple[str, str] | None = None, *, escapes: bool = False) -> NGram:
    """Read an ARPA language model of any order.

    ends: the words that open and close a sentence, if not the usual. escapes: undo HTK's, as HLStats writes.
    """
    # A word in another encoding has no model, and is left out as any such word is.
    text = read_text(path, "a language model in the ARPA format", strict=False)
    if not (data := _DATA.search(text)):
        raise AvfuseError(
            f"{path}: this is not an ARPA file.\nIt must have a line \\data\\ before its counts."
        )
    reader = _Reader(path, escapes)
    for number, line in enumerate(_LINE.finditer(text, data.end()), text.count("\n", 0, data.end()) + 2):
        # A no-break space belongs to its word.
        if (fields := line[1].split() if line[1].isascii() else _FIELD.findall(line[1])) == ["\\end\\"]:
            break
        if fields:
            reader.add(fields, number)
    orders = reader.orders()
    start, end = ends or next((pair for pair in _USUAL_ENDS if reader.number.keys() >= {*pair}), (START, END))
    if missing := [word for word in (start, end) if word not in reader.number]:
        raise AvfuseError(
            f'{path}: there is no unigram "{missing[0]}".\nA sentence runs from {start} to {end}.'
        )
    model = NGram(tuple(reader.number), orders, start, end)
    for words, _, _ in orders[2:]:
        for row in words[model.rows_of(words[:, :-1]) == NOT_LISTED][:1]:
            spelled = " ".join(model.vocabulary[at] for at in row)
            raise AvfuseError(
                f'{path}: "{spelled}" is listed, and its history is not.\n'
                "Make the file again, keeping the history of every n-gram."
            )
    return model


class _Reader:
    """Gathers an ARPA file's lines in flat arrays, since there may be millions. number: of each word."""

    def __init__(self, path: Path, escapes: bool) -> None:
        self.path, self.escapes, self.order = path, escapes, 0
        self.number: dict[str, int] = {}
        self._claimed: dict[int, int] = {}
        self._words: dict[int, array[int]] = defaultdict(lambda: array("i"))
        self._logarithms: dict[int, array[float]] = defaultdict(lambda: array("d"))

    def add(self, fields: list[str], line: int) -> None:
        order = self.order
        if fields[0][0] == "\\" and (section := _SECTION.fullmatch(fields[0])):
            self.order = int(section[1])
            return
        if not order and (size := _COUNT.fullmatch(" ".join(fields))):
            self._claimed[int(size[1])] = int(size[2])
            return
        numbers = [_logarithm(fields[0]), _logarithm(fields[-1]) if len(fields) > order + 1 else 0.0]
        if not order or not order < len(fields) <= order + 2 or None in numbers:
            raise AvfuseError(
                f"{place(self.path, line)}: {excerpt(' '.join(fields))} is not an entry here.\n"
                "Write a log probability, the words, and perhaps a back-off weight."
            )
        words = list(map(_unescaped, fields[1 : order + 1])) if self.escapes else fields[1 : order + 1]
        if order == 1 and self.number.setdefault(words[0], len(self._words[1])) != len(self._words[1]):
            raise AvfuseError(f'{place(self.path, line)}: "{words[0]}" is there twice.\nKeep one.')
        try:
            self._words[order].extend([self.number[word] for word in words])
        except KeyError as missing:
            raise AvfuseError(
                f'{place(self.path, line)}: "{missing.args[0]}" has no unigram.\n'
                "List every word under \\1-grams:."
            ) from None
        self._logarithms[order].extend(numbers)  # type: ignore[arg-type]

    def orders(self) -> tuple[Grams, ...]:
        for order, count in self._claimed.items():
            if (found := len(self._logarithms[order]) // 2) != count:
                raise AvfuseError(
                    f"{self.path}: the header claims {count} {order}-grams, but there are {found}.\n"
                    "Make the file again."
                )
        orders = []
        for order in range(1, max((n for n, words in self._words.items() if words), default=1) + 1):
            given = np.array(self._logarithms[order]).reshape(-1, 2).T
            words = np.array(self._words[order], np.int32).reshape(-1, order)
            orders.append(Grams(words, *np.where(given <= NEVER, -np.inf, given * LN_10)))
        return tuple(orders)


def _logarithm(field: str) -> float | None:
    found = number_in(field)
    return NEVER if found is None and _MINUS_INFINITY.fullmatch(field) else found


def _unescaped(word: str) -> str:
    return word if word[0] in "'\"" and word[1:][-1:] != word[0] else unquote(word)
