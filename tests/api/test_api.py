"""The Python interface."""

from pathlib import Path

import numpy as np
import pytest
from scipy.stats import norm
from toy_corpus import RATE, read_rows, utter, write_clip

import avfuse.api
from avfuse.api import AvfuseError, Recogniser, Results, run
from avfuse.htk.formats.models import read_mmf

SAID = ["two", "one", "three"]


@pytest.fixture
def model(toy):
    return Recogniser.load("out/toy/models/1")


def test_every_name_is_there_and_in_the_manual():
    manual = "".join(
        (Path(__file__).parents[2] / "docs" / name).read_text() for name in ("python.md", "plugins.md")
    )
    assert [name for name in avfuse.api.__all__ if not getattr(avfuse.api, name) or name not in manual] == []


def test_a_run_gives_the_rows_of_its_file_typed(toy):
    settings = {"conditions": [{"noise": "white", "snr": -5}], "model": {"states": 4}, "static_weights": None}
    results = run("toy.yaml", out="new", settings=settings, jobs=1, report=False)
    assert [row.accuracy for row in results.rows] == [
        float(r["accuracy"]) for r in read_rows("new/results.csv")
    ]
    assert results.rows[3][:7] == ("toy", "audio", "white", -5.0, "clean", "mean", 60)
    assert Results.load("new") == results and not Path("new/report.html").exists()
    with pytest.raises(AvfuseError, match='Did you mean "mixtures"'):
        run("toy.yaml", settings={"model.mixturs": 2})


def test_scores_are_the_log_densities_of_the_features(toy, model):
    features, scores = model.features("anna1.mkv"), model.scores("anna1.mkv")
    state = read_mmf(Path("out/toy/models/1/hmms.mmf")).states()[4]
    for (name, frames), mixture in zip(features.items(), state.mixtures, strict=True):
        (gaussian,) = mixture.gaussians
        density = norm(gaussian.mean.values, np.sqrt(gaussian.variance.values))
        np.testing.assert_allclose(scores[name][:, 4], density.logpdf(frames).sum(axis=1), rtol=1e-3)


def test_arrays_give_what_their_file_gives(toy, model):
    sound, pictures = utter(SAID, 99)
    from_file = model.recognize(write_clip(toy / "new.mkv", SAID))
    colour = np.array(pictures)[..., None].repeat(3, axis=3)
    from_arrays = model.recognize(model.recording(sound=(sound, RATE), pictures=(colour, 25)))
    assert from_arrays.text == from_file.text == "two one three" and from_arrays.weights.keys() == {
        "audio",
        "video",
    }
    np.testing.assert_allclose(
        [w.start for w in from_arrays.words], [w.start for w in from_file.words], atol=0.02
    )
    assert model.recognize(model.recording(sound=(sound[::2], RATE // 2)), align="one one").text == "one one"
    with pytest.raises(AvfuseError, match="one channel"):
        model.recording(sound=(np.zeros((100, 2)), RATE))
