"""Vector Taylor series, against sampling and against noises that are known."""

import numpy as np
import pytest

from avfuse.features.audio.mfcc import cepstral_transform
from avfuse.hmm.adaptation.gaussians import Gaussians
from avfuse.hmm.compensation.compensator import Compensator
from avfuse.hmm.compensation.estimation import Estimator
from avfuse.hmm.compensation.mismatch import Diagonal, Mismatch, Noise
from avfuse.hmm.compensation.settings import Compensation

FILTERS, STATES = 8, 12
TRANSFORM = cepstral_transform(FILTERS, FILTERS, 0)
RANDOM_NOISE = np.random.default_rng(2).normal(0, 0.3, (1000, FILTERS))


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


def recognised_share(noise_level, channel=0.0, noise_deviation=0.3):
    """Of frames whose best state is right: without compensation, and with. None of them is silence."""
    random = np.random.default_rng(1)
    spectra = np.vstack([np.full(FILTERS, -6.0), random.normal(0, 2, (STATES - 1, FILTERS))])
    means, states = spectra @ TRANSFORM, random.integers(1, STATES, size=80).repeat(5)
    speech = means[states] + channel @ TRANSFORM if np.ndim(channel) else means[states]
    speech = speech + random.normal(0, 0.3, speech.shape)
    noise = (
        noise_level + np.linspace(2, -2, FILTERS) + random.normal(0, noise_deviation, speech.shape)
    ) @ TRANSFORM
    frames = heard(speech, noise, 1.0)

    gaussians = Gaussians(means, np.full(means.shape, 0.09), np.ones(STATES), np.arange(STATES + 1))
    scores = -((frames[:, None] - means) ** 2).sum(axis=2)
    plain, pieces = (
        (scores.argmax(axis=1) == states).mean(),
        list(Compensator(gaussians, [0], TRANSFORM, RANDOM_NOISE, Compensation(power=1), 100)(frames)),
    )
    for numbers, rescored, *_ in pieces:
        scores[numbers] = rescored
    return plain, (scores.argmax(axis=1) == states).mean(), len(pieces)


def test_a_noise_is_found_without_any_silence():
    plain, compensated, _ = recognised_share(1.5)
    assert plain < 0.75 and compensated > 0.9


def test_a_tone_is_taken_to_vary_as_random_noise_does():
    """Each frame of a steady tone is the same, so its own variances are zero."""
    mismatch, least = Mismatch(TRANSFORM, 1, np.full((1, FILTERS), 1e-4)), np.full((1, FILTERS), 0.09)
    speech = Diagonal(np.zeros((1, FILTERS, 1), "f"), np.ones((1, FILTERS, 1), "f"), np.zeros(1, "f"))
    tone = np.tile(np.float32(np.full(FILTERS, 5) @ TRANSFORM), (100, 1, 1))
    (noise,) = Estimator(speech, mismatch, least, Compensation())([tone], None).noises
    np.testing.assert_allclose(noise.variances, least, rtol=1e-6)


def test_a_channel_is_found():
    plain, compensated, _ = recognised_share(-20, np.linspace(-4, 3, FILTERS) + 2)
    assert plain < 0.8 and compensated > 0.97


def test_clean_speech_keeps_the_clean_gaussians():
    assert recognised_share(-20) == (1, 1, 0)


def test_each_of_two_noises_gets_its_own_gaussians():
    plain, compensated, pieces = recognised_share(np.where(np.arange(400) // 100 % 2, 3.0, -8.0)[:, None])
    assert pieces > 1 and compensated > plain + 0.15
