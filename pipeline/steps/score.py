"""Counting one split's errors, for each condition, method and utterance."""

from collections import Counter
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np

from ...base.files import write_json, write_whole
from ...recogniser.training.transcripts import Transcript
from ...scoring.alignment import Counts, Pair, align
from ...scoring.classes import CLASSES_FILE, folded
from ...scoring.outcome import SplitScores
from ..data.heard import read_hypotheses
from ..data.hypotheses import format_references
from ..engine.tasks import Bundle, Result, Step


@dataclass(frozen=True)
class ScoreSplit(Step):
    """Compare a split's hypotheses with its references.

    hypotheses, static: a result for each condition. classes: the units that are folded, each with its class.
    """

    name: str
    references: Bundle[Transcript]
    methods: tuple[str, ...]
    hypotheses: list[Result]
    static: list[Result]
    classes: Bundle[tuple[str, str]]

    def run(self, into: Path) -> None:
        """Write the counts of errors and confusions, and the references as an MLF."""
        counts = np.zeros((len(self.hypotheses), len(self.methods), len(self.references), 4), np.int32)
        pairs: list[list[Counter[Pair]]] = [[Counter() for _ in self.methods] for _ in self.hypotheses]
        # Most methods and conditions recognise an utterance alike, so each text is kept and aligned once.
        texts: dict[tuple[str, ...], int] = {}
        classes = dict(self.classes)
        references, aligned = [folded(r.text, classes) for r in self.references], lru_cache(1 << 16)(_aligned)
        said = np.array([texts.setdefault(reference, len(texts)) for reference in references])
        heard = np.zeros(counts.shape[:3], np.int32)
        for c, m in np.ndindex(counts.shape[:2]):
            found = read_hypotheses(
                self.hypotheses[c].folder / f"{self.methods[m]}.mlf",
                (reference.id for reference in self.references),
            )
            found = [folded(words, classes) for words in found] if classes else found
            for u, (reference, words) in enumerate(zip(references, found, strict=True)):
                alignment, counts[c, m, u] = aligned(reference, words)
                heard[c, m, u] = texts.setdefault(words, len(texts))
                pairs[c][m].update(alignment)

        parts = [dict(np.load(result.folder / "counts.npz")) for result in self.static]
        diagonal, surface = (np.array([part[key] for part in parts]) for key in ("diagonal", "surface"))
        utterances, speakers = [r.id for r in self.references], [r.speaker for r in self.references]
        SplitScores(
            self.name, utterances, speakers, counts, diagonal, surface, pairs, [*texts], said, heard
        ).save(into)
        write_whole(into / "references.mlf", format_references(self.references))
        if classes:
            write_json(into / CLASSES_FILE, classes)


def _aligned(said: tuple[str, ...], heard: tuple[str, ...]) -> tuple[list[Pair], tuple[int, ...]]:
    pairs = align(said, heard)
    return pairs, tuple(vars(Counts.of(pairs)).values())
