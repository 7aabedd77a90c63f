"""Opening model folders of format 3."""

from typing import Any

import numpy as np

from .format_2 import AGREEMENT_FILE, Arrays

CONFIDENCE_FILE = "confidence.npz"
# With format 3's default, vowels were taken for a second noise.
_LEAST_SECOND_GAIN = 4.0
# These stood in the code that wrote format 3.
_TRACKER = {
    "name": "cascade",
    "search_sides": (64, 160, 384),
    "search_window": 24,
    "search_growth": 1.15,
    "search_neighbours": 2,
    "stretch_first": False,
    "smallest_share": 0.7,
    "nearest_other": 0.75,
    "measure_sides": (34, 48, 72),
    "measure_growth": 1.08,
    "measure_hits": 4,
    "detection_interval": 0.6,
    "fewest_detections": 5,
    "skip_detections": True,
    "largest_disagreement": 0.15,
    "flow_patch": 96,
    "flow_span": 1.3,
    "flow_window": 13,
    "flow_error": 20.0,
    "key_move": 2.5,
    "whole_pixels": True,
    "stride": 0.2,
    "still": 0.01,
    "live_averaged": 8,
    "live_strays": 2,
}
# Format 3 kept only a hybrid's scale. These were the defaults, and only training reads them.
_HYBRID = {"name": "hybrid", "splice": {"frames": 5, "step": 0.08}, "hidden": 256, "epochs": 20}


def from_format_3(old: dict[str, Any], arrays: Arrays) -> tuple[dict[str, Any], Arrays]:
    """Give model.json and the learned arrays as format 4 has them."""
    old = old | {"unit": "word"}
    front_end, compensation = dict(old["front_end"]), old["compensation"]
    if front_end["audio"]:
        front_end["audio"] = _as_trained(front_end["audio"])
    if video := front_end["video"]:
        # The migration from format 2 has given what was otherwise then.
        front_end["video"] = _as_trained(video) | {"tracker": _TRACKER | video.get("tracker", {})}
    front_end["streams"] = {name: _as_trained(each) for name, each in front_end["streams"].items()}
    for section, names in (front_end, ("audio", "video")), (front_end["streams"], front_end["streams"]):
        for name in filter(section.get, names):
            scale = old["hybrid"].get(name)
            section[name] = section[name] | {"scorer": scale and _HYBRID | {"scale": scale}}
    if compensation:
        first, second = compensation["least_gain"]
        least_gain = first, max(second, _LEAST_SECOND_GAIN)
        compensation = compensation | {
            "least_gain": least_gain,
            "ends_in_a_switch": False,
            "keeps_clean": False,
        }
    # Its weights and confidences were calibrated without a margin.
    fusion = old["fusion"] | {"agreement": old["fusion"]["agreement"] | {"pause_margin": None}}
    if AGREEMENT_FILE in arrays:
        # The last cue, unseen speech, was not calibrated. With a slope of zero, its level does not matter.
        slopes = np.pad(arrays[AGREEMENT_FILE]["slopes"], ((0, 0), (0, 1)))
        arrays = arrays | {
            AGREEMENT_FILE: arrays[AGREEMENT_FILE] | {"slopes": slopes, "unseen_speech": np.ones(2)}
        }
    if CONFIDENCE_FILE in arrays:
        # The cue of other speech, which is the last but one, was not calibrated either.
        padded = {name: np.insert(each, -1, 0, axis=-1) for name, each in arrays[CONFIDENCE_FILE].items()}
        arrays = arrays | {CONFIDENCE_FILE: padded}
    kept = {key: value for key, value in old.items() if key != "hybrid"}
    return kept | {
        "format": 4,
        "front_end": front_end,
        "compensation": compensation,
        "fusion": fusion,
    }, arrays


def _as_trained(stream: dict[str, Any]) -> dict[str, Any]:
    """Give a stream the settings with which its front end does what it did in training."""
    if stream["front_end"] == "pretrained":
        return stream | {"as_listed": True}
    # Its models have learned from clipped sound as it was, if their corpus had any.
    return stream | {"declip": False} if stream["front_end"] in ("mfcc", "htk") else stream
