"""Calibrating the fusion on clean training utterances, each heard by models that were trained without it."""

from pathlib import Path
from typing import Any

from ...base.files import write_json
from ...hmm.calibration import Calibrator
from ...scoring.alignment import count_errors
from ..packs import Packs
from ..recogniser import Recogniser


def calibrate(into: Path, parts: list[dict[str, Any]]) -> None:
    """parts: each a model, with the references and media that were held out of it."""
    recognisers = [Recogniser(part["model"]) for part in parts]
    calibrator = Calibrator(recognisers[0].frame_rate, len(recognisers[0].streams))
    for recogniser, part in zip(recognisers, parts, strict=True):
        media = Packs(part["media"])
        for reference in part["references"]:
            evidence, said = recogniser.evidence(media.read(reference.id)), reference.text
            calibrator.add(evidence)
            heard = recogniser.words_under(evidence, calibrator.grid)
            calibrator.add_errors([count_errors(said, words).errors for words in heard], len(said))
    write_json(into / "calibration.json", calibrator.calibration().to_plain())
