"""HVite's N-best lists (-n) and lattices (-z)."""

import math
from itertools import islice
from operator import attrgetter

from ...features.audio.htk_mfcc import TICKS_PER_SECOND
from ...hmm.search.lattice import Lattice, LatticeMaker
from ..formats.labels import Label
from ..formats.scripts import Source
from ..formats.slf import NULL_WORD
from ..formats.strings import escape
from .networks import Networks
from .path_labels import Style

LATTICE_LETTERS = "ABtvaldmnr"


class Alternatives:
    """The lattice of an utterance that has a path. As in HTK, a word keeps the best few words before it."""

    def __init__(self, networks: Networks, maker: LatticeMaker) -> None:
        self.networks, self.call = networks, networks.call
        tokens = max(int(self.call.number("-n", 1, least=0)), 1)
        lattice = maker.lattice(math.inf, tokens)
        assert lattice
        self.lattice: Lattice = lattice

    def lists(self, most: int, style: Style, period: float) -> list[list[Label]]:
        """Give the labels of up to `most` best word sequences."""
        hypotheses = islice(self.lattice.hypotheses(attrgetter("word")), most)
        return [style.of_words(hypothesis.words, period) for hypothesis in hypotheses]

    def lattice_text(self, source: Source, period: float) -> str:
        """Write the lattice as SLF, with the fields that -q chooses."""
        networks, letters = self.networks, self.call.letters("-q", "tval", LATTICE_LETTERS)
        nodes, arcs = self.lattice.nodes, self.lattice.arcs
        lines = ["VERSION=1.0", f"UTTERANCE={source.name}", f"lmname={networks.origin(source)}"]
        lines.append(f"lmscale={networks.scale:<6.2f} wdpenalty={networks.penalty:<6.2f}")
        lines += [f"prscale={networks.pronunciation_scale:<6.2f}"] * ("r" in letters)
        lines += ["acscale=1.00  ", f"vocab={networks.dictionary}", f"N={len(nodes):<4} L={len(arcs):<5}"]

        def word_fields(at: int) -> str:
            _, _, word, pronunciation = nodes[at]
            if word is None or pronunciation is None:
                return f"W={NULL_WORD:<19} "
            variant = networks.spelled[word].index(pronunciation) + 1
            return f"W={escape(word):<19} " + f"v={variant:<2} " * ("v" in letters)

        for at, node in enumerate(nodes):
            time = f"t={node.frame * period / TICKS_PER_SECOND:<5.2f} " * ("t" in letters)
            lines.append(f"I={at:<4} {time}" + word_fields(at) * ("A" not in letters))
        for at, (start, end, score, weight) in enumerate(arcs):
            said = nodes[end].pronunciation
            language = weight - (said.weight if said else 0.0)
            variant = (said.weight - networks.penalty) / (networks.pronunciation_scale or 1) if said else 0.0
            fields = {
                "A": word_fields(end),
                "a": f"a={score - weight:<9.2f} ",
                "l": f"l={round(language / (networks.scale or 1), 6) + 0.0:<7.3f} ",
                "r": f"r={variant:<6.2f} ",
            }
            chosen = "".join(text for letter, text in fields.items() if letter in letters)
            lines.append(f"J={at:<5} S={start:<4} E={end:<4} {chosen}")
        return "".join(line + "\n" for line in lines)
