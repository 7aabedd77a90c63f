"""What is learned about features with few examples, or with no word times."""

import numpy as np
import pytest
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax

from avfuse.features.audio.activity import SpeechFinder, is_steady
from avfuse.features.media.signatures import alike, sound_signature
from avfuse.features.transforms.cross_validation import FOLDS, CrossValidation, Labelled, information_in
from avfuse.features.transforms.lda import principal_axes

RANDOM = np.random.default_rng(0)


def utterances(count, informative, columns):
    """Ten classes, which differ in the first few columns."""
    means, classes = np.zeros((10, columns)), np.arange(10).repeat(4)
    means[:, :informative] = RANDOM.normal(0, 2, (10, informative))
    return [
        Labelled(n % FOLDS, means[classes] + RANDOM.normal(size=(40, columns)), classes) for n in range(count)
    ]


@pytest.mark.parametrize("overconfidence", [0.3, 1, 30])
def test_information_is_the_best_mean_log_posterior(overconfidence):
    scores = overconfidence * (RANDOM.normal(size=(500, 8)) + 1.5 * np.eye(8)[0])
    best = minimize_scalar(lambda scale: -log_softmax(scale * scores, axis=1)[:, 0].mean())
    assert information_in(scores - scores[:, :1]) == pytest.approx(np.log(8) - best.fun, abs=0.005)


def test_wide_noise_comes_to_one_column_and_no_information():
    projection, information = CrossValidation(utterances(20, 0, 300), 10).lda(None, None)
    assert projection.shape == (300, 1) and information < 0.05


def test_the_lda_finds_what_carries_over_from_few_examples():
    examples = utterances(205, 6, 200)
    held_out = np.vstack([example.frames for example in examples[5:]])
    classes = np.concatenate([example.classes for example in examples[5:]])

    def accuracy(projection):
        means = np.array(
            [np.vstack([e.frames[e.classes == k] for e in examples[:5]]).mean(0) for k in range(10)]
        )
        distances = ((held_out @ projection)[:, None] - means @ projection) ** 2
        return (distances.sum(axis=2).argmin(axis=1) == classes).mean()

    validation = CrossValidation(examples[:5], 10)
    assert accuracy(validation.lda(None, None)[0]) > 0.3 + accuracy(validation.lda(40, 0)[0])


def test_principal_axes_are_those_of_the_singular_value_decomposition():
    frames = RANDOM.normal(size=(30, 3)) @ RANDOM.normal(size=(3, 80)) + RANDOM.normal(0, 0.1, (30, 80))
    theirs = np.linalg.svd((frames - frames.mean(0)) / frames.std(0))[2][:3].T / frames.std(0)[:, None]
    np.testing.assert_allclose(np.abs(principal_axes(frames, 3)), np.abs(theirs), atol=1e-4)


@pytest.mark.parametrize("cue", ["level", "movement"])
def test_speech_is_found_wherever_it_lies(cue):
    spans = [(start, start + 100) for start in RANDOM.integers(40, 260, 30)]
    clips = [RANDOM.normal(size=(400, 6)) for _ in spans]
    for clip, (start, end) in zip(clips, spans, strict=True):
        clip[start:end] = clip[start:end] + 3 * np.eye(6)[2] if cue == "level" else 4 * clip[start:end]
    finder = SpeechFinder(lambda: clips, 100)
    found = [np.flatnonzero(finder.is_speech(clip))[[0, -1]] for clip in clips]
    np.testing.assert_allclose(found, spans, atol=8)


def test_noise_and_hum_are_steady_and_a_faint_syllable_is_not():
    time, noise = np.arange(48_000) / 16_000, RANDOM.normal(size=48_000)
    click, syllable = 30 * (np.abs(time - 1) < 0.002), np.sin(2 * np.pi * 700 * time) * (abs(time - 1) < 0.1)
    for steady in (0 * noise, noise, noise.cumsum(), noise + 9 * np.sin(100 * np.pi * time), noise + click):
        assert is_steady(steady, 16_000)
    assert not is_steady(noise + syllable, 16_000)


def test_a_louder_noisier_or_trimmed_copy_is_known_again():
    sounds = {str(n): RANDOM.normal(size=20_000) for n in range(300)}
    sounds["copy"] = np.pad(3 * sounds["7"] + RANDOM.normal(0, 0.1, 20_000), (0, 500))
    sounds["trimmed"] = sounds["9"][160:-160]
    signatures = {name: sound_signature(sound, 16_000) for name, sound in sounds.items()}
    assert alike(signatures) == [("7", "copy"), ("9", "trimmed")]
