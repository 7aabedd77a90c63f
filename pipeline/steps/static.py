"""Errors under static exponents. What is chosen from these has seen the test labels: an oracle."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ...base.files import read_json
from ...recogniser.training.transcripts import Transcript
from ...scoring.alignment import count_errors
from ...scoring.classes import folded
from ..engine.tasks import Bundle, Result, Step
from .decode import STATIC_FILE, Exponents


@dataclass(frozen=True)
class CountStatic(Step):
    """Count the errors that were made under each row of static exponents.

    diagonal: exponents that sum to one, counted by utterance. surface: any exponents, counted in total.
    classes: the units that are folded, each with its class.
    """

    decoded: Result
    references: Bundle[Transcript]
    diagonal: Exponents
    surface: Exponents
    classes: Bundle[tuple[str, str]]

    def run(self, into: Path) -> None:
        """Write the hits, substitutions, deletions and insertions."""
        diagonal, tried = self.diagonal, static_exponents(self.diagonal, self.surface)
        place_of = {exponents: place for place, exponents in enumerate(tried)}
        places = np.array([place_of[exponents] for exponents in (*diagonal, *self.surface)], int)
        by_utterance = np.zeros((len(diagonal), len(self.references), 4), np.int32)
        totals = np.zeros((len(self.surface), 4), np.int64)
        classes = dict(self.classes)
        heard = zip(self.references, read_json(self.decoded.folder / STATIC_FILE), strict=True)
        for index, (reference, (texts, numbers)) in enumerate(heard):
            said = folded(reference.text, classes)
            found = (count_errors(said, folded(words, classes)) for words in texts)
            errors = np.array([(c.hits, c.substitutions, c.deletions, c.insertions) for c in found])
            counts = errors.take(np.take(numbers, places), axis=0)
            by_utterance[:, index] = counts[: len(diagonal)]
            totals += counts[len(diagonal) :]
        np.savez(into / "counts.npz", diagonal=by_utterance, surface=totals)


def static_exponents(diagonal: Exponents, surface: Exponents) -> Exponents:
    """List each row of the diagonal and the surface once, in the order in which they are decoded."""
    return tuple(sorted({*diagonal, *surface}))
