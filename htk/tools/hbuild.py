"""HBuild: turns a word list or a bigram into a word network."""

import math
from collections.abc import Collection
from pathlib import Path

from ...base.errors import AvfuseError, did_you_mean
from ..common.command import TEXT_FLAG, Call, Flag, Tool
from ..common.output import warn, write_texts
from ..formats.slf import NULL_WORD, format_network, format_slf, read_slf
from ..formats.strings import first_name, numbered_lines
from .hlstats import ENDS_FLAG, sentence_ends

# What HTK writes for a probability of 0 in a matrix, and in an ARPA file.
LOG_ZERO, LEAST_WEIGHT = -1e10, -99.999 * math.log(10)
# The words of the nodes, and the arcs' sources, targets and log probabilities.
Nodes = tuple[list[str], list[tuple[int, int, float]]]


def run(call: Call) -> None:
    """Write the word network of a word list or a bigram."""
    listing, target = map(Path, call.operands)
    words = dict.fromkeys(first_name(line) for _, line in numbered_lines(listing))
    if not words:
        raise AvfuseError(f"{listing}: the list names no word.\nGive one word a line.")
    if name := call.text("-x"):
        text = format_slf(read_slf(Path(name)))
    else:
        build = _back_off if call.has("-n") else _matrix if call.has("-m") else _loop
        nodes, arcs = build(call, words)
        text = format_network(nodes, sorted(arcs, key=lambda arc: (arc[1], arc[0])), ".2f")
    write_texts({target: text}, call.settings.get("NONUMESCAPES"))
    call.trace(f"Saving lattice to file {target}")


def _loop(call: Call, words: Collection[str]) -> Nodes:
    first, last = call.given.get("-t", [[NULL_WORD, NULL_WORD]])[-1]
    inner, after = range(2, len(words) + 2), len(words) + 2
    arcs = [(0, 1, 0.0), (after, 1, 0.0), (after, after + 1, 0.0)]
    arcs += [(1, node, -math.log(len(words))) for node in inner] + [(node, after, 0.0) for node in inner]
    return [first, NULL_WORD, *words, NULL_WORD, last], arcs


def _kept(call: Call, modelled: Collection[str], words: Collection[str], path: Path) -> list[str]:
    unknown = call.text("-u") or NULL_WORD
    kept = [word for word in modelled if word != unknown or not call.has("-z")]
    for word in kept:
        if word not in words and word != NULL_WORD:
            raise AvfuseError(
                f'{path}: "{word}" is missing from the word list {call.operands[0]}.\n'
                f"{did_you_mean(word, words)}Add it there; or if it stands for unknown words, give -u and -z."
            )
    return kept


def _back_off(call: Call, words: Collection[str]) -> Nodes:
    from ..formats.arpa import read_arpa  # Both readers need numpy, which is slow to import.

    path, (start, end) = call.paths("-n")[-1], sentence_ends(call)
    model = read_arpa(path, (start, end), escapes=not call.settings.get("RAWMITFORMAT"))
    bigram = model.bigram()
    if len(model.orders) > 2:
        warn(f"{path}: only its unigrams and bigrams are used.")
    node = {word: at for at, word in enumerate(_kept(call, bigram.unigrams, words, path), start=1)}
    arcs = [(at, 0, bigram.back_offs.get(word, 0.0)) for word, at in node.items() if word != end]
    arcs += [(0, at, bigram.unigrams[word]) for word, at in node.items() if word != start]
    arcs += [
        (node[first], node[second], weight)
        for (first, second), weight in bigram.pairs.items()
        if first in node and second in node and first != end and second != start
    ]
    return [NULL_WORD, *node], [(*arc[:2], max(arc[2], LEAST_WEIGHT)) for arc in arcs]


def _matrix(call: Call, words: Collection[str]) -> Nodes:
    from ..formats.matrix_bigram import read_matrix

    modelled, matrix = read_matrix(path := call.paths("-m")[-1])
    kept = _kept(call, modelled, words, path)
    places = [modelled.index(word) for word in kept]
    rows = enumerate(matrix[places[:-1]][:, places[1:]].tolist())
    return kept, [(a, b, math.log(p) if p > 0 else LOG_ZERO) for a, row in rows for b, p in enumerate(row, 1)]


TOOL = Tool(
    "HBuild",
    "list network",
    (
        Flag("-n", "FILE", "from this back-off bigram in the ARPA format; without any, a loop of the words"),
        Flag("-m", "FILE", "from this matrix bigram"),
        Flag("-x", "NETWORK", "from this network"),
        ENDS_FLAG,
        Flag("-t", "START END", "the words before and after the loop"),
        Flag("-u", "WORD", "the word that stands for unknown ones (!NULL)"),
        Flag("-z", "", "leave that word out"),
        TEXT_FLAG,
    ),
    run,
    {"word-pair grammars": "-w"},
)
