"""HLRescore: prunes lattices, gives them another language model, and finds their best paths."""

import math
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

from ...base.errors import AvfuseError, did_you_mean
from ...hmm.search.rescoring import Arc, Node, ScoredLattice
from ..common.command import Call, Flag, Tool
from ..common.cores import by_shards
from ..common.output import show, write_texts
from ..common.transcriptions import LabelFinder, LabelWriter
from ..decoding.lattices import RESCORING_FLAGS, best_labels, boundary_words, language_model, scales_of
from ..formats.dictionary import read_dictionary
from ..formats.labels import Label
from ..formats.lattices import LATTICE_LETTERS, format_lattice, read_lattice
from ..formats.scripts import renamed

# A lattice's times are in hundredths of a second.
PERIOD = 100_000


def run(call: Call) -> None:
    """Prune, expand or merge each lattice, and write its best path, itself or its statistics."""
    if not call.given.keys() & {"-f", "-w", "-c"}:
        raise call.misuse("nothing is asked for", "Give -f for the best paths, -w for lattices, or -c.")
    call.letters("-m", "f", "fb")
    writer = LabelWriter(call, call.text("-y") or "rec", quote_numbers=False) if call.has("-f") else None
    for results in by_shards(_Rescorer(call).rescore, call.operands[1:], 4):
        for name, labels in results:
            assert writer
            writer.add(name, labels)
    if writer:
        writer.finish()


class _Rescorer:
    def __init__(self, call: Call) -> None:
        self.call, self.scales, self.lexicon = call, scales_of(call), read_dictionary(Path(call.operands[0]))
        self.letters = call.letters("-q", "tvalr", LATTICE_LETTERS)
        self.model = language_model(call, call.paths("-n")[-1]) if call.has("-n") else None
        self.modelled = set(self.model.vocabulary if self.model else ())
        self.finder = LabelFinder(call) if call.has("-I") else None

    def rescore(self, names: Sequence[str]) -> list[tuple[str, list[Label]]]:
        call, results = self.call, []
        for name in names:
            call.trace(f"File: {name}")
            origin = renamed(name, call.text("-L"), call.text("-X") or "lat")
            lattice, header = self._of_labels(name) if self.finder else read_lattice(Path(origin))
            lattice = self._pruned(self._checked(lattice, name if self.finder else origin), "-t")
            if self.model:
                lattice, header["lmname"] = lattice.expanded(self.model), str(call.text("-n"))
            if call.has("-f"):
                results.append((name, best_labels(call, lattice, self.scales, self.lexicon, PERIOD)))
            lattice = self._pruned(lattice, "-u")
            lattice = lattice.merged() if call.has("-m") else lattice
            if call.has("-c"):
                show(_statistics(lattice))
            if call.has("-w"):
                target = renamed(name, call.text("-l"), "lat")
                if not self.finder and Path(target).resolve() == Path(origin).resolve():
                    raise call.misuse(f"-w would replace {origin}", "Give another folder with -l.")
                text = format_lattice(
                    lattice, header | {"vocab": call.operands[0]}, self.scales, self.letters
                )
                write_texts({target: text}, call.settings.get("NONUMESCAPES"))
        return results

    def _of_labels(self, name: str) -> tuple[ScoredLattice, dict[str, str]]:
        """Make the lattice whose one path is a transcription."""
        assert self.finder
        start, end = boundary_words(self.call)
        words = [label.name for label in self.finder.find(name).labels if label.name not in (start, end)]
        nodes = [Node(0.0, word) for word in (None, start, *words, end, None)]
        return ScoredLattice(nodes, [Arc(*ends) for ends in pairwise(range(len(nodes)))]), {"UTTERANCE": name}

    def _checked(self, lattice: ScoredLattice, origin: str) -> ScoredLattice:
        """Refuse unknown words, and with -d give the others the dictionary's probabilities."""
        for _, word, variant in lattice.nodes:
            if word is not None and len(self.lexicon.get(word, ())) < max(variant, 1):
                which = f", variant {variant}," if word in self.lexicon else ""
                raise AvfuseError(
                    f'{origin}: "{word}"{which} is missing from the dictionary {self.call.operands[0]}.\n'
                    "Give the dictionary that made the lattice."
                )
            if word is not None and self.model and word not in self.modelled:
                raise AvfuseError(
                    f'{origin}: "{word}" is missing from the language model {self.call.text("-n")}.\n'
                    f"{did_you_mean(word, self.modelled)}Add it there, or set STARTWORD and ENDWORD."
                )
        if not self.call.has("-d"):
            return lattice
        own = [self.lexicon[word][max(at, 1) - 1].weight if word else 0.0 for _, word, at in lattice.nodes]
        return ScoredLattice(lattice.nodes, [a._replace(pronunciation=own[a.target]) for a in lattice.arcs])

    def _pruned(self, lattice: ScoredLattice, flag: str) -> ScoredLattice:
        if not self.call.has(flag):
            return lattice
        width, density = self.call.number(flag, 0, least=0), float([*self.call.given[flag][-1], "0"][1])
        return lattice.pruned(self.scales, width, density * lattice.nodes[-1].time or math.inf)


def _statistics(lattice: ScoredLattice) -> str:
    nodes, arcs, seconds = lattice.nodes, lattice.arcs, lattice.nodes[-1].time
    paths = [1.0] + [0.0] * (len(nodes) - 1)
    for arc in arcs:
        paths[arc.target] += paths[arc.source]
    rows = {
        "length[s]": f"{seconds:.2f}",
        "ArcsPerSec": f"{len(arcs) / seconds if seconds else math.inf:.2f}",
        "nodes": len(nodes),
        "arcs:": len(arcs),
        "max_inDegree": max(Counter(arc.target for arc in arcs).values()),
        "max_outDegree": max(Counter(arc.source for arc in arcs).values()),
        "nWords": len({node.word for node in nodes}),
        "nPaths": f"{paths[-1]:e}.0",
    }
    return "".join(f"{name:<15}{value}\n" for name, value in rows.items())


TOOL = Tool(
    "HLRescore",
    "dictionary lattices...",
    (
        Flag("-f", "", "write the labels of the best path"),
        Flag("-w", "", "write the lattices"),
        Flag("-c", "", "print their sizes"),
        Flag("-t", "F [F]", "first keep only the paths so near the best; and at most so many arcs a second"),
        Flag("-n", "LM", "replace the language scores by those of this ARPA file"),
        Flag("-u", "F [F]", "as -t, but after -n"),
        Flag("-m", "f|b", "merge the paths that have the same words, and drop the acoustic scores"),
        Flag("-d", "", "take the pronunciations' probabilities from the dictionary"),
        *RESCORING_FLAGS,
    ),
    run,
    {"word-pair grammars": "-wn"},
)
