"""Back-off language models in the ARPA format, whose logarithms are to base 10."""

import math
import re
from pathlib import Path
from typing import NamedTuple, NoReturn

from ...base.errors import AvfuseError, place
from ...base.files import read_text
from ...hmm.search.bigram import END, START, Bigram
from .strings import excerpt, number_in, quote, unquote

LN_10 = math.log(10)
# What stands for a probability of 0.
NEVER = -99.0
_USUAL_ENDS = ((START, END), ("<S>", "</S>"), ("!ENTER", "!EXIT"), ("SENT-START", "SENT-END"))
_COUNT = re.compile(r"ngram\s+(\d{1,3})\s*=\s*(\d{1,12})")
_FIELD = re.compile(r"\S+", re.ASCII)
_MINUS_INFINITY = re.compile(r"-(inf|infinity|1\.#inf0*)", re.IGNORECASE)
_SECTION = re.compile(r"\\(\d{1,3})-grams:")


class Arpa(NamedTuple):
    """A language model as it was read: its unigrams and bigrams, and the highest order in the file."""

    bigram: Bigram
    order: int


def read_arpa(path: Path, ends: tuple[str, str] | None = None, *, escapes: bool = False) -> Arpa:
    """Read an ARPA language model, up to its bigrams.

    ends: the words that open and close a sentence, if not the usual. escapes: undo HTK's, as HLStats writes.
    """

    def fail(number: int, cause: str, way_out: str) -> NoReturn:
        raise AvfuseError(f"{place(path, number)}: {cause}.\n{way_out}")

    # A word in another encoding has no model, and is left out as any such word is.
    text = read_text(path, "a language model in the ARPA format", strict=False)
    stripped = enumerate((line.strip(" \t") for line in text.split("\n")), 1)
    lines = ((number, line) for number, line in stripped if line)
    if not any(line == "\\data\\" for _, line in lines):
        raise AvfuseError(
            f"{path}: this is not an ARPA file.\nIt must have a line \\data\\ before its counts."
        )
    claimed: dict[int, int] = {}
    found: dict[int, int] = {}
    back_offs: dict[str, float] = {}
    unigrams, pairs, order = {}, {}, 0
    for number, line in lines:
        if line == "\\end\\":
            break
        if line[0] == "\\" and (section := _SECTION.fullmatch(line)):
            order = int(section[1])
        elif not order and (size := _COUNT.fullmatch(line)):
            claimed[int(size[1])] = int(size[2])
        elif order > 2:
            found[order] = found.get(order, 0) + 1
        else:
            # A no-break space belongs to its word.
            fields = _FIELD.findall(line)
            words, numbers = fields[1 : order + 1], [_logarithm(f) for f in (fields[0], *fields[order + 1 :])]
            if not order or len(words) < order or len(numbers) > 2 or None in numbers:
                fail(
                    number,
                    f"{excerpt(line)} is not an entry here",
                    "Write a log probability, the words, and perhaps a back-off weight.",
                )
            weight, *back_off = (
                -math.inf if value <= NEVER else value * LN_10 for value in numbers if value is not None
            )
            words = [_unescaped(word) for word in words] if escapes else words
            found[order] = found.get(order, 0) + 1
            if order == 1:
                unigrams[words[0]] = weight
                back_offs.update(zip(words, back_off, strict=False))
            elif missing := [word for word in words if word not in unigrams]:
                fail(number, f'"{missing[0]}" has no unigram', "List every word under \\1-grams:.")
            else:
                pairs[words[0], words[1]] = weight
    for order, count in claimed.items():
        if found.get(order, 0) != count:
            raise AvfuseError(
                f"{path}: the header claims {count} {order}-grams, but there are {found.get(order, 0)}.\n"
                "Make the file again."
            )
    start, end = ends or next((pair for pair in _USUAL_ENDS if unigrams.keys() >= {*pair}), (START, END))
    if missing := [word for word in (start, end) if word not in unigrams]:
        raise AvfuseError(
            f'{path}: there is no unigram "{missing[0]}".\nA sentence runs from {start} to {end}.'
        )
    return Arpa(Bigram(unigrams, back_offs, pairs, start, end), max(found))


def _logarithm(field: str) -> float | None:
    return NEVER if _MINUS_INFINITY.fullmatch(field) else number_in(field)


def _unescaped(word: str) -> str:
    return word if word[0] in "'\"" and word[1:][-1:] != word[0] else unquote(word)


def format_arpa(bigram: Bigram, *, escapes: bool = False) -> str:
    """Write a bigram as the text of an ARPA file. escapes: quote the words as HTK does."""

    def logarithm(weight: float, sign: str = "") -> str:
        return f"{weight / LN_10:{sign}.4f}" if weight > NEVER * LN_10 else "-99.999"

    spelled = {word: quote(word) if escapes else word for word in bigram.unigrams}
    rank = {word: at for at, word in enumerate(bigram.unigrams)}
    lines = ["\\data\\", f"ngram 1={len(bigram.unigrams)}", f"ngram 2={len(bigram.pairs)}", "", "\\1-grams:"]
    for word, weight in bigram.unigrams.items():
        back_off = f"\t{logarithm(bigram.back_offs[word], '+')}" if word in bigram.back_offs else ""
        lines.append(f"{logarithm(weight)}\t{spelled[word]}{back_off}")
    lines += ["", "\\2-grams:"]
    for first, second in sorted(bigram.pairs, key=lambda pair: (rank[pair[0]], rank[pair[1]])):
        lines.append(f"{logarithm(bigram.pairs[first, second])}\t{spelled[first]} {spelled[second]}")
    return "\n".join([*lines, "", "\\end\\", ""])
