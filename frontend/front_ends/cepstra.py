"""MFCCs, as python_speech_features defines them or as HCopy does."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from annotated_types import Gt, Interval

from ...base.arrays import Array
from ...base.errors import UsageError
from ...features.htk_mfcc import TICKS_PER_SECOND, HtkCoding, htk_features
from ...features.mfcc import DITHER, LEVEL, LIFTER, PRE_EMPHASIS, conditioned, mfcc
from ..front_end import front_end
from ..recording import Frames, Sound


@front_end("mfcc", reads="audio")
@dataclass(frozen=True)
class Mfcc:
    """window: in seconds. level, dither: the deviations of the scaled sound, and of the hiss added to it."""

    coefficients: Annotated[int, Interval(ge=2, le=100)] = 13
    filters: Annotated[int, Interval(ge=2, le=200)] = 26
    window: Annotated[float, Interval(ge=0.005, le=0.2)] = 0.025
    pre_emphasis: Annotated[float, Interval(ge=0, le=1)] = PRE_EMPHASIS
    lifter: Annotated[int, Interval(ge=1, le=1000)] = LIFTER
    level: Annotated[float, Gt(0)] = LEVEL
    dither: Annotated[float, Gt(0)] = DITHER

    def __post_init__(self) -> None:
        if self.coefficients > self.filters:
            raise UsageError("there are more coefficients than filters.\nRaise the filters.")

    def __call__(self, sound: Sound, frame_rate: float) -> Frames:
        samples, rate = sound
        # A step of whole samples, whose true times are kept, so that no sampling rate drifts.
        step = round(rate / frame_rate) / rate
        samples = np.pad(samples, (0, max(0, round(self.window * rate) - len(samples))))
        cepstra, loudness = self._cepstra(conditioned(samples, rate, self.level, self.dither), rate, step)
        return Frames(self.window / 2 + step * np.arange(len(cepstra)), cepstra, loudness)

    def _cepstra(self, samples: Array, rate: int, step: float) -> tuple[Array, Array]:
        shape = (self.window, self.coefficients, self.filters, self.pre_emphasis, self.lifter)
        cepstra = mfcc(samples, rate, 1 / step, *shape)
        return cepstra, cepstra[:, 0]


@front_end("htk", reads="audio")
class HtkMfcc(Mfcc):
    def _cepstra(self, samples: Array, rate: int, step: float) -> tuple[Array, Array]:
        coding = HtkCoding(
            c0=True,
            targetrate=(step + 0.1 / rate) * TICKS_PER_SECOND,
            windowsize=self.window * TICKS_PER_SECOND,
            numchans=self.filters,
            numceps=self.coefficients - 1,
            preemcoef=self.pre_emphasis,
            ceplifter=self.lifter,
        )
        cepstra = htk_features(samples, rate, coding)
        return cepstra, cepstra[:, -1]
