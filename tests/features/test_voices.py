"""Warping, declipping and finding syllables, on vowels whose formants and peaks are known."""

import numpy as np
import pytest
from scipy.signal import lfilter, resample_poly

from avfuse.features.audio import noise
from avfuse.features.audio.activity import has_a_syllable
from avfuse.features.audio.declipping import clipped_samples, declipped
from avfuse.features.audio.voices import warped
from avfuse.features.transforms.delays import find_delay

RATE, PITCH = 16_000, 100


def vowel(formants=(700, 2000), seconds=1.0):
    """One period of noise, again and again, through resonators. It swells and fades, as speech does."""
    count = round(seconds * RATE)
    random = np.random.default_rng(0)
    sound = np.resize(random.normal(size=RATE // PITCH), count)
    for hertz in formants:
        sound = lfilter([1], [1, -2 * 0.96 * np.cos(2 * np.pi * hertz / RATE), 0.96**2], sound)
    sound *= np.hanning(count)
    return np.float32(sound / np.abs(sound).max())


@pytest.mark.parametrize("factor", [0.85, 1.2])
def test_a_warp_moves_the_formant_and_keeps_the_pitch(factor):
    power = np.abs(np.fft.rfft(warped(vowel([2000]), RATE, factor))) ** 2
    assert np.average(np.arange(len(power)), weights=power**2) == pytest.approx(2000 * factor, rel=0.04)
    near_harmonics = (np.arange(len(power)) + 5) % PITCH <= 10
    assert power[near_harmonics].sum() > 0.9 * power.sum()


@pytest.mark.parametrize("length", [1, 300, 16_001])
def test_no_warp_changes_nothing(length):
    samples = np.random.default_rng(0).standard_normal(length, np.float32)
    np.testing.assert_allclose(warped(samples, RATE, 1.0), samples, atol=1e-5)


@pytest.mark.parametrize("limits", [(-0.4, 0.4), (-1, 0.3)])
def test_clipped_peaks_are_restored(limits):
    whole = vowel()
    heard = whole.clip(*limits)
    restored, untouched = declipped(heard, RATE), np.abs(heard) < 0.27
    assert np.linalg.norm(restored - whole) < 0.5 * np.linalg.norm(heard - whole)
    np.testing.assert_array_equal(restored[untouched], heard[untouched])


def test_clipping_is_found_after_resampling():
    heard = resample_poly(resample_poly(vowel(), 3, 1).clip(-0.2, 0.2), 1, 3)
    assert clipped_samples(heard)[np.abs(vowel()) > 0.25].mean() > 0.9


@pytest.mark.parametrize("sound", [vowel(), np.zeros(RATE), np.random.default_rng(0).normal(size=RATE)])
def test_sound_that_is_not_clipped_is_left_alone(sound):
    assert declipped(sound, RATE) is sound


@pytest.mark.parametrize("sound", [np.sign(np.sin(np.arange(RATE) / 20)), np.ones(RATE), np.ones(30)])
def test_sound_that_is_all_at_its_limit_stays_finite(sound):
    assert np.isfinite(declipped(np.float32(sound), RATE)).all()


def test_a_vowel_is_a_syllable_where_it_is_and_a_tap_is_none():
    hiss = 0.003 * noise.white(3 * RATE, np.random.default_rng(0))
    said = hiss + np.pad(vowel(seconds=0.4), (RATE, round(1.6 * RATE)))
    assert has_a_syllable(said, RATE, 1.0, 1.4) and not has_a_syllable(said, RATE, 2.0, 3.0)
    tap = 300 * hiss[:RATE] * np.exp(-np.arange(RATE) / RATE / 0.02)
    assert not has_a_syllable(hiss + np.pad(tap, RATE), RATE, 0, 3)


def test_clips_that_are_shorter_than_the_largest_delay_get_none():
    """Each word starts and ends in its own way, so a held edge frame would tell all its states apart."""
    random, states = np.random.default_rng(0), np.arange(24) // 3
    edges, shapes = random.normal(0, 3, (20, 12)), random.normal(0, 0.5, (20, 8, 12))
    clips = [
        (shapes[word, states] + random.normal(size=(24, 12)), 8 * word + states)
        for word in np.arange(20).repeat(2)
    ]
    for frames, labels in clips:
        frames[[0, 1, -2, -1]] = edges[labels[0] // 8]
    assert find_delay(clips, 160, 100) == 0
