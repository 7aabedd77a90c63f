"""Errors under static exponents. What is chosen from these has seen the test labels: an oracle."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ...scoring.alignment import count_errors
from ..data.evaluation_set import EvaluationSet, EvaluationSide
from ..data.transcripts import Transcript
from ..engine.tasks import Bundle, Step

Exponents = tuple[tuple[float, ...], ...]


@dataclass(frozen=True)
class DecodeStatic(Step):
    """diagonal: exponents that sum to one, counted by utterance. surface: any, counted in total."""

    side: EvaluationSide
    references: Bundle[Transcript]
    diagonal: Exponents
    surface: Exponents

    def run(self, into: Path) -> None:
        data, diagonal = EvaluationSet(self.side), self.diagonal
        exponents, places = np.unique([*diagonal, *self.surface], axis=0, return_inverse=True)
        by_utterance = np.zeros((len(diagonal), len(self.references), 4), np.int32)
        totals = np.zeros((len(self.surface), 4), np.int64)
        for index, reference in enumerate(self.references):
            said, heard = (
                reference.text,
                data.decoder.search.words_under(data.scores(reference.id), exponents),
            )
            errors = {words: tuple(vars(count_errors(said, words)).values()) for words in set(heard)}
            counts = np.array([errors[words] for words in heard])[places.ravel()]
            by_utterance[:, index] = counts[: len(diagonal)]
            totals += counts[len(diagonal) :]
        np.savez(into / "counts.npz", diagonal=by_utterance, surface=totals)
