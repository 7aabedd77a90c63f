"""Estimating the noise and the channel by EM, under a small mixture of Gaussians for all clean speech.

No words are needed, and no silence: every frame tells of the noise in the filters where it is the louder.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...base.arrays import Array
from ..model.emission import BareFrames
from .mismatch import Diagonal, Mismatch, Noise
from .settings import Compensation

# The noise starts from this quietest share of the frames, and the speech from at least this of their power.
QUIET_SHARE, LEAST_SPEECH = 0.2, 0.03
# In log power, how far a step may take the noise. Unheard, it has nothing else to hold it.
NOISE_STEP = 1.3
# In log power: a filter that lies so far under the usual is outside the channel's band. Noise only adds.
OUT_OF_BAND = 4.0
# So many frames keep the noise's variances where they were.
VARIANCE_PRIOR = 3.0
LEAST_POSTERIOR = 1e-5


class Environment(NamedTuple):
    """What distorts a recording: one channel (cepstra,), and a noise for each group of frames."""

    channel: Array
    noises: list[Noise]


class Prior(NamedTuple):
    """The Gaussian prior of the channel: its mean (cepstra,) and its precision matrix."""

    mean: Array
    precision: Array


def bare(frames: Array) -> BareFrames:
    """Prepare frames (frames, orders, cepstra) for scoring."""
    return BareFrames(frames.reshape(len(frames), -1))


def sums_around(values: Array, reach: int) -> Array:
    """Sum values (frames,) over `reach` frames to each side. The first and last value are repeated."""
    held = values.take(np.arange(-reach, len(values) + reach), mode="clip")
    return np.convolve(held, np.ones(2 * reach + 1), "valid")


def log_likelihoods(frames: BareFrames, mixture: Diagonal) -> Array:
    """Compute the log density (frames,) of each frame under one mixture."""
    return frames.log_densities(mixture.coefficients()[0])[:, 0]


class Estimator:
    """Estimates the environment of a recording, for one model.

    least_variances: (orders, cepstra), those of random noise. A steady tone has less by itself. But it beats
    with the speech, so speech in it varies as much as in any other noise.
    """

    def __init__(
        self, speech: Diagonal, mismatch: Mismatch, least_variances: Array, settings: Compensation
    ) -> None:
        self.speech, self.mismatch, self.rounds = speech, mismatch, settings.rounds
        self._least_variances = np.maximum(least_variances, mismatch.floor).astype(np.float32)
        self._same = np.eye(len(mismatch.to_cepstra), dtype=np.float32)[:, :, None]
        self._speech_power = np.exp(mismatch.to_filters @ speech.means[0]) @ np.exp(speech.log_weights)
        # In cepstra: the covariance of independent filters, and one step of them all.
        apart, self._level = mismatch.to_cepstra @ mismatch.to_cepstra.T, mismatch.to_cepstra.sum(axis=1)
        together = settings.gain**2 * np.outer(self._level, self._level)
        self._channel_precision = np.linalg.inv(settings.channel**2 * apart + together)
        self._narrow_band_precision = np.linalg.inv(OUT_OF_BAND**2 * apart + together)
        self._step_precision = np.linalg.inv(NOISE_STEP**2 * apart + together)

    def __call__(self, groups: Sequence[Array], usual_channel: Array | None) -> Environment:
        """Estimate the channel, and a noise for each group of frames (frames, orders, cepstra).

        usual_channel: the channel of the training data, if it is known.
        """
        environment, prior = self._first_guess(groups, usual_channel)
        rows = list(map(bare, groups))
        for _ in range(self.rounds):
            environment = self._improved(environment, rows, prior)
        return environment

    def _first_guess(self, groups: Sequence[Array], usual: Array | None) -> tuple[Environment, Prior]:
        """The channel's prior lies at the usual one, at the level of this speech."""
        noises, heard, of_noise = [], np.zeros(1), np.zeros(1)
        for frames in groups:
            spectra = frames[:, 0] @ self.mismatch.to_filters.T
            loudness = sums_around(spectra.mean(axis=1), 4)
            quiet = np.argsort(loudness, kind="stable")[: max(1, round(QUIET_SHARE * len(frames)))]
            deviations, mean = frames[quiet], frames[quiet, 0].mean(axis=0)
            deviations[:, 0] -= mean
            noises.append(Noise(mean, np.maximum((deviations**2).mean(axis=0), self._least_variances)))
            powers, share = np.exp(spectra.astype(float)), len(frames) / sum(map(len, groups))
            heard, of_noise = (
                heard + share * powers.mean(axis=0),
                of_noise + share * powers[quiet].mean(axis=0),
            )
        speech = np.maximum(heard - of_noise, LEAST_SPEECH * heard)
        expected = channel = self.mismatch.to_cepstra @ np.log(speech / self._speech_power)
        if usual is not None:
            usual_power = self._speech_power @ np.exp(self.mismatch.to_filters @ usual.astype(float))
            expected = usual + np.log(speech.sum() / usual_power) * self._level
        shortfall = self.mismatch.to_filters @ expected - np.log(heard / self._speech_power)
        precision = self._narrow_band_precision if shortfall.max() > OUT_OF_BAND else self._channel_precision
        return Environment(channel.astype(np.float32), noises), Prior(expected, precision)

    def _improved(self, environment: Environment, groups: Sequence[BareFrames], prior: Prior) -> Environment:
        """A Gauss-Newton step for all means together, and a multiplicative one for the variances."""
        channel, noises = environment
        (orders, cepstra), shape = noises[0].variances.shape, (len(noises) + 1, len(channel))
        curvature, slope, variances = np.zeros(shape * 2), np.zeros(shape), []
        curvature[0, :, 0] = prior.precision
        slope[0] = prior.precision @ (prior.mean - channel)
        for number, (noise, rows) in enumerate(zip(noises, groups, strict=True), 1):
            noisy, by_noise = self.mismatch(self.speech, noise, channel)
            totals = rows.moments(noisy.coefficients()[0], LEAST_POSTERIOR).T.astype(np.float32, "C")
            counts, (squares, sums) = totals[-1], totals[:-1].reshape(2, orders, cepstra, -1)
            precisions, residuals = 1 / noisy.variances, sums - counts * noisy.means

            # The channel's rows come first, and then this noise's.
            both, weights = slice(0, number + 1, number), counts * precisions
            jacobian = np.concatenate([self._same - by_noise, by_noise]).reshape(2 * cepstra, -1)
            curvature[both, :, both] += ((jacobian * weights[0].ravel()) @ jacobian.T).reshape(
                2, cepstra, 2, -1
            )
            curvature[number, :, number] += self._step_precision
            slope[both] += (jacobian @ (residuals[0] * precisions[0]).ravel()).reshape(2, -1)

            scatter, reach = squares - noisy.means * (sums + residuals), (by_noise**2).reshape(cepstra, -1).T
            found = (np.maximum(scatter, 0) * precisions**2).reshape(orders, -1) @ reach
            foreseen, kept = weights.reshape(orders, -1) @ reach, VARIANCE_PRIOR / noise.variances
            variances.append(
                np.maximum(noise.variances * (found + kept) / (foreseen + kept), self._least_variances)
            )
        steps = (
            np.linalg.solve(curvature.reshape(slope.size, -1), slope.ravel())
            .reshape(shape)
            .astype(np.float32)
        )
        moved = (noise.mean + step for noise, step in zip(noises, steps[1:], strict=True))
        return Environment(channel + steps[0], list(map(Noise, moved, variances)))
