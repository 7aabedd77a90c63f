"""HERest's pruning, HInit's clustering and linear prediction. The bare figures are HTK 3.4.1's."""

import re
from pathlib import Path

import numpy as np
import pytest
from htk_toy import chain, state, write_frames, write_task
from scipy.linalg import solve_toeplitz

from avfuse.features.audio.linear_prediction import correlations, prediction_cepstra, predictor
from avfuse.hmm.model.mixtures import grow
from avfuse.hmm.model.parameters import ModelSet
from avfuse.htk.formats.models import read_mmf, write_mmf
from avfuse.htk.formats.parameters import read_parameters

TIME = np.arange(60)[:, None]


@pytest.mark.parametrize(
    ("flags", "expected"),
    [("", (-6.0748, 6.5394)), ("-t 1 1 90", (-6.1288, 6.0702)), ("-c 3", (-6.0748, 5.2284))],
)
def test_herest_prunes_as_htk_does(flags, expected, run):
    levels = {"a": (-1, 0), "b": (0.5, 1), "c": (2, -2)}
    write_task(ModelSet((3,), {n: chain(n, [state(at, (3,)) for at in own]) for n, own in levels.items()}))
    write_frames("u.htk", 2 * np.sin(0.4 * TIME + np.arange(3)))
    Path("u.lab").write_text("a\nb\nc\na\nc\nb\n")
    printed = run(f"HERest -T 1 {flags} -m 1 -s stats -H models.mmf -M out list u.htk").stdout
    frames = float(Path("stats").read_text().split()[3])
    found = float(re.search(r"average log prob per frame = (\S+)", printed)[1]), frames
    assert found == pytest.approx(expected, abs=1e-3)


def test_hinit_clusters_as_htk_does(run):
    models = ModelSet((3,), {"a": chain("a", [state(0, (3,))])})
    grow(models.states()[0].mixtures[0], 4)
    write_mmf(Path("a"), models)
    write_frames("u.htk", 1 + np.sin(TIME * [0.7, 1.3, 2.9]) * [3, 2, 1])
    run("HInit -i 0 -m 1 -M out a u.htk")
    assert (60 * read_mmf(Path("out/a")).states()[0].mixtures[0].weights).round().tolist() == [21, 13, 14, 12]


def test_plp_as_htk_codes_it(run):
    Path("sound.raw").write_bytes((3000 * np.sin(np.arange(400) ** 1.4 / 9)).astype("<i2").tobytes())
    settings = "SOURCEFORMAT=NOHEAD SOURCERATE=1250 TARGETKIND=PLP_0 TARGETRATE=100000 USEPOWER=T NUMCEPS=3"
    Path("config").write_text(settings.replace(" ", "\n") + "\n")
    run("HCopy -C config sound.raw out/plp")
    assert read_parameters(Path("out/plp")).frames[1].tolist() == pytest.approx(
        [-2.0356, -3.3778, 1.8790, 4.1977], abs=1e-3
    )


def test_prediction_against_the_normal_equations_and_the_spectrum():
    lags = correlations(np.random.default_rng(0).normal(size=(1, 80)).cumsum(axis=1), 5)
    coefficients, _, error = predictor(lags)
    assert coefficients[0] == pytest.approx(-solve_toeplitz(lags[0, :-1], lags[0, 1:]))
    assert error[0] == pytest.approx(lags[0] @ [1, *coefficients[0]])
    log_spectrum = -np.log(np.abs(np.fft.rfft([1, *coefficients[0]], 1 << 14)))
    assert prediction_cepstra(coefficients, 8)[0] == pytest.approx(
        2 * np.fft.irfft(log_spectrum)[1:9], abs=1e-6
    )
