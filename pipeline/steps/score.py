"""Counting one split's errors, for each condition, method and utterance."""

from collections import Counter
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np

from ...base.files import write_whole
from ...scoring.alignment import Counts, Pair, align
from ...scoring.outcome import SplitScores
from ..data.hypotheses import format_references, read_hypotheses
from ..data.transcripts import Transcript
from ..engine.tasks import Bundle, Result, Step


@dataclass(frozen=True)
class ScoreSplit(Step):
    """hypotheses, static: one for each condition."""

    name: str
    references: Bundle[Transcript]
    methods: tuple[str, ...]
    hypotheses: list[Result]
    static: list[Result]

    def run(self, into: Path) -> None:
        counts = np.zeros((len(self.hypotheses), len(self.methods), len(self.references), 4), np.int32)
        pairs: list[list[Counter[Pair]]] = [[Counter() for _ in self.methods] for _ in self.hypotheses]
        aligned = lru_cache(1 << 16)(align)
        for c, m in np.ndindex(counts.shape[:2]):
            heard = read_hypotheses(
                self.hypotheses[c].folder / f"{self.methods[m]}.mlf",
                (reference.id for reference in self.references),
            )
            for u, (reference, words) in enumerate(zip(self.references, heard, strict=True)):
                alignment = aligned(reference.text, words)
                counts[c, m, u] = tuple(vars(Counts.of(alignment)).values())
                pairs[c][m].update(alignment)

        parts = [dict(np.load(result.folder / "counts.npz")) for result in self.static]
        diagonal, surface = (np.array([part[key] for part in parts]) for key in ("diagonal", "surface"))
        utterances, speakers = [r.id for r in self.references], [r.speaker for r in self.references]
        SplitScores(self.name, utterances, speakers, counts, diagonal, surface, pairs).save(into)
        write_whole(into / "references.mlf", format_references(self.references))
