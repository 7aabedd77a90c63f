"""HVite's N-best lists (-n) and lattices (-z)."""

import math
from itertools import islice
from operator import attrgetter

from ...hmm.search.lattice import Lattice, LatticeMaker
from ...hmm.search.rescoring import Scales
from ..formats.labels import Label
from ..formats.lattices import LATTICE_LETTERS, format_lattice
from ..formats.scripts import Source
from .lattices import taken_apart
from .networks import Networks
from .path_labels import Style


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
        scales = Scales(1.0, networks.scale, networks.pronunciation_scale, networks.penalty)
        lattice = taken_apart(self.lattice, networks.spelled, networks.lexicon, scales, period)
        header = {
            "UTTERANCE": source.name,
            "lmname": networks.origin(source),
            "vocab": str(networks.dictionary),
        }
        return format_lattice(lattice, header, scales, letters)
