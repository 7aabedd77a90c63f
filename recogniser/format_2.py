"""Opening model folders of format 2, whose `agreement` had rules and constants in place of slopes."""

from dataclasses import replace
from typing import Any

import numpy as np

from ..base.arrays import Array
from ..fusion.methods.agreement.calibration import prior_calibration

Arrays = dict[str, dict[str, Array]]

AGREEMENT_FILE = "fusion-agreement.npz"
_AGREEMENT = {
    "moment": 0.15,
    "stretch": 3.0,
    "sharpness": 0.125,
    "word": 0.5,
    "offset": 0.4,
    "offset_evidence": 4.0,
    "leaning": 0.7,
}
# Such a model has no held-out data left, so it gets the slopes that were learned on GRID's training side.
_SLOPES = {
    "audio": (0.3, 0.5, 0.05, 0.02, 0.12, 0.27, 0.22, 1.4, 0.7),
    "video": (0.2, 0.24, 0.07, 0.08, 0.26, 0.25, 0.21, 0.4, 0.3),
}
_SLOPES_OF_OTHER_STREAMS = (0.4, 1.0, 0.08, 0.05, 0.2, 0.25, 0.2, 1.0, 0.3)
# Ties went to the stronger stream, so the weights are drawn together. A weight of 0 could never rise again.
_LEAST_WEIGHT, _POWER = 0.01, 0.6
# How faces were tracked up to format 2. Above all, a coarser search gives other boxes than the models know.
_TRACKER = {
    "search_sides": (96, 192, 384),
    "stretch_first": True,
    "skip_detections": False,
    "whole_pixels": False,
}


def from_format_2(old: dict[str, Any], arrays: Arrays) -> tuple[dict[str, Any], Arrays]:
    """Give model.json and the learned arrays as format 3 has them."""
    front_end, fusion, constants = (
        dict(old["front_end"]),
        dict(old["fusion"]),
        old["fusion"].get("agreement", {}),
    )
    if front_end["audio"]:
        front_end["audio"] = front_end["audio"] | {"compensate": False}
    if front_end["video"]:
        front_end["video"] = front_end["video"] | {"tracker": _TRACKER}
    # The stored levels of the cues hold for these.
    kept = {"moment": "moment_seconds", "stretch": "stretch_seconds", "sharpness": "sharpness"}
    fusion["agreement"] = _AGREEMENT | {new: constants[key] for new, key in kept.items() if key in constants}
    fusion["coupled"] = {"weight": fusion["fixed"]["weight"], "asynchrony": 1}
    if AGREEMENT_FILE in arrays:
        streams = [name for name in ("audio", "video") if front_end[name]] + list(front_end["streams"])
        arrays = arrays | {AGREEMENT_FILE: _calibration(arrays[AGREEMENT_FILE], streams)}
    return old | {"format": 3, "front_end": front_end, "compensation": None, "fusion": fusion}, arrays


def _calibration(old: dict[str, Array], streams: list[str]) -> dict[str, Array]:
    """Each cue now rises with the damage, so those that fell change their sign."""
    (misfit, high_misfit), (change, low_change) = old["misfit"], old["change"]
    usual = np.column_stack([misfit, -change, old["usual"] * (1, 1, -1, -1)])
    spread = np.column_stack([high_misfit - misfit, change - low_change, old["spread"]])
    prior, weights = (
        prior_calibration([name == "audio" for name in streams], usual, spread, old["agreement"], np.ones(2)),
        old["weights"].clip(min=_LEAST_WEIGHT) ** _POWER,
    )
    slopes = [_SLOPES.get(name, _SLOPES_OF_OTHER_STREAMS) for name in streams]
    learned = replace(prior, weights=weights / weights.sum(), slopes=np.array(slopes), tolerance=0.5)
    return {name: np.array(values) for name, values in vars(learned).items()}
