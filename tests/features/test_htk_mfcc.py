import wave

import numpy as np
import pytest

from avfuse.base.errors import AvfuseError
from avfuse.features.audio.htk_mfcc import HtkCoding, htk_features
from avfuse.htk.formats.parameters import read_parameters

NOISE = np.random.default_rng(0).normal(scale=1000, size=8000)


@pytest.mark.parametrize("suffix", ["", "_16k", "_44k"])
def test_the_numbers_are_those_of_hcopy(suffix, shared):
    folder = shared / "htk-reference" / "features"
    with wave.open(str(folder / f"7_jackson_0{suffix}.wav")) as sound:
        samples, rate = np.frombuffer(sound.readframes(sound.getnframes()), "<i2"), sound.getframerate()
    frames = htk_features(samples, rate, HtkCoding(c0=True, derivatives=2, windowsize=250_000, numchans=26))
    expected = read_parameters(folder / "expected" / f"mfcc_0_d_a{suffix}.htk").frames
    np.testing.assert_allclose(frames, expected, rtol=0, atol=1e-3)


@pytest.mark.parametrize(("samples", "frames"), [(0, 0), (203, 0), (204, 1), (283, 1), (284, 2)])
def test_no_frame_is_partial(samples, frames):
    coding = HtkCoding(energy=True, derivatives=2, zero_mean=True)
    assert htk_features(NOISE[:samples], 8000, coding).shape == (frames, 39)


def test_loudness_moves_only_c0():
    quiet, loud = (htk_features(gain * NOISE, 8000, HtkCoding(c0=True)) for gain in (1, 10))
    np.testing.assert_allclose(loud[:, :12], quiet[:, :12], atol=1e-4)
    np.testing.assert_allclose(loud[:, 12] - quiet[:, 12], np.sqrt(2 * 20) * np.log(10), atol=1e-4)


def test_a_tone_peaks_in_the_channel_at_its_mel_frequency():
    hertz = 700 * np.expm1(np.log1p(4000 / 700) * 9 / 21)
    tone = 1000 * np.sin(2 * np.pi * hertz / 8000 * np.arange(2000))
    assert set(htk_features(tone, 8000, HtkCoding(base="FBANK")).argmax(axis=1)) == {8}


def test_digital_silence_lies_at_the_energy_floor():
    energy = htk_features(np.concatenate([np.zeros(800), NOISE]), 8000, HtkCoding(energy=True))[:, -1]
    assert (energy[0], energy.max()) == pytest.approx((1 - 0.1 * 5 * np.log(10), 1))


def test_a_window_given_in_milliseconds_is_refused():
    with pytest.raises(AvfuseError, match="units of 100 ns"):
        htk_features(NOISE, 8000, HtkCoding(windowsize=25))
