"""HParse: turns a grammar into a word network."""

import math
from collections import defaultdict
from pathlib import Path

from ...hmm.search.graph import Link, WordGraph
from ..common.command import TEXT_FLAG, Call, Flag, Tool
from ..common.output import write_texts
from ..formats.grammar import parse_grammar
from ..formats.slf import format_slf
from ..formats.strings import text_of


def run(call: Call) -> None:
    """Read a grammar, and write its word network."""
    grammar, network = map(Path, call.operands)
    graph = parse_grammar(text_of(grammar), grammar)
    text = format_slf(_with_even_odds(graph) if call.has("-l") else graph)
    write_texts({network: text}, call.settings.get("NONUMESCAPES"))
    call.trace(f"Writing Word Lattice to {network}")


def _with_even_odds(graph: WordGraph) -> WordGraph:
    """Whatever can follow a word, the end included, is equally likely. HTK keeps two decimals."""
    leaving = defaultdict(list)
    for number, link in enumerate(graph.links):
        leaving[link.source].append((number, link))
    # A word is now entered at a junction of its own, and the last junction is the end.
    first = 1 + max(max(link[:2]) for link in graph.links)
    end = first + len(graph.links)
    links = [link._replace(source=first + at) for at, link in enumerate(graph.links) if link.word is not None]
    for junction in {graph.start, *(link.target for link in links)}:
        reached = [junction]
        for source in reached:
            reached += {link.target for _, link in leaving[source] if link.word is None}.difference(reached)
        followers = [
            first + at for source in reached for at, link in leaving[source] if link.word is not None
        ]
        followers += [end] * (graph.end in reached)
        links += [Link(junction, target, None, round(-math.log(len(followers)), 2)) for target in followers]
    return WordGraph(tuple(links), graph.start, end)


TOOL = Tool(
    "HParse",
    "grammar network",
    (Flag("-l", "", "give the words that can follow one another equal probabilities"), TEXT_FLAG),
    run,
    {"HTK 1 grammars": "-c -d"},
)
