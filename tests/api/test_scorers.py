"""Users' own scores for a stream: from a plug-in's network, and from files of posteriors."""

import json
from pathlib import Path

import numpy as np
import pytest
from toy_corpus import WORDS, means, read_rows, utter, word_times

from avfuse.api import Recogniser
from avfuse.base.plugins import forget_plugins

EXAMPLE = Path(__file__).parents[2] / "examples/stream_scorer.py"
CLASSES = ["sil", *WORDS]


def test_a_plug_ins_network_scores_a_stream_and_is_stored(toy, avfuse, scored):
    scored(f"--plugin {EXAMPLE} --set 'video.scorer={{name: softmax, steps: 300, scale: 4}}'")
    assert means()["video"] > 80 and means()["agreement"] > 95
    stored = json.loads(Path("out/toy/models/1/model.json").read_text())["front_end"]["video"]["scorer"]
    assert stored == {"name": "softmax", "scale": 4, "steps": 300}

    model, learned = (
        Recogniser.load("out/toy/models/1", [EXAMPLE]),
        np.load("out/toy/models/1/scorer-video.npz"),
    )
    inputs = (model.features("anna1.mkv")["video"] - learned["mean"]) / learned["deviation"]
    found, expected = model.scores("anna1.mkv")["video"], 4 * inputs @ learned["weights"]
    np.testing.assert_allclose(found - found[:, :1], expected - expected[:, :1], atol=0.01)
    assert model.state_names[:2] == ["one[1]", "one[2]"] and len(model.state_names) == found.shape[1]


def test_a_model_that_names_a_missing_scorer_is_refused(toy, avfuse):
    avfuse(f"train toy.yaml --split 1 --plugin {EXAMPLE} --set video.scorer=softmax --set methods=fixed")
    forget_plugins()
    assert (
        '"softmax" is not a stream scorer' in avfuse("recognize out/toy/models/1 anna1.mkv", status=2).stderr
    )


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("1 / 0", 'mine.py, line 5: the stream scorer "mine" raised ZeroDivisionError'),
        ("features", "for the video.\nGive log scores of the shape (frames, states)"),
        ("[[float('nan')] * len(states)] * len(features)", "gave NaN or infinity"),
        ("features.fill(0)", "read-only"),
    ],
)
def test_a_faulty_scorer_is_named(toy, avfuse, body, message):
    lines = [
        "from avfuse.api import stream_scorer",
        "",
        '@stream_scorer("mine")',
        "def mine(features, states):",
    ]
    Path("mine.py").write_text("\n".join([*lines, f"    return {body}"]))
    assert (
        message in avfuse("run toy.yaml --split 1 --plugin mine.py --set video.scorer=mine", status=1).stderr
    )


def write_posteriors(classes=CLASSES):
    """A network's output that favours the right word in each frame. Gives the option that takes it in."""
    for number, row in enumerate(read_rows("list.csv")):
        words = row["text"].split()
        times = (np.arange(len(utter(words, 0)[1])) + 0.5) / 25
        labels = np.zeros(len(times), int)
        for word, start, end in word_times(words):
            labels[(times >= start) & (times < end)] = CLASSES.index(word)
        logits = 6 * np.eye(4)[labels] + np.random.default_rng(number).normal(0, 0.5, (len(times), 4))
        np.save(f"{row['id']}.npy", logits - np.log(np.exp(logits).sum(axis=1, keepdims=True)))
    scorer = f"{{name: posteriors, classes: [{', '.join(classes)}]}}"
    return f"""--set 'streams.net={{files: "{{id}}.npy", frame_rate: 25, scorer: {scorer}}}'"""


def test_posteriors_from_files_are_a_streams_scores(toy, avfuse, scored):
    scored(write_posteriors())
    assert means()["net"] == 100 and means()["agreement"] > 95
    # Swapped columns must swap the words, which Gaussians of these features would only relearn.
    scored(write_posteriors(["sil", "two", "one", "three"]) + " --out swapped")
    heard = avfuse("recognize swapped/models/1 anna1.mkv --stream 'net={stem}.npy' --method net").stdout
    swap = {"one": "two", "two": "one", "three": "three"}
    assert heard.split()[1:] == [swap[word] for word in read_rows("list.csv")[1]["text"].split()]


@pytest.mark.parametrize(
    ("classes", "more", "message"),
    [
        (CLASSES[:3], "", "there are 3, and the posteriors have 4 columns"),
        (["sil", "one", "two", "tree"], "", 'no column scores the state "three[1]"'),
        (CLASSES, "--set adapt=speaker", "the net is posteriors, which cannot be adapted"),
        (CLASSES, "--set 'hybrid.net={}'", "that stream names a scorer already"),
        (CLASSES, "--set video.scorer=compensated", "cannot be compensated, as its front end"),
        (CLASSES, "--set 'audio.scorer={scale: 2}'", "weighted by the fusion method alone"),
    ],
)
def test_scorers_that_do_not_fit_are_refused(toy, avfuse, classes, more, message):
    line = f"run toy.yaml --split 1 {write_posteriors(classes)} {more}"
    assert message in avfuse(line, status=2 if more else 1).stderr
