"""Word networks in the Standard Lattice Format, with the words on the nodes or on the links."""

import math
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

from ...base.errors import AvfuseError, place
from ...hmm.search.graph import Link, WordGraph
from .strings import FIELD, escape, excerpt, number_in, numbered_lines, unquote
from .tidy import tidied

NULL_WORD = "!NULL"

_FIELD = re.compile(rf"([A-Za-z]+)=({FIELD})|\S+", re.ASCII)
_PLAIN_LINE = re.compile(r"[A-Za-z]=[!#-&(-\[\]-~]+(?: +[A-Za-z]=[!#-&(-\[\]-~]+)*")
_SHORT_NAMES = {"NODES": "N", "LINKS": "L", "WORD": "W", "START": "S", "END": "E", "language": "l"}
_SHORT_NAMES |= {"time": "t", "var": "v", "acoustic": "a", "U": "UTTERANCE"}


class Line:
    """One line's fields by their short names, which it checks as they are asked for."""

    def __init__(self, path: Path, number: int, text: str) -> None:
        self.path, self.number = path, number
        self.fields: dict[str, str] = {}
        if _PLAIN_LINE.fullmatch(text):
            self.fields = {field[0]: field[2:] for field in text.split()}
            return
        for match in _FIELD.finditer(text):
            if match[0].startswith("#"):
                break
            if match[1] is None:
                self.fail(f"{excerpt(match[0])} is not a field", "Write name=value, as text (not binary).")
            self.fields[_SHORT_NAMES.get(match[1], match[1])] = match[2]

    def fail(self, cause: str, way_out: str) -> NoReturn:
        """Raise an error at this line."""
        raise AvfuseError(f"{place(self.path, self.number)}: {cause}.\n{way_out}")

    def value(self, name: str) -> float:
        """Give a field as a number."""
        value = number_in(self.fields.get(name, ""))
        if value is None:
            self.fail(f"{name}= is missing or not a number", "Correct the line.")
        return value

    def index(self, name: str, count: float) -> int:
        """Give a field as a whole number below `count`."""
        text = self.fields.get(name, "")
        if text.isdecimal() and len(text) < 10 and (number := int(text)) < count:
            return number
        value = self.value(name)
        if not 0 <= value < count or value != int(value):
            self.fail(f"{name}={value:g} is out of range", "Nodes and links count from 0, up to N= and L=.")
        return int(value)

    def logarithm(self, name: str, base_line: "Line | None") -> float:
        """Give a score as a natural logarithm, or 0 if it is absent. base_line: the header's with base=."""
        if name not in self.fields:
            return 0.0
        value = self.value(name)
        if base_line is None:
            return value
        base = base_line.value("base")
        if base < 0 or base == 1 or (base == 0 and value <= 0):
            self.fail(f"{name}={value:g} has no meaning with base={base:g}", "Correct the one or the other.")
        return value * math.log(base) if base else math.log(value)

    def word(self) -> str | None:
        """Give the line's word, or None for the null word."""
        word = unquote(self.fields["W"]) if "W" in self.fields else NULL_WORD
        return None if word == NULL_WORD else word


def read_slf(path: Path) -> WordGraph:
    """Read an SLF network as a word graph.

    The weights are the links' l= fields. As in HVite, times, variants and acoustic scores play no part.
    """
    header, nodes, arcs = read_lines(path)
    ends = [(arc.index("S", len(nodes)), arc.index("E", len(nodes))) for arc in arcs.values()]
    start, end = only_ends(path, nodes, ends)
    # Node n is entered at junction 2n and left at 2n + 1.
    words = [Link(2 * index, 2 * index + 1, node.word()) for index, node in nodes.items()]
    base = header.get("base")
    steps = [
        Link(2 * source + 1, 2 * target, arc.word(), arc.logarithm("l", base))
        for (source, target), arc in zip(ends, arcs.values(), strict=True)
    ]
    return tidied(WordGraph((*words, *steps), 2 * start, 2 * end + 1), path)


