"""MFCCs, as python_speech_features defines them or as HCopy does."""

from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
from annotated_types import Gt, Interval

from ...base.arrays import Array
from ...base.errors import UsageError
from ...features.audio.declipping import declipped
from ...features.audio.htk_mfcc import TICKS_PER_SECOND, HtkCoding, htk_features
from ...features.audio.htk_mfcc import cepstra as htk_cepstra
from ...features.audio.mfcc import DITHER, LEVEL, LIFTER, PRE_EMPHASIS, cepstral_transform, conditioned, mfcc
from ..front_end import front_end
from ..recording import Frames, Sound

USUAL_CEPSTRA = 13


@front_end("mfcc", reads="audio")
@dataclass(frozen=True)
class Mfcc:
    """The paper's audio features: MFCCs, as python_speech_features defines them.

    coefficients: `auto` is the usual 13, unless a run settles it otherwise. window: in seconds.
    level, dither: the deviations of the scaled sound, and of the hiss added to it.
    declip: restore the peaks of sound that was overdriven.
    """

    coefficients: Annotated[int, Interval(ge=2, le=100)] | Literal["auto"] = USUAL_CEPSTRA
    filters: Annotated[int, Interval(ge=2, le=200)] = 26
    window: Annotated[float, Interval(ge=0.005, le=0.2)] = 0.025
    pre_emphasis: Annotated[float, Interval(ge=0, le=1)] = PRE_EMPHASIS
    lifter: Annotated[int, Interval(ge=1, le=1000)] = LIFTER
    level: Annotated[float, Gt(0)] = LEVEL
    dither: Annotated[float, Gt(0)] = DITHER
    declip: bool = True

    def __post_init__(self) -> None:
        if self.count > self.filters:
            raise UsageError("there are more coefficients than filters.\nRaise the filters.")

    @property
    def count(self) -> int:
        """The number of cepstra in a frame, the energy among them."""
        return USUAL_CEPSTRA if isinstance(self.coefficients, str) else self.coefficients

    def __call__(self, sound: Sound, frame_rate: float, c0: bool) -> Frames:
        samples, rate = sound
        if self.declip:
            samples = declipped(samples, rate)
        # A step of whole samples, whose true times are kept, so that no sampling rate drifts.
        step = round(rate / frame_rate) / rate
        if (lacking := round(self.window * rate) - len(samples)) > 0:
            samples = np.pad(samples, (0, lacking))
        samples = conditioned(samples, rate, self.level, self.dither)
        cepstra, loudness = self._cepstra(samples, rate, step, c0)
        return Frames(self.window / 2 + step * np.arange(len(cepstra)), cepstra, loudness)

    def transform(self) -> Array:
        """Give the matrix (filters, coefficients) from the filters' log powers to the cepstra, c0 first.

        Noise compensation undoes it, because speech and noise add up in the filters.
        """
        return cepstral_transform(self.count, self.filters, self.lifter)

    def _cepstra(self, samples: Array, rate: int, step: float, c0: bool) -> tuple[Array, Array]:
        shape = (self.window, self.count, self.filters, self.pre_emphasis, self.lifter)
        cepstra = mfcc(samples, rate, 1 / step, *shape, c0)
        return cepstra, cepstra[:, 0]


@front_end("htk", reads="audio")
class HtkMfcc(Mfcc):
    """MFCCs as HTK's HCopy computes them for the kind MFCC_0, with c0 as the last column."""

    def transform(self) -> Array:
        """Give the matrix (filters, coefficients) from the filters' log powers to HTK's cepstra, c0 last."""
        # HTK's filters sum magnitudes, whose logarithms are half those of the powers.
        halves, orders = np.eye(self.filters) / 2, np.arange(1, self.count)
        return np.hstack([htk_cepstra(halves, orders, self.lifter), htk_cepstra(halves, np.zeros(1), 0)])

    def _cepstra(self, samples: Array, rate: int, step: float, c0: bool) -> tuple[Array, Array]:
        coding = HtkCoding(
            c0=True,
            targetrate=(step + 0.1 / rate) * TICKS_PER_SECOND,
            windowsize=self.window * TICKS_PER_SECOND,
            numchans=self.filters,
            numceps=self.count - 1,
            preemcoef=self.pre_emphasis,
            ceplifter=self.lifter,
        )
        cepstra = htk_features(samples, rate, coding)
        return cepstra, cepstra[:, -1]
