"""Choosing the word penalty and calibrating the fusion, on clean training utterances.

Each is heard by models that were trained without it.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from ...base.files import write_json
from ...hmm.calibration import Calibrator
from ...hmm.evidence import Evidence
from ...hmm.network import compile_network
from ...scoring.alignment import count_errors
from ..inputs import Bundle
from ..packs import Packs
from ..recogniser import Recogniser
from ..word_graphs import Language, Text

PENALTIES = (0.0, -5.0, -10.0, -20.0, -40.0, -80.0, -160.0)


def choose_penalty(
    into: Path, parts: list[dict[str, Any]], language: Language, choices: Bundle[Text]
) -> None:
    """The one with the fewest errors, summed over each stream alone and all alike."""
    errors = np.zeros(len(PENALTIES))
    for part in parts:
        recogniser = Recogniser(part["model"])
        graphs = (language.graph(recogniser.lexicon, choices, penalty) for penalty in PENALTIES)
        networks = [compile_network(graph, recogniser.lexicon, recogniser.pool) for graph in graphs]
        count = len(recogniser.streams)
        exponents = np.unique(np.vstack([np.eye(count), np.full(count, 1 / count)]), axis=0)
        for said, evidence in _held_out(recogniser, part):
            for index, network in enumerate(networks):
                heard = recogniser.words_under(evidence, exponents, network)
                errors[index] += sum(count_errors(said, words).errors for words in heard)
    # Few words leave several tied, and the middle one is the safest.
    tied = np.flatnonzero(errors <= errors.min() + 1)
    write_json(into / "penalty.json", PENALTIES[tied[(len(tied) - 1) // 2]])


def calibrate(into: Path, parts: list[dict[str, Any]]) -> None:
    """parts: each a model, with the references and media that were held out of it."""
    recognisers = [Recogniser(part["model"]) for part in parts]
    calibrator = Calibrator(recognisers[0].frame_rate, len(recognisers[0].streams))
    for recogniser, part in zip(recognisers, parts, strict=True):
        for said, evidence in _held_out(recogniser, part):
            calibrator.add(evidence)
            heard = recogniser.words_under(evidence, calibrator.grid)
            calibrator.add_errors([count_errors(said, words).errors for words in heard], len(said))
    write_json(into / "calibration.json", calibrator.calibration().to_plain())


def _held_out(recogniser: Recogniser, part: dict[str, Any]) -> Iterator[tuple[tuple[str, ...], Evidence]]:
    media = Packs(part["media"])
    return (
        (reference.text, recogniser.evidence(media.read(reference.id))) for reference in part["references"]
    )
