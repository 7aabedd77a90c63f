"""Pronunciation dictionaries: lines of `word [output] probability model model ...`."""

import math
import re
from pathlib import Path

from ...base.errors import AvfuseError, place
from ...hmm.search.graph import Lexicon, Pronunciation
from .strings import NUMBER, number_in, numbered_lines, quote, quoted, split_fields, unescape, unquote

_BRACKETED = re.compile(r"\[(.*)\]")
# Most lines have no quotes, escapes or probability.
_PLAIN_ENTRY = re.compile(
    r"([!#-&(-\[\]-~][!-\[\]-~]*)(?:[ \t]+\[([!-\[^-~]*)\])?([ \t]+[A-Za-z][ \t!#-&(-\[\]-~]*|)"
)


def read_dictionary(path: Path) -> dict[str, list[Pronunciation]]:
    """Read a dictionary with HTK's quoting, as its tools and model folders have it."""
    lexicon: dict[str, list[Pronunciation]] = {}
    for number, line in numbered_lines(path):
        word, output, models, probability = entry_in(line, path, number)
        lexicon.setdefault(word, []).append(Pronunciation(tuple(models), output, math.log(probability)))
    return lexicon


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
