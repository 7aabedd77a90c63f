"""Features and noise against peers and their definitions."""

import numpy as np
import pytest
import python_speech_features as peer
from media_files import tone
from scipy.fft import dctn
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from avfuse.base.moments import percentiles
from avfuse.features.audio.bark import bark_filters, bark_spectrogram, to_bark
from avfuse.features.audio.mfcc import conditioned, mfcc
from avfuse.features.audio.noise import burst
from avfuse.features.transforms.delays import find_delay
from avfuse.features.transforms.deltas import deltas
from avfuse.features.transforms.lda import ClassSums, Discriminant
from avfuse.features.video.half_image import half_images
from avfuse.features.video.lips import Mouths, even_dct, strongest_coefficients
from avfuse.frontend.conditions import Condition
from avfuse.frontend.degrading import Degrader
from avfuse.frontend.front_ends.motion import Motion
from avfuse.frontend.recording import Recording, Sound

RANDOM = np.random.default_rng(0)
SOUND = np.float32(0.1 * tone(440, 3) + RANDOM.normal(0, 0.01, 48_000))
IMAGES = RANDOM.integers(60, 200, (30, 48, 64), np.uint8)


@pytest.mark.parametrize(("rate", "size"), [(8000, 256), (16_000, 512), (22_050, 1024), (48_000, 2048)])
def test_mfccs_and_derivatives_are_those_of_python_speech_features(rate, size):
    theirs = peer.mfcc(SOUND * 20_000, rate, nfft=size, winfunc=np.hamming)
    np.testing.assert_allclose(mfcc(SOUND * 20_000, rate, 100, 0.025, 13, 26), theirs, atol=0.02)
    np.testing.assert_allclose(deltas(theirs), peer.delta(theirs, 2), atol=1e-9)


def test_loudness_changes_nothing_and_digital_silence_is_no_outlier():
    np.testing.assert_allclose(conditioned(SOUND / 1000, 16_000), conditioned(SOUND, 16_000), atol=0.1)
    speech = SOUND - np.float32(0.1 * tone(440, 3)) * (np.arange(48_000) < 16_000)
    energy = mfcc(conditioned(np.pad(speech, (16_000, 0)), 16_000), 16_000, 100, 0.025, 13, 26)[:, 0]
    assert energy[:90].mean() == pytest.approx(energy[110:190].mean(), abs=0.5)


@pytest.mark.parametrize("noise", ["white", "babble", "burst"])
@pytest.mark.parametrize("snr", [20, -10])
def test_noise_has_the_stated_snr_and_is_seeded_by_the_utterance(noise, snr):
    talk = {name: np.float32(tone(hertz, 1)) for name, hertz in (("a", 300), ("b", 700))}
    degrade = Degrader(Condition(noise=noise, snr=snr), 0, list(talk.values()))
    recording = Recording(3.0, {"audio": Sound(SOUND, 16_000)})
    first, other, again = (degrade(name, recording).sound.samples for name in "xyx")
    assert 10 * np.log10(SOUND.var() / np.mean((first - SOUND) ** 2)) == pytest.approx(snr, abs=0.01)
    assert (first == again).all() and (first != other).any()


def test_bursts_last_half_a_second():
    assert set(np.diff(np.flatnonzero(np.diff(burst(50_000, 8000, RANDOM) == 0)))) == {4000}


def test_each_video_fault_strikes_only_its_part():
    degraded = {}
    for fault in ("freeze", "noise", "occlude", "jitter"):
        degrade = Degrader(Condition(video=fault, part=(0.25, 0.5)), 0)
        images = degrade("x", Recording(40.0, {"video": Mouths(np.arange(30), IMAGES)})).mouths.images
        assert (np.delete(images == IMAGES, range(10, 20), axis=0)).all()
        degraded[fault] = images[10:20]
    assert (degraded["freeze"] == IMAGES[10]).all()
    assert np.std(degraded["noise"] - IMAGES[10:20].astype(int)) == pytest.approx(40, abs=1)
    assert np.ptp(degraded["occlude"][:, 12:36, 16:48]) == 0
    shifts = [np.roll(IMAGES[10], (y, x), (0, 1))[4:-4, 4:-4] for y in range(-4, 5) for x in range(-4, 5)]
    assert any((shift == degraded["jitter"][0, 4:-4, 4:-4]).all() for shift in shifts)


