"""Errors under static exponents. What is chosen from these has seen the test labels: an oracle."""

from pathlib import Path
from typing import Any

import numpy as np

from ...scoring.alignment import count_errors
from ..inputs import Bundle, Transcript
from ..trial import Trial

Exponents = tuple[tuple[float, ...], ...]


def decode_static(
    into: Path, references: Bundle[Transcript], diagonal: Exponents, surface: Exponents, **setting: Any
) -> None:
    trial = Trial(**setting)
    exponents, places = np.unique([*diagonal, *surface], axis=0, return_inverse=True)
    by_utterance = np.zeros((len(diagonal), len(references), 4), np.int32)
    totals = np.zeros((len(surface), 4), np.int64)
    for index, reference in enumerate(references):
        said, heard = reference.text, trial.recogniser.words_under(trial.evidence(reference.id), exponents)
        errors = {words: tuple(vars(count_errors(said, words)).values()) for words in set(heard)}
        counts = np.array([errors[words] for words in heard])[places.ravel()]
        by_utterance[:, index] = counts[: len(diagonal)]
        totals += counts[len(diagonal) :]
    np.savez(into / "counts.npz", diagonal=by_utterance, surface=totals)
