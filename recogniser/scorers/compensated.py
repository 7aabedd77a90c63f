"""Scoring cepstra by Gaussians that are compensated for each recording's noise and channel."""

import numpy as np

from ...base.arrays import Array
from ...frontend.extractor import CHANNEL
from ...frontend.recording import Recording, Sound
from ...frontend.settings import COMPENSATED
from ...hmm.compensation.settings import Compensation
from ...hmm.model.scores import StreamScores
from ..scorer import StreamModel, stream_scorer

# So much white noise shows how the features of any random noise vary.
NOISE_SECONDS = 8


@stream_scorer(COMPENSATED)
class Compensated:
    """Scores the noisy frames by compensated Gaussians, and the others by the clean ones.

    Noise adds to cepstra, so Gaussians and frames are first taken back through the MLLT and the fMLLR.
    """

    _is_prepared = False

    def __call__(self, features: Array, model: StreamModel, removed_mean: Array | None) -> StreamScores:
        """Score features (frames, width). With `removed_mean`, the training channel is the first guess."""
        if not (settings := model.manifest.compensation):
            return model.densities(features)
        if not self._is_prepared:
            self._prepare(model, settings)
        usual = None if removed_mean is None else model.extractor.learned[CHANNEL] - removed_mean
        scores = model.densities(features)
        for frames, densities, peaks, has_derivatives in self._compensate(self._cepstra(features), usual):
            densities += self._log_volume
            if settings.keeps_clean and has_derivatives:
                # Training had its own background, whose clicks and breaths one steady noise would hide.
                np.maximum(densities, scores[model.name][frames], out=densities)
            scores.rescore(model.name, frames, densities, peaks + self._log_volume)
        return scores

    def _prepare(self, model: StreamModel, settings: Compensation) -> None:
        from ...hmm.adaptation.gaussians import Gaussians  # These load the kernels.
        from ...hmm.compensation.compensator import Compensator

        extractor, setup, rate = model.extractor, model.extractor.setup, model.manifest.front_end.media.rate
        gaussians = Gaussians.of(model.table.streams[model.index])
        width = gaussians.means.shape[1]
        self._shift = extractor.reduced(np.zeros((1, width)))
        self._inverse = np.linalg.inv(extractor.reduced(np.eye(width)) - self._shift)
        self._log_volume = float(np.linalg.slogdet(self._inverse)[1])
        hiss = Sound(np.random.default_rng(0).standard_normal(NOISE_SECONDS * rate, np.float32), rate)
        hiss_frames = extractor.frames(Recording(NOISE_SECONDS, {setup.track: hiss}))
        self._compensate = Compensator(
            gaussians._replace(
                means=self._cepstra(gaussians.means), variances=gaussians.variances @ self._inverse**2
            ),
            model.pauses,
            setup.choice.part.definition(**setup.choice.settings).transform(),
            extractor.unreduced(hiss_frames, NOISE_SECONDS),
            settings,
            setup.clock.frame_rate,
        )
        self._is_prepared = True

    def _cepstra(self, features: Array) -> Array:
        return (features - self._shift) @ self._inverse
