"""Settings that change what is trained, tested or decoded."""

import json
from pathlib import Path

import numpy as np
from toy_corpus import means, read_rows

from avfuse.api import Recogniser
from avfuse.base.moments import moving_average
from avfuse.htk.formats.models import read_mmf
from avfuse.pipeline.plans.experiment import Experiment
from avfuse.recipe.variants import load_variants


def splits_of(*settings):
    return Experiment(load_variants("toy.yaml", settings)[0], [Path("list.csv")]).splits


def test_a_development_run_never_meets_its_splits_test_side(toy):
    inner = splits_of("splits.within=2")
    assert [{u.speaker for u in split.test} for split in inner] == [{"anna"}, {"cleo"}]
    assert [{u.speaker for u in split.train} for split in inner] == [{"cleo"}, {"anna"}]


def test_a_limit_cuts_only_the_training_side(toy):
    for whole, limited in zip(splits_of(), splits_of("splits.train_limit=5"), strict=True):
        assert len(limited.train) == 5 and limited.test == whole.test
        assert {u.id for u in limited.train} < {u.id for u in whole.train}


def test_a_word_can_have_its_own_number_of_states(toy, avfuse):
    avfuse("train toy.yaml --split 1 --set model.word_states.Two=7")
    models = read_mmf(Path("out/toy/models/1/hmms.mmf")).models
    assert {name: len(hmm.states) for name, hmm in models.items()} == {
        "one": 3,
        "two": 7,
        "three": 3,
        "sil": 3,
    }


def test_a_narrow_beam_loses_words_and_a_wide_one_none(toy, scored):
    def hits(beam):
        grammar = "--set 'decode.grammar=(<one two three | two one>)'"
        scored(f"--set decode.penalty=-60 --set decode.beam={beam} {grammar}")
        return means(column="H")["fixed"]

    assert hits(0.001) < hits(5000) == hits("null")


def test_the_window_averages_the_entropy_in_recognize_too(toy, avfuse):
    avfuse("train toy.yaml --split 1 --set decode.window=0.3")
    model = Recogniser.load("out/toy/models/1")
    scores = model.scores("anna1.mkv")
    audio, video = moving_average(scores.entropy, 30).T
    weights = model.recognize("anna1.mkv", "plane").weights["audio"]
    np.testing.assert_allclose(weights, (video - audio) / (2 * np.log2(12)) + 0.5, atol=1e-6)


def test_a_hybrid_stream_is_scored_by_its_perceptron(toy, avfuse):
    avfuse("train toy.yaml --split 1 --set 'hybrid.video={epochs: 60, hidden: 32, splice: 1, scale: 3}'")
    model, arrays = Recogniser.load("out/toy/models/1"), np.load("out/toy/models/1/hybrid-video.npz")
    inputs = (model.features("anna1.mkv")["video"] - arrays["mean"]) / arrays["deviation"]
    hidden = np.tanh(arrays["weights0"][0] @ inputs.T + arrays["biases0"][0])
    outputs = (arrays["weights1"][0] @ hidden + arrays["biases1"][0]).T
    found = model.scores("anna1.mkv")["video"]
    expected = 3 * (outputs - arrays["log_priors"])
    np.testing.assert_allclose(found - found[:, :1], expected - expected[:, :1], atol=0.01)
    assert model.recognize("anna1.mkv", "video").text == read_rows("list.csv")[1]["text"]


def test_nothing_is_calibrated_that_no_method_needs(toy, avfuse):
    avfuse("train toy.yaml --out plain --set methods=plane --set decode.penalty=-10")
    made = [path.name.split("-")[0] for path in Path("plain/.avfuse/cache").iterdir()]
    assert made.count("train_models") == 3 and "calibrate" not in made
    assert json.loads(avfuse("recognize plain/models/1 anna1.mkv --json").stdout)["method"] == "fixed"


def test_the_crop_and_agreements_constants_come_from_the_model(toy, avfuse):
    avfuse("train toy.yaml --split 1 --set video.crop.columns=32 --set fusion.agreement.stretch=1.5")
    model = Recogniser.load("out/toy/models/1")
    assert model.read("anna1.mkv").mouths.images.shape[1:] == (48, 32)
    assert model.manifest.fusion["agreement"]["stretch"] == 1.5 and model.recognize("anna1.mkv").words