def read_lines(path: Path) -> tuple[dict[str, Line], dict[int, Line], dict[int, Line]]:
    """Read an SLF file's lines: the header's by field, and the nodes' and the links' by number."""
    header: dict[str, Line] = {}
    sizes: dict[str, float] = {}
    nodes: dict[int, Line] = {}
    arcs: dict[int, Line] = {}
    for number, text in numbered_lines(path):
        line = Line(path, number, text)
        if "SUBLAT" in line.fields or ("L" in line.fields and "I" in line.fields):
            line.fail("sub-lattices (SUBLAT) are not supported", "Expand them into one network.")
        if "I" not in line.fields and "J" not in line.fields:
            header.update(dict.fromkeys(line.fields, line))
            sizes |= {size: line.value(size) for size in "NL" if size in line.fields}
            continue
        key, size, table = ("I", "N", nodes) if "I" in line.fields else ("J", "L", arcs)
        if size not in header:
            line.fail(f"no {size}= comes before this line", "Give N= and L= in the header.")
        if table.setdefault(line.index(key, sizes[size]), line) is not line:
            line.fail(f"{key}={line.fields[key]} is defined twice", "Give each a number of its own.")

    for size, table, things in (("N", nodes, "nodes"), ("L", arcs, "links")):
        if size not in header:
            raise AvfuseError(
                f"{path}: this is not an SLF network: it has no {size}=.\nMake one with HParse."
            )
        if header[size].value(size) != len(table):
            header[size].fail(
                f"the header claims {header[size].fields[size]} {things}, but the file holds {len(table)}",
                "Make the file again.",
            )
    return header, nodes, arcs


def only_ends(path: Path, nodes: dict[int, Line], links: Sequence[tuple[object, object]]) -> tuple[int, int]:
    """Find the one node that no link enters and the one that none leaves. links: (source, target)."""
    starts = sorted(nodes.keys() - {target for _, target in links})
    ends = sorted(nodes.keys() - {source for source, _ in links})
    if len(starts) != 1 or len(ends) != 1:
        raise AvfuseError(
            f"{path}: the network has {len(starts)} start nodes and {len(ends)} end nodes.\n"
            "Exactly one node must have no link into it, and one no link out of it."
        )
    return starts[0], ends[0]


def format_slf(graph: WordGraph) -> str:
    """Write a word graph as SLF: each junction and word is a node, between a null first and last node."""
    graph = tidied(graph, "the word graph")
    junctions = 1 + max([graph.start, graph.end, *(link.target for link in graph.links)])
    words = [NULL_WORD] * (1 + junctions)
    arcs = [(0, 1 + graph.start, 0.0)]
    for source, target, word, weight in graph.links:
        if word is None:
            arcs.append((1 + source, 1 + target, weight))
        else:
            arcs += [(1 + source, len(words), weight), (len(words), 1 + target, 0.0)]
            words.append(word)
    arcs.append((1 + graph.end, len(words), 0.0))
    words.append(NULL_WORD)

    return format_network(words, arcs, ".9g" if any(link.weight for link in graph.links) else None)


def format_network(words: Sequence[str], arcs: Sequence[tuple[int, int, float]], digits: str | None) -> str:
    """Write nodes and arcs as SLF.

    words: of the nodes. arcs: source, target and log probability. digits: the last one's format, or None to
    leave it out.
    """
    lines = ["VERSION=1.0", f"N={len(words):<4} L={len(arcs):<5}"]
    lines += [f"I={index:<4} W={escape(word):<19} " for index, word in enumerate(words)]
    for index, (source, target, weight) in enumerate(arcs):
        lines.append(
            f"J={index:<5} S={source:<4} E={target:<4} " + (f"l={weight:<8{digits}} " if digits else "")
        )
    return "".join(line + "\n" for line in lines)
