"""The scales of `joint`, and the count of a competing talker's words. Neither needs PyTorch."""

import numpy as np
import pytest

from avfuse.frontend.conditions import Condition
from avfuse.frontend.degrading import Degrader, competing_talker
from avfuse.frontend.recording import Recording, Sound
from avfuse.fusion.method import HeldOut, by_exponents
from avfuse.fusion.methods.joint import PRIOR_MEANS, Joint, joint_terms
from avfuse.hmm.model.scores import StreamScores
from avfuse.scoring.intrusions import count_intrusions


def test_the_fused_score_is_the_documented_sum():
    random = np.random.default_rng(0)
    (audio, video, posteriors), priors = random.normal(size=(3, 9, 4)), random.normal(size=4)
    weights = random.dirichlet([1, 1], 9)
    gaussians = by_exponents(
        StreamScores(np.array([audio, video]), np.zeros((2, 4)), ["audio", "video"]), weights
    )
    fused = Joint()(joint_terms(posteriors, priors, gaussians), {"scales": np.array([2, -1.5, 0.8, 0.3])})
    expected = 2 * posteriors - 1.5 * priors + 0.8 * weights[:, :1] * audio + 1.1 * weights[:, 1:] * video
    np.testing.assert_allclose(fused, expected)


def test_scales_follow_the_errors_and_without_any_the_prior():
    def learned(errors):
        return Joint().learn([HeldOut(None, 100, lambda scales, _: errors(scales))])["scales"]

    usual = learned(lambda scales: np.zeros(len(scales)))
    assert usual[[0, 2]] == pytest.approx(np.exp(PRIOR_MEANS[[0, 2]]), abs=0.002)
    assert learned(lambda scales: 100 * scales[:, 0])[0] < 0.4
    assert learned(lambda scales: 100 * np.log(scales[:, 0] / 4) ** 2)[0] == pytest.approx(4, 0.1)


def test_the_competing_talker_is_the_one_that_is_heard():
    talkers = [
        np.sin(2 * np.pi * hertz * np.arange(8000) / 8000, dtype=np.float32) for hertz in range(100, 900, 100)
    ]
    quiet = Recording(1, {"audio": Sound(np.random.default_rng(0).standard_normal(8000, np.float32), 8000)})
    condition = Condition(noise="talker", snr=-20)
    for name in "abcdef":
        hertz = np.abs(np.fft.rfft(Degrader(condition, 3, talkers)(name, quiet).sound.samples)).argmax()
        assert competing_talker(condition, 3, name, len(talkers)) == hertz // 100 - 1
    for other in Condition(), Condition(noise="babble", snr=0), Condition(noise="white", snr=0):
        assert competing_talker(other, 3, "a", len(talkers)) is None


def test_only_wrong_words_count_as_the_talkers_and_each_of_its_words_once():
    said, heard, talkers = (
        [tuple(text) for text in texts] for texts in (("ab", "cd"), ("axxb", "ce"), ("ax", "xe"))
    )
    assert count_intrusions(said, heard, talkers) == (3, 2, 1.0)
