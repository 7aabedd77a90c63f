"""An utterance's lattice in the Standard Lattice Format, with its times and all its scores."""

from collections.abc import Mapping
from graphlib import CycleError
from pathlib import Path
from typing import Any

from ...base.errors import AvfuseError
from ...hmm.search.rescoring import Arc, Node, Scales, ScoredLattice
from .slf import NULL_WORD, Line, only_ends, read_lines
from .strings import escape

LATTICE_LETTERS = "ABtvaldmnr"
MOST_VARIANTS = 100_000


def read_lattice(path: Path) -> tuple[ScoredLattice, dict[str, str]]:
    """Read a lattice, and its header's fields. A word that stands on a link gets a node of its own."""
    header, node_lines, links = read_lines(path)

    def said(line: Line, time: float) -> Node:
        return Node(time, line.word(), line.index("v", MOST_VARIANTS) if "v" in line.fields else 0)

    nodes: dict[Any, Node] = {
        at: said(line, line.value("t") if "t" in line.fields else 0.0) for at, line in node_lines.items()
    }
    arcs = []
    for link in links.values():
        source, target = (link.index(end, len(node_lines)) for end in "SE")
        if link.word() is not None:
            nodes[link] = said(link, nodes[target].time)
            arcs.append(Arc(link, target))
        scores = (link.logarithm(name, header.get("base")) for name in "alr")
        arcs.append(Arc(source, link if link in nodes else target, *scores))
    start, _ = only_ends(path, node_lines, [arc[:2] for arc in arcs])
    if nodes[start].word is not None or not arcs:
        nodes[None] = Node(0.0)
        arcs.append(Arc(None, start))
    try:
        return ScoredLattice.of(nodes, arcs), {name: line.fields[name] for name, line in header.items()}
    except CycleError:
        raise AvfuseError(
            f"{path}: the links make a loop.\nGive a lattice, as -z writes it, and not a network."
        ) from None


def format_lattice(lattice: ScoredLattice, header: Mapping[str, str], scales: Scales, letters: str) -> str:
    """Write a lattice as SLF.

    header: of its fields, UTTERANCE, lmname, vocab and hmms are written. letters: those of HTK's flag -q.
    """

    def named(*names: str) -> list[str]:
        return [f"{name}={header[name]}" for name in names if name in header]

    def word_fields(node: Node) -> str:
        variant = f"v={node.variant:<2} " if node.variant and "v" in letters else ""
        return f"W={escape(node.word or NULL_WORD):<19} {variant}"

    lines = ["VERSION=1.0", *named("UTTERANCE", "lmname")]
    lines.append(f"lmscale={scales.language:<6.2f} wdpenalty={scales.penalty:<6.2f}")
    lines += [f"prscale={scales.pronunciation:<6.2f}"] * ("r" in letters)
    lines += [f"acscale={scales.acoustic:<6.2f}", *named("vocab", "hmms")]
    lines.append(f"N={len(lattice.nodes):<4} L={len(lattice.arcs):<5}")
    for at, node in enumerate(lattice.nodes):
        time = f"t={node.time:<5.2f} " * ("t" in letters)
        lines.append(f"I={at:<4} {time}" + word_fields(node) * ("A" not in letters))
    for at, (start, end, acoustic, language, pronunciation) in enumerate(lattice.arcs):
        fields = {
            "A": word_fields(lattice.nodes[end]),
            "a": f"a={acoustic:<9.2f} ",
            "l": f"l={round(language, 6) + 0.0:<7.3f} ",
            "r": f"r={pronunciation:<6.2f} ",
        }
        chosen = "".join(text for letter, text in fields.items() if letter in letters)
        lines.append(f"J={at:<5} S={start:<4} E={end:<4} {chosen}")
    return "".join(line + "\n" for line in lines)
