"""HSGen: draws random sentences from a word network."""

import math
import random
from collections import defaultdict
from pathlib import Path

from ...base.errors import AvfuseError
from ...hmm.search.graph import Link, WordGraph
from ..common.command import Call, Flag, Tool
from ..common.output import show
from ..formats.dictionary import read_dictionary
from ..formats.slf import read_slf
from ..formats.strings import place_of

MOST_STEPS = 100_000


class _Walker:
    """A step is as likely as its weight says, among those that leave its junction."""

    def __init__(self, graph: WordGraph, path: Path) -> None:
        self.graph, self.path = graph, path
        self.leaving: dict[int, list[Link | None]] = defaultdict(list, {graph.end: [None]})
        for link in graph.links:
            self.leaving[link.source].append(link)
        self.odds = {}
        for junction, links in self.leaving.items():
            weights = [link.weight if link else 0.0 for link in links]
            self.odds[junction] = [math.exp(weight - top) for top in [max(weights)] for weight in weights]

    def sentence(self) -> tuple[list[str], float]:
        """With its information, in bits."""
        words: list[str] = []
        bits, junction = 0.0, self.graph.start
        for _ in range(MOST_STEPS):
            odds = self.odds[junction]
            (choice,) = random.choices(range(len(odds)), odds)
            bits += math.log2(sum(odds) / odds[choice])
            if (link := self.leaving[junction][choice]) is None:
                return words, bits
            words += [link.word] if link.word is not None else []
            junction = link.target
        raise AvfuseError(
            f"{self.path}: a sentence has no end after {MOST_STEPS:,} steps.\nCheck the weights."
        )


def run(call: Call) -> None:
    """Print random sentences of a word network."""
    path, dictionary = map(Path, call.operands)
    graph, lexicon = read_slf(path), read_dictionary(dictionary)
    if missing := [word for word in graph.words() if word not in lexicon]:
        raise AvfuseError(
            f'{place_of(missing[0], path)}: "{missing[0]}" is missing from the dictionary {dictionary}.\n'
            "Add it there."
        )
    walker, lengths, bits = _Walker(graph, path), [], 0.0
    for number in range(1, int(call.number("-n", 100, least=1)) + 1):
        words, information = walker.sentence()
        outputs = [output for word in words if (output := lexicon[word][0].output)]
        lengths.append(len(outputs))
        bits += information
        if not call.has("-q"):
            show(f"{number}. " * call.has("-l") + "".join(f"{output} " for output in outputs) + "\n")
    if call.has("-s"):
        entropy = bits / max(sum(lengths), 1)
        show(
            f"Vocab Size = {len(lexicon)}\nEntropy = {entropy:f},  Perplexity = {2 ** min(entropy, 1000):f}\n"
            f"{len(lengths)} Sentences: average len = {sum(lengths) / len(lengths):.1f}, "
            f"min={min(lengths)}, max={max(lengths)}\n"
        )


TOOL = Tool(
    "HSGen",
    "network dictionary",
    (
        Flag("-n", "N", "number of sentences (100)"),
        Flag("-l", "", "number the lines"),
        Flag("-s", "", "print the entropy and the lengths"),
        Flag("-q", "", "print no sentences"),
    ),
    run,
)
