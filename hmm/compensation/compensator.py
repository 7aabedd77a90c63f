"""Scoring a recording under Gaussians that are fitted to its noise, stretch by stretch."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ...base.arrays import Array
from ...base.moments import moving_average, moving_maximum
from ..adaptation.gaussians import Gaussians
from ..model.emission import BareFrames
from ..model.mixtures import cluster
from .estimation import Environment, Estimator, bare, log_likelihoods, sums_around
from .mismatch import Diagonal, Mismatch
from .settings import Compensation

# Of the model's mean variance.
VARIANCE_FLOOR = 0.02
# In log power: a second noise is tried where some frames lie 6.5 dB under the loudest steady sound.
LEAST_RISE = 1.5
FEWEST_FRAMES, GAUSSIANS_CLUSTERED = 10, 1200
# A frame lies under a noise if this share of its filters reach the noise's floor.
FILTERS_COVERED = 0.6


class Rescored(NamedTuple):
    """The scores of some frames under noisy Gaussians.

    frames: their numbers. scores: (frames, states) log densities. peaks: (states,), the highest possible.
    has_derivatives: all columns were scored, so the scores compare with those of the clean Gaussians.
    """

    frames: Array
    scores: Array
    peaks: Array
    has_derivatives: bool


class Compensator:
    """Estimates the noise in a recording, and scores its frames under Gaussians that are fitted to it.

    gaussians: over cepstra with c0, and their derivatives. silence: the states of pauses.

    transform: (filters, cepstra), from log powers to the cepstra.
    random_noise: (frames, columns), the features of some white noise.
    """

    def __init__(
        self,
        gaussians: Gaussians,
        silence: list[int],
        transform: Array,
        random_noise: Array,
        settings: Compensation,
        frame_rate: float,
    ) -> None:
        self._first, self._cepstra, self._settings = gaussians.first, transform.shape[1], settings
        self._frame_rate = frame_rate
        self._clean = self._diagonal(*gaussians[:3])
        self._mismatch = Mismatch(
            transform, settings.power, VARIANCE_FLOOR * self._clean.variances.mean(axis=2)
        )
        self._speech = self._diagonal(*_merged(gaussians, silence, settings.gaussians))
        least_variances = random_noise.var(axis=0).reshape(-1, self._cepstra)
        self._estimate = Estimator(self._speech, self._mismatch, least_variances, settings)

    def __call__(self, frames: Array, usual_channel: Array | None = None) -> Iterator[Rescored]:
        """Score again those of the frames (frames, columns) that noisy Gaussians fit better."""
        stretches = max(1, round(len(frames) / self._frames_in(self._settings.stretch)))
        for numbers in np.array_split(np.arange(len(frames)), stretches):
            stretch = frames[numbers].astype(np.float32).reshape(len(numbers), -1, self._cepstra)
            if len(stretch) >= FEWEST_FRAMES and (found := self._environment(stretch, usual_channel)):
                for chosen, noisy in self._gaussians(*found, is_last=numbers[-1] == len(frames) - 1):
                    yield self._rescored(numbers[chosen], stretch[chosen], noisy)

    def _environment(self, frames: Array, usual: Array | None) -> tuple[Environment, Array] | None:
        """With no noise, one or two, whichever explains the frames; and the noise of each frame."""
        rows, (first_gain, second_gain) = bare(frames), self._settings.least_gain
        one = self._estimate([frames], usual)
        fit = log_likelihoods(rows, self._noisy_speech(one)[0])
        found: tuple[Environment, Array] | None = one, np.zeros(len(frames), bool)
        if log_likelihoods(rows, self._speech).mean() + first_gain > fit.mean():
            found = None

        loud = self._under_a_louder_noise(frames)
        if not loud.any():
            return found
        groups = [~self._near_a_switch(loud) & (loud == side) for side in (False, True)]
        # A vowel is loud and steady too, and a noise that is fitted to it explains it better than any model
        # of speech can. So a second noise must outlast most vowels, and gain much over the first alone.
        if groups[0].sum() < FEWEST_FRAMES or groups[1].sum() < self._frames_in(self._settings.steady):
            return found
        two = self._estimate([frames[group] for group in groups], usual)
        mixtures = self._noisy_speech(two)
        pairs = zip(groups, mixtures, strict=True)
        gains = [(log_likelihoods(rows, mixture) - fit)[group] for group, mixture in pairs]
        if np.concatenate(gains).mean() < second_gain:
            return found
        statics = bare(frames[:, :1])
        quieter, louder = (log_likelihoods(statics, each.statics()) for each in mixtures)
        return two, self._majority(louder > quieter)

    def _majority(self, votes: Array) -> Array:
        reach = self._frames_in(self._settings.steady / 3)
        return sums_around(votes, reach) > reach

    def _noisy_speech(self, environment: Environment) -> list[Diagonal]:
        return [self._mismatch(self._speech, noise, environment.channel)[0] for noise in environment.noises]

    def _under_a_louder_noise(self, frames: Array) -> Array:
        """(frames,) bool: those on or above the loudest spectrum that holds steady, as speech does not."""
        spectra, steady = frames[:, 0] @ self._mismatch.to_filters.T, self._frames_in(self._settings.steady)
        means = moving_average(spectra, steady)
        floors = means - 2 * np.sqrt(np.maximum(moving_average(spectra**2, steady) - means**2, 0))
        levels = floors.mean(axis=1)
        above = (spectra > floors[levels.argmax()]).mean(axis=1) > FILTERS_COVERED
        quiet = spectra.mean(axis=1) < levels.max() - LEAST_RISE
        return self._majority(above) & (quiet.sum() >= FEWEST_FRAMES)

    def _near_a_switch(self, loud: Array, share: float = 1.0) -> Array:
        return moving_maximum(np.diff(loud, prepend=loud[0]), self._frames_in(share * self._settings.switch))

    def _gaussians(
        self, environment: Environment, loud: Array, is_last: bool
    ) -> Iterator[tuple[Array, Diagonal]]:
        """Each group of frames with its own. Derivatives that span a switch show only that switch.

        The recording's end is a switch too: the last window reaches past it, and a tone that stops clicks.
        """
        sides = np.append(loud[:-1], loud[-1] ^ (is_last and self._settings.ends_in_a_switch))
        near = self._near_a_switch(sides)
        # A window that holds both noises says nothing.
        mixed = self._near_a_switch(sides, 1 / 3)
        for number, noise in enumerate(environment.noises):
            noisy = self._mismatch(self._clean, noise, environment.channel)[0]
            for chosen, orders in ((~near, None), (near & ~mixed, 1), (mixed, 0)):
                if (chosen := chosen & (loud == number)).any():
                    yield chosen, Diagonal(noisy.means[:orders], noisy.variances[:orders], noisy.log_weights)

    def _rescored(self, numbers: Array, frames: Array, noisy: Diagonal) -> Rescored:
        # About the frames' centre, the product's terms stay small enough for float32.
        frames, is_whole = frames[:, : len(noisy.means)], len(noisy.means) == frames.shape[1]
        frames = frames.reshape(len(frames), -1)
        coefficients, heights = noisy.coefficients(centre := frames.mean(axis=0))
        scores = BareFrames(frames, centre).log_densities(coefficients, self._first)
        return Rescored(numbers, scores, np.logaddexp.reduceat(heights, self._first[:-1]), is_whole)

    def _frames_in(self, seconds: float) -> int:
        return round(seconds * self._frame_rate)

    def _diagonal(self, means: Array, variances: Array, weights: Array) -> Diagonal:
        means, variances = (
            np.ascontiguousarray(values.T, np.float32).reshape(-1, self._cepstra, len(weights))
            for values in (means, variances)
        )
        return Diagonal(means, variances, np.log(weights + 1e-30).astype(np.float32))


def _clustered(means: Array, size: int) -> Array:
    """Cluster the Gaussians' means. Of a large model, a sample places the clusters."""
    sample = means[:: max(1, len(means) // GAUSSIANS_CLUSTERED)]
    labels = cluster(sample, size)
    if len(sample) == len(means):
        return labels
    centres = np.array([sample[labels == label].mean(axis=0) for label in np.unique(labels)])
    return ((centres**2).sum(axis=1) - 2 * means @ centres.T).argmin(axis=1)


def _merged(gaussians: Gaussians, silence: list[int], size: int) -> tuple[Array, Array, Array]:
    """Merge a model's Gaussians to a few for speech, and half as many for silence, which weigh a third.

    Returns their means, variances and weights.
    """
    means, variances, weights, first = gaussians
    is_silence = np.isin(np.arange(len(first) - 1), silence).repeat(np.diff(first))
    labels, scaled = np.arange(len(means)) + size, means / np.sqrt(variances.mean(axis=0))
    labels[~is_silence] = _clustered(scaled[~is_silence], size)
    if is_silence.sum() > size // 2:
        labels[is_silence] = size + cluster(scaled[is_silence], size // 2)
    weights = weights / np.where(is_silence, 2 * weights[is_silence].sum(), weights[~is_silence].sum())
    members = (labels == np.unique(labels)[:, None]) * (weights + 1e-30)
    totals = members.sum(axis=1, keepdims=True)
    centres = members @ means / totals
    return centres, members @ (variances + means**2) / totals - centres**2, totals[:, 0] / totals.sum()