def test_the_dct_keeps_the_even_horizontal_frequencies_with_most_energy():
    whole = dctn(IMAGES.astype(float), axes=(1, 2), norm="ortho")[:, :, ::2]
    np.testing.assert_allclose(even_dct(IMAGES), whole, atol=0.02)
    chosen = strongest_coefficients([Mouths(np.arange(30), IMAGES)], 5, True)
    assert set(chosen) == set(whole.var(axis=0).ravel().argsort()[-5:])


def test_lda_finds_scikit_learns_directions():
    labels = np.arange(3000) // 50 % 6
    frames = (RANDOM.normal(size=(3000, 8)) + RANDOM.normal(size=(6, 8))[labels]) @ RANDOM.normal(size=(8, 8))
    sums = ClassSums.empty(7, 8)
    for piece in zip(np.split(frames, 4), np.split(labels, 4), strict=True):
        sums.add(*piece)
    ours = Discriminant(sums).directions(4, 0)
    theirs = LinearDiscriminantAnalysis(solver="eigen").fit(frames, labels).scalings_[:, :4]
    np.testing.assert_allclose(np.abs(ours), np.abs(theirs), rtol=1e-3, atol=1e-4)


def test_bark_filters_are_a_critical_band_wide_and_hear_their_own_tone():
    filters, hertz = bark_filters(16_000, 16_000, 16), np.arange(8001)
    np.testing.assert_allclose([np.ptp(to_bark(hertz[row >= 0.5])) for row in filters], 1, atol=0.03)
    assert np.ptp(np.diff(to_bark(filters.argmax(axis=1)))) < 0.02
    heard = [
        bark_spectrogram(tone(centre, 1), 16_000, np.array([0.5]), 16).argmax()
        for centre in filters.argmax(axis=1)
    ]
    assert heard == list(range(16))


def test_a_half_image_is_the_same_for_the_mirrored_picture():
    halves = half_images(IMAGES)
    assert halves.shape == (30, 140)
    np.testing.assert_allclose(half_images(IMAGES[:, :, ::-1]), halves, atol=1e-3)
    np.testing.assert_allclose(halves.mean(axis=1), IMAGES.mean(axis=(1, 2)), atol=1e-3)


def test_class_sums_keep_a_small_spread_around_a_large_mean():
    frames, labels = 1e4 + RANDOM.normal(0, 0.1, (3000, 4)), np.arange(3000) % 3
    sums = ClassSums.empty(3, 4)
    sums.add(frames, labels)
    within = np.mean([frames[labels == label].var(axis=0) for label in range(3)], axis=0)
    found = np.diag(sums.products) / 3000 - (Discriminant(sums).means ** 2).mean(axis=0)
    np.testing.assert_allclose(found, within, rtol=1e-3)


@pytest.mark.parametrize("late", [0, 4, 14, -16, 58])
def test_a_streams_delay_is_found_to_the_step(late):
    random, utterances = np.random.default_rng(0), []
    means = random.normal(size=(12, 6))
    for _ in range(40):
        labels = random.integers(12, size=40).repeat(6)
        utterances.append((np.roll(means[labels], late, 0) + random.normal(size=(240, 6)), labels))
    assert find_delay(utterances, 12, 100) == (late / 100 if abs(late) >= 10 else 0)


def test_a_frozen_picture_has_no_motion():
    images = RANDOM.integers(0, 256, (1, 48, 64), np.uint8).repeat(20, axis=0)
    assert np.ptp(Motion()(Mouths(np.arange(20) / 25, images)).values, axis=0).max() < 0.01


@pytest.mark.parametrize("count", [1, 2, 299])
def test_percentiles_are_numpys(count):
    values = RANDOM.normal(size=count)
    np.testing.assert_allclose(percentiles(values, (2, 50, 98)), np.percentile(values, (2, 50, 98)))
