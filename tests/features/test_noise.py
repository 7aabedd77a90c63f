"""The stated SNR holds throughout an utterance, whatever silence the noise has."""

import numpy as np
import pytest
from media_files import tone, write_media
from scipy.stats import kstest

from avfuse.base.errors import AvfuseError
from avfuse.features.audio.noise import white
from avfuse.frontend.conditions import Condition
from avfuse.frontend.degrading import Degrader
from avfuse.frontend.recording import Recording, Sound

RATE = 16_000
SPEECH = np.float32(0.1 * tone(440, 1))
RECORDING = Recording(1.0, {"audio": Sound(SPEECH, RATE)})
HUM = 0.3 * tone(2000, 1)
PAUSES = {
    "digital silence": np.zeros(9 * RATE),
    "an offset": np.full(9 * RATE, 0.01),
    "faint hiss": np.random.default_rng(0).normal(0, 0.001, 9 * RATE),
}


def check_the_hum_is_added_throughout(degrade):
    for utterance in "abcdefgh":
        added = degrade(utterance, RECORDING).sound.samples - SPEECH
        np.testing.assert_allclose(
            10 * np.log10(SPEECH.var() / added.reshape(10, -1).var(axis=1)), -10, atol=0.5
        )
        assert np.abs(np.fft.rfft(added)).argmax() == 2000


@pytest.mark.parametrize("pause", PAUSES)
def test_a_noise_files_pauses_are_not_used(tmp_path, pause):
    source = write_media(tmp_path / "noise.wav", sound=np.r_[HUM, PAUSES[pause]], audio_codec="pcm_f32le")
    check_the_hum_is_added_throughout(Degrader(Condition(noise="babble", snr=-10, source=source), 0))


@pytest.mark.parametrize("pause", PAUSES)
def test_babble_passes_over_silent_talkers_and_long_pauses(pause):
    talk = {"mute": np.zeros(RATE, np.float32), "slow": np.float32(np.r_[HUM, PAUSES[pause]])}
    check_the_hum_is_added_throughout(Degrader(Condition(noise="babble", snr=-10), 0, list(talk.values())))


def test_babble_of_silence_is_refused():
    degrade = Degrader(Condition(noise="babble", snr=0), 0, [np.zeros(RATE)])
    with pytest.raises(AvfuseError, match="silent"):
        degrade("a", RECORDING)


@pytest.mark.parametrize("length", [20_000, 20_001])
def test_white_noise_is_normal_and_uncorrelated(length):
    samples = white(length, np.random.default_rng(length))
    assert samples.shape == (length,) and kstest(samples, "norm").pvalue > 0.01
    assert np.abs(np.fft.irfft(np.abs(np.fft.rfft(samples)) ** 2)[1:] / length).max() < 0.04
