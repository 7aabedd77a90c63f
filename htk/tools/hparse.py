"""HParse: turns a grammar into a word network."""

from pathlib import Path

from ...base.files import read_text
from ..formats.grammar import parse_grammar
from ..formats.slf import format_slf
from .command import Call, Tool
from .output import write_files


def run(call: Call) -> None:
    grammar, network = map(Path, call.operands)
    write_files({network: format_slf(parse_grammar(read_text(grammar), grammar)).encode()})
    call.trace(f"Writing Word Lattice to {network}")


TOOL = Tool(
    "HParse",
    "grammar network",
    (),
    run,
    {"binary networks": "-b", "HTK 1 grammars": "-c -d", "uniform probabilities on the links": "-l"},
)
