"""The features of models that were trained with HTK."""

from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np
from annotated_types import Interval

from ...features.audio.htk_mfcc import HtkCoding, htk_features, without_static_energy
from ..front_end import front_end
from ..recording import Frames, Sound

FULL_SCALE = 32768
# Digital silence would have the log energy -1e10, whose scores drown those of all other frames.
FAINT_DITHER = 1e-3


@front_end("hcopy", reads="audio", steps={"audio": {"remove_mean": False, "deltas": False, "lda": None}})
@dataclass(frozen=True)
class HCopy:
    """Any kind of features that HTK's HCopy makes, with their derivatives, of the sound at its own level.

    coding: HTK's settings. static_energy: false for a kind with _N.
    window: the seconds that the coding's window lasts, whose middle is a frame's time.
    """

    coding: HtkCoding = HtkCoding()  # noqa: RUF009
    static_energy: bool = True
    window: Annotated[float, Interval(gt=0, le=10)] = 0.0256

    def __call__(self, sound: Sound) -> Frames:
        window, shift = self.coding.in_samples(sound.rate)
        samples = np.pad(sound.samples, (0, max(0, window - len(sound.samples)))) * FULL_SCALE
        coding = self.coding
        if coding.energy and not coding.enormalise and not coding.adddither:
            coding = replace(coding, adddither=FAINT_DITHER)
        frames = htk_features(samples, sound.rate, coding)
        if not self.static_energy:
            frames = without_static_energy(frames, self.coding.derivatives)
        return Frames(self.window / 2 + shift / sound.rate * np.arange(len(frames)), frames)
