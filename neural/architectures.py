"""The networks of Talle, Krone and Palm, by name: what each reads, and which connections it has."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from ..base.arrays import Array
from .perceptron import Perceptron

FRAMES, BANDS, PIXELS = 10, 16, 140
# At 25 or 30 pictures a second, these frames of a window meet all its pictures.
MOTION_FRAMES = (0, 4, 9)
SOUND = FRAMES * BANDS
WIDTHS = {"sound": SOUND, "lips": PIXELS, "motion": len(MOTION_FRAMES) * PIXELS}


@dataclass(frozen=True)
class Layered:
    """An architecture with one hidden layer, whose connections to the inputs a mask gives.

    inputs: the kinds of input, side by side. mask: makes (units, inputs), true where there is a connection.
    kept: only so many of these connections stay, drawn at random for each repeat.
    """

    inputs: tuple[str, ...]
    mask: Callable[[], Array]
    kept: int | None = None

    def new(self, classes: int, repeats: int, random: np.random.Generator) -> Perceptron:
        """Make `repeats` untrained networks of this architecture, each with its own random weights."""
        mask = np.tile(self.mask(), (repeats, 1, 1))
        if self.kept:
            places = np.tile(np.arange(mask[0].size), (repeats, 1))
            mask = (random.permuted(places, axis=1) < self.kept).reshape(mask.shape)
        return Perceptron.new(mask, [classes], random)


@dataclass(frozen=True)
class Combined:
    """An architecture that fuses the outputs of two networks, each of which was trained alone.

    by: a further output layer, or Bayes' rule with the networks' confusion matrices.
    """

    parts: tuple[str, str]
    by: Literal["layer", "confusion"]


def _full(units: int, inputs: int) -> Array:
    return np.ones((units, inputs), bool)


def _by_frame() -> Array:
    return np.kron(np.eye(FRAMES, dtype=bool), _full(3, BANDS))


def _by_band() -> Array:
    return np.tile(np.eye(BANDS, dtype=bool).repeat(2, axis=0), FRAMES)


def _beside_lips(sound: Array) -> Array:
    return np.block([[sound, ~_full(len(sound), PIXELS)], [~_full(20, SOUND), _full(20, PIXELS)]])


_BOTH = ("sound", "lips")
ARCHITECTURES: dict[str, Layered | Combined] = {
    "A": Layered(("sound",), lambda: _full(40, SOUND)),
    "V": Layered(("lips",), lambda: _full(20, PIXELS)),
    "AV-O": Combined(("A", "V"), "layer"),
    "AV-H": Layered(_BOTH, lambda: _beside_lips(_full(40, SOUND))),
    "AV-I": Layered(_BOTH, lambda: _full(60, SOUND + PIXELS)),
    "AV-I-thin": Layered(_BOTH, lambda: _full(60, SOUND + PIXELS), 40 * SOUND + 20 * PIXELS),
    "A-full": Layered(("sound",), lambda: _full(30, SOUND)),
    "A-frame": Layered(("sound",), _by_frame),
    "A-frequency": Layered(("sound",), _by_band),
    "A-random": Layered(("sound",), lambda: _full(30, SOUND), 3 * SOUND),
    "AV-confusion": Combined(("A", "V"), "confusion"),
    "V-motion": Layered(("motion",), lambda: _full(20, WIDTHS["motion"])),
    "AV-O-motion": Combined(("A", "V-motion"), "layer"),
}
# In noise, the paper's fusions have the frame-modular sound side.
MODULAR = ARCHITECTURES | {
    "A": ARCHITECTURES["A-frame"],
    "AV-H": Layered(_BOTH, lambda: _beside_lips(_by_frame())),
}
