"""What the tools that make and rescore lattices share: the scales, the language model, and the labels."""

from pathlib import Path

from ...features.audio.htk_mfcc import TICKS_PER_SECOND
from ...hmm.search.bigram import END, START
from ...hmm.search.graph import Lexicon
from ...hmm.search.lattice import Lattice
from ...hmm.search.ngram import NGram
from ...hmm.search.paths import WordSpan
from ...hmm.search.rescoring import Arc, Node, Scales, ScoredLattice
from ..common.command import Call, Flag
from ..formats.arpa import read_arpa
from ..formats.labels import Label
from .path_labels import STYLE_LETTERS, Style

RESCORING_FLAGS = (
    Flag("-s", "F", "scale of the language model's log probabilities (1)"),
    Flag("-p", "F", "log probability added for each word (0)"),
    Flag("-a", "F", "scale of the acoustic scores (1)"),
    Flag("-r", "F", "scale of the pronunciations' log probabilities (1)"),
    Flag("-o", STYLE_LETTERS, "N per frame, C centred; no S scores, T times"),
    Flag("-i", "MLF", "write all labels to this file"),
    Flag("-l", "FOLDER", "folder of the label files and lattices; '*' with -i"),
    Flag("-y", "EXTENSION", "extension of the label files (rec)"),
    Flag("-P", "FORMAT", "their format: HTK"),
    Flag("-q", "Atvalr", "A words on arcs; t times, v variants, a l r scores of sound, language, variant"),
)


def scales_of(call: Call) -> Scales:
    """Give the scales of -a, -s and -r, and the penalty of -p."""
    acoustic, language, pronunciation = (call.number(flag, 1, least=0) for flag in ("-a", "-s", "-r"))
    return Scales(acoustic, language, pronunciation, call.number("-p", 0))


def boundary_words(call: Call) -> tuple[str, str]:
    """Give the words that open and close a sentence."""
    return call.settings.get("STARTWORD", START), call.settings.get("ENDWORD", END)


def language_model(call: Call, path: Path) -> NGram:
    """Read an ARPA file as the configuration describes it."""
    return read_arpa(path, boundary_words(call), escapes=not call.settings.get("RAWMITFORMAT"))


def taken_apart(
    found: Lattice, searched: Lexicon, lexicon: Lexicon, scales: Scales, period: float
) -> ScoredLattice:
    """Split the scores of a search's lattice into the unscaled ones of sound, language and pronunciation.

    searched: the pronunciations as the search had them, in the order of the dictionary's `lexicon`.
    """
    nodes = [
        Node(frame * period / TICKS_PER_SECOND, word, searched[word].index(said) + 1 if word and said else 0)
        for frame, _, word, said in found.nodes
    ]
    arcs = []
    for source, target, score, weight in found.arcs:
        _, word, variant = nodes[target]
        own = lexicon[word][variant - 1].weight if word else 0.0
        language = weight - (scales.pronunciation * own + scales.penalty if word else 0.0)
        arcs.append(Arc(source, target, score - weight, language / (scales.language or 1), own))
    return ScoredLattice(nodes, sorted(arcs, key=lambda arc: arc.target))


def best_labels(
    call: Call, lattice: ScoredLattice, scales: Scales, lexicon: Lexicon, period: float
) -> list[Label]:
    """Give the labels of a lattice's best path, in the style of -o. period: of a frame, in 100 ns."""
    spans = []
    for arc, score in lattice.best_path(scales):
        _, word, variant = lattice.nodes[arc.target]
        start, end = (round(lattice.nodes[at].time * TICKS_PER_SECOND / period) for at in arc[:2])
        if word is not None:
            spans.append(WordSpan(word, lexicon[word][max(variant, 1) - 1].output, start, end, score))
    return Style(False, False, call.letters("-o", "", STYLE_LETTERS)).of_words(spans, period)
