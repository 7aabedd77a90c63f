"""Opening model folders of format 1. They lack the numbers below, which stood in the code that wrote them."""

from pathlib import Path
from typing import Any

import numpy as np

from ..base.arrays import Array, read_arrays

_STREAM = {
    "unit_variance": False,
    "delta_window": 2,
    "splice": None,
    "lda": None,
    "shrinkage": 0.0,
    "mllt": False,
    "source": "audio",
}
_CEPSTRA = {"pre_emphasis": 0.97, "lifter": 22, "level": 2000.0, "dither": 0.5}
_CROP = {"below": 0.31, "width": 0.62, "columns": 64, "rows": 48, "upright": False}
_CALIBRATION = ("weights", "usual", "spread", "misfit", "change", "agreement")


def from_format_1(old: dict[str, Any], folder: Path) -> tuple[dict[str, Any], dict[str, dict[str, Array]]]:
    """Give model.json and the learned arrays as format 2 has them."""
    front_end, decoding = dict(old["front_end"]), old["decoding"]
    arrays = {
        f"hybrid-{name}.npz": read_arrays(folder / f"hybrid-{Path(name).name}.npz") for name in old["hybrid"]
    }
    front_end["streams"] = {
        name: _STREAM | stream | {"front_end": "ready"} for name, stream in front_end["streams"].items()
    }
    if audio := front_end["audio"]:
        front_end["audio"] = _STREAM | _CEPSTRA | audio
    if video := front_end["video"]:
        front_end["video"] = _STREAM | video | {"crop": _CROP, "source": "video"}
        if video["front_end"] == "ready":
            # Only the DCT took these steps.
            front_end["video"] |= {"splice": None, "lda": None}
        else:
            lips = read_arrays(folder / "lips.npz")
            arrays["lips.npz"] = {"coefficients": lips["coefficients"]}
            if video["lda"]:
                arrays["lips.npz"]["lda.projection"] = lips["projection"]

    fusion = {
        "fixed": {"weight": decoding["weight"]},
        "msp": {},
        "mwsp": {"steps": 10},
    }
    fusion |= {name: {"window": decoding["window"]} for name in ("negative", "inverse", "plane")}
    if (calibration := old["calibration"]) is not None:
        arrays["fusion-agreement.npz"] = {name: np.array(calibration[name], float) for name in _CALIBRATION}
    manifest = {"format": 2, "synthetic": old["synthetic"], "front_end": front_end, "beam": decoding["beam"]}
    return manifest | {"fusion": fusion, "hybrid": old["hybrid"], "learned": sorted(arrays)}, arrays
