"""Noise compensation for a model's audio stream, whose features may have been mapped to a speaker."""

from collections.abc import Iterator

import numpy as np

from ..base.arrays import Array
from ..frontend.extractor import CHANNEL, Extractor
from ..frontend.recording import Recording, Sound
from ..hmm.adaptation.gaussians import Gaussians
from ..hmm.compensation.compensator import Compensator, Rescored
from ..hmm.compensation.settings import Compensation
from ..hmm.model.state_table import StateTable

# So much white noise shows how the features of any random noise vary.
NOISE_SECONDS = 8


class AudioCompensator:
    """Noise adds to cepstra, so Gaussians and frames are first taken back through what was learned."""

    def __init__(
        self, extractor: Extractor, rate: int, table: StateTable, silence: list[int], settings: Compensation
    ) -> None:
        gaussians, choice = Gaussians.of(table.streams[0]), extractor.setup.settings.choice
        width = gaussians.means.shape[1]
        self._usual_mean, self._shift = extractor.learned[CHANNEL], extractor.reduced(np.zeros((1, width)))
        self._inverse = np.linalg.inv(extractor.reduced(np.eye(width)) - self._shift)
        self._log_volume = float(np.linalg.slogdet(self._inverse)[1])
        hiss = Sound(np.random.default_rng(0).standard_normal(NOISE_SECONDS * rate, np.float32), rate)
        random_noise = extractor.unreduced(
            extractor.frames(Recording(NOISE_SECONDS, {"audio": hiss})), NOISE_SECONDS
        )
        self._compensate = Compensator(
            gaussians._replace(
                means=self._cepstra(gaussians.means), variances=gaussians.variances @ self._inverse**2
            ),
            silence,
            choice.part.definition(**choice.settings).transform(),
            random_noise,
            settings,
            extractor.setup.clock.frame_rate,
        )

    def __call__(self, features: Array, removed_mean: Array | None) -> Iterator[Rescored]:
        """removed_mean: from this recording's cepstra. It makes the training channel a first guess."""
        usual = None if removed_mean is None else self._usual_mean - removed_mean
        for frames, scores, peaks in self._compensate(self._cepstra(features), usual):
            yield Rescored(frames, scores + self._log_volume, peaks + self._log_volume)

    def _cepstra(self, features: Array) -> Array:
        return (features - self._shift) @ self._inverse
