"""Vector Taylor series, against sampling and against noises that are known."""

import numpy as np
import pytest

from avfuse.features.mfcc import cepstral_transform
from avfuse.hmm.adaptation.gaussians import Gaussians
from avfuse.hmm.compensation.compensator import Compensator
from avfuse.hmm.compensation.mismatch import Diagonal, Mismatch, Noise
from avfuse.hmm.compensation.settings import Compensation

FILTERS, STATES = 8, 12
TRANSFORM = cepstral_transform(FILTERS, FILTERS, 0)


def heard(speech, noise, power):
    """Cepstra from cepstra, by the definition."""
    spectra = [values @ np.linalg.inv(TRANSFORM) for values in (speech, noise)]
    return np.logaddexp(power * spectra[0], power * spectra[1]) / power @ TRANSFORM


@pytest.mark.parametrize("power", [0.35, 1.0])
def test_narrow_gaussians_move_as_their_samples_do(power):
    random = np.random.default_rng(0)
    speech, noise, channel, speed = random.normal(0, 1.5, (4, FILTERS))
    variances, noise_variances = random.uniform(0.001, 0.004, (2, FILTERS))
    clean = Diagonal(
        np.float32([speech, speed])[:, :, None], np.float32([variances] * 2)[:, :, None], np.float32([0])
    )
    noisy, _ = Mismatch(TRANSFORM, power, np.zeros((2, FILTERS)))(
        clean, Noise(noise, np.tile(noise_variances, (2, 1))), channel
    )

    draws = random.normal(size=(2, 100_000, FILTERS))
    samples = heard(
        speech + channel + draws[0] * np.sqrt(variances), noise + draws[1] * np.sqrt(noise_variances), power
    )
    np.testing.assert_allclose(noisy.means[0, :, 0], samples.mean(axis=0), atol=0.005)
    np.testing.assert_allclose(noisy.variances[0, :, 0], samples.var(axis=0), rtol=0.03)
    later, now = (heard(speech + channel + step * speed, noise, power) for step in (1e-4, 0))
    np.testing.assert_allclose(noisy.means[1, :, 0], (later - now) / 1e-4, atol=0.005)


def recognised_share(noise_level, channel=0.0):
    """Of frames whose best state is right: without compensation, and with. None of them is silence."""
    random = np.random.default_rng(1)
    spectra = np.vstack([np.full(FILTERS, -6.0), random.normal(0, 2, (STATES - 1, FILTERS))])
    means, states = spectra @ TRANSFORM, random.integers(1, STATES, size=80).repeat(5)
    speech = means[states] + channel @ TRANSFORM if np.ndim(channel) else means[states]
    speech = speech + random.normal(0, 0.3, speech.shape)
    noise = (noise_level + np.linspace(2, -2, FILTERS) + random.normal(0, 0.3, speech.shape)) @ TRANSFORM
    frames = heard(speech, noise, 1.0)

    gaussians = Gaussians(means, np.full(means.shape, 0.09), np.ones(STATES), np.arange(STATES + 1))
    scores = -((frames[:, None] - means) ** 2).sum(axis=2)
    plain, pieces = (
        (scores.argmax(axis=1) == states).mean(),
        list(Compensator(gaussians, [0], TRANSFORM, Compensation(power=1), 100)(frames)),
    )
    for numbers, rescored, _ in pieces:
        scores[numbers] = rescored
    return plain, (scores.argmax(axis=1) == states).mean(), len(pieces)


def test_a_noise_is_found_without_any_silence():
    plain, compensated, _ = recognised_share(1.5)
    assert plain < 0.75 and compensated > 0.9


def test_a_channel_is_found():
    plain, compensated, _ = recognised_share(-20, np.linspace(-4, 3, FILTERS) + 2)
    assert plain < 0.8 and compensated > 0.97


def test_clean_speech_keeps_the_clean_gaussians():
    assert recognised_share(-20) == (1, 1, 0)


def test_each_of_two_noises_gets_its_own_gaussians():
    plain, compensated, pieces = recognised_share(np.where(np.arange(400) // 100 % 2, 3.0, -8.0)[:, None])
    assert pieces > 1 and compensated > plain + 0.15
