"""Calibrating the fusion on clean training utterances, each heard by models that were trained without it."""

from pathlib import Path
from typing import Any

import numpy as np

from ...base.files import write_json
from ...hmm.calibration import WEIGHT_STEPS, Calibrator, best_weights
from ...hmm.evidence import weight_grid
from ...scoring.alignment import count_errors
from ...scoring.outcome import accuracy
from ..packs import Packs
from ..recogniser import Recogniser


def calibrate(into: Path, parts: list[dict[str, Any]]) -> None:
    """parts: each a model, with the references and media that were held out of it."""
    recognisers = [Recogniser(part["model"]) for part in parts]
    calibrator = Calibrator(recognisers[0].frame_rate)
    grid = weight_grid(len(recognisers[0].streams), WEIGHT_STEPS)
    counts = np.zeros((len(grid), 4), np.int64)
    for recogniser, part in zip(recognisers, parts, strict=True):
        media = Packs(part["media"])
        for reference in part["references"]:
            evidence = recogniser.evidence(media.read(reference.id))
            calibrator.add(evidence)
            heard = recogniser.words_under(evidence, grid)
            counts += [tuple(vars(count_errors(reference.text, words)).values()) for words in heard]
    calibration = calibrator.calibration(best_weights(grid, accuracy(counts)))
    write_json(into / "calibration.json", calibration.to_plain())
