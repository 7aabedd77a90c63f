"""Counting one split's errors, for each condition, method and utterance."""

from collections import Counter
from functools import lru_cache
from pathlib import Path

import numpy as np

from ...base.files import write_whole
from ...scoring.alignment import Counts, Pair, align
from ...scoring.outcome import SplitScores
from ..hypotheses import format_references, read_hypotheses
from ..inputs import Bundle, Transcript


def score_split(
    into: Path,
    name: str,
    references: Bundle[Transcript],
    methods: tuple[str, ...],
    hypotheses: list[Path],
    static: list[Path],
) -> None:
    """hypotheses, static: a folder for each condition."""
    counts = np.zeros((len(hypotheses), len(methods), len(references), 4), np.int32)
    pairs: list[list[Counter[Pair]]] = [[Counter() for _ in methods] for _ in hypotheses]
    aligned = lru_cache(1 << 16)(align)
    for c, m in np.ndindex(counts.shape[:2]):
        heard = read_hypotheses(
            hypotheses[c] / f"{methods[m]}.mlf", (reference.id for reference in references)
        )
        for u, (reference, words) in enumerate(zip(references, heard, strict=True)):
            alignment = aligned(reference.text, words)
            counts[c, m, u] = tuple(vars(Counts.of(alignment)).values())
            pairs[c][m].update(alignment)

    parts = [dict(np.load(folder / "counts.npz")) for folder in static]
    diagonal, surface = (np.array([part[key] for part in parts]) for key in ("diagonal", "surface"))
    utterances, speakers = [r.id for r in references], [r.speaker for r in references]
    SplitScores(name, utterances, speakers, counts, diagonal, surface, pairs).save(into)
    write_whole(into / "references.mlf", format_references(references))
