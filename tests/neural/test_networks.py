import numpy as np
import pytest

from avfuse.neural.architectures import ARCHITECTURES, MODULAR, WIDTHS, Combined
from avfuse.neural.combining import by_confusions, confusions, joined, output_layer
from avfuse.neural.descent import Descent, Trainer
from avfuse.neural.hybrid import Hybrid, train_hybrid
from avfuse.neural.memory import TripleMemory
from avfuse.neural.perceptron import Perceptron, log_softmax

PAPER = {
    "A": 7600, "V": 3400, "AV-O": 12_800, "AV-H": 11_000, "AV-I": 19_800, "AV-I-thin": 11_000,
    "A-full": 5700, "A-random": 1380, "A-frame": 1380, "A-frequency": 1280,
}  # fmt: skip


@pytest.fixture
def random():
    return np.random.default_rng(0)


def witness(labels, classes, strength, random):
    return log_softmax(
        strength * np.eye(classes)[labels].T + random.normal(size=(classes, len(labels)))
    ).astype(np.float32)


@pytest.mark.parametrize("name", PAPER)
def test_weight_counts_are_the_papers(name, random):
    shape = ARCHITECTURES[name]
    parts = shape.parts if isinstance(shape, Combined) else [name]
    networks = [ARCHITECTURES[part].new(30, 2, random) for part in parts]
    if isinstance(shape, Combined):
        labels = np.arange(30)
        networks.append(output_layer([witness(labels, 30, 3, random) for _ in parts], labels, random))
    assert sum(network.connections for network in networks) == PAPER[name]
    assert (
        sum(np.count_nonzero(weights[-1]) for network in networks for weights in network.weights)
        == PAPER[name]
    )


def test_modules_see_one_frame_one_band_or_one_channel():
    by_frame, by_band = (
        ARCHITECTURES[name].mask().reshape(-1, 10, 16) for name in ("A-frame", "A-frequency")
    )
    assert (by_frame.any(axis=2).sum(axis=1) == 1).all() and (by_band.any(axis=1).sum(axis=1) == 1).all()
    for table in (ARCHITECTURES, MODULAR):
        sound, lips = np.hsplit(table["AV-H"].mask(), [WIDTHS["sound"]])
        assert (sound.any(axis=1) != lips.any(axis=1)).all()


@pytest.mark.parametrize("sizes", [[], [3], [4, 3]])
def test_gradients_match_finite_differences(sizes, random):
    network = Perceptron.new(random.random((2, 3, 5)) < 0.7, sizes, random)
    network.weights = [weights.astype(float) for weights in network.weights]
    network.biases = [random.normal(size=biases.shape) for biases in network.biases]
    inputs, labels, factors = random.normal(size=(5, 7)), random.integers(3, size=7), random.random((2, 1, 7))

    def loss():
        return -(network.log_posteriors(inputs)[:, labels, range(7)] * factors[:, 0]).sum()

    gradients = network.gradients(inputs, labels, factors)
    for parameter, gradient in zip([*network.weights, *network.biases], gradients, strict=True):
        for at in np.ndindex(parameter.shape):
            parameter[at] += 1e-6
            above = loss()
            parameter[at] -= 1e-6
            assert gradient[at] == pytest.approx((above - loss()) / 1e-6, abs=1e-4)


def test_training_learns_exclusive_or_keeps_masks_and_ignores_what_is_not_counted(random):
    inputs = np.float32(random.choice([-1, 1], (200, 3)))
    labels = (inputs[:, 0] != inputs[:, 1]).astype(int)
    spoiled = np.append(labels, 1 - np.tile(labels, 2))
    counted = np.float32([np.arange(600) < 200, np.arange(600) >= 200])
    network = Perceptron.new(np.tile([True, True, False], (2, 8, 1)), [2], random)
    Trainer(network, Descent(0.1, 0.9, 1e-4, 32), random).fit(np.tile(inputs, (3, 1)), spoiled, 30, counted)
    np.testing.assert_array_equal(network.log_posteriors(inputs.T).argmax(axis=1), [labels, 1 - labels])
    assert not network.weights[0][:, :, 2].any()


def test_the_output_layer_trusts_the_better_network_more(random):
    labels = random.integers(6, size=(2, 2000))
    held_out, test = ([witness(row, 6, strength, random) for strength in (2, 0.8)] for row in labels)
    fused = output_layer(held_out, labels[0], random).log_posteriors(joined(test))[0]
    ours, product, better = (
        (scores.argmax(axis=0) == labels[1]).mean() for scores in (fused, sum(test), test[0])
    )
    assert ours > max(product, better) + 0.01


def test_fusion_by_confusions_is_bayes_rule():
    # The first network tells 0 from the rest, and the second 2 from the rest.
    labels, sure = np.arange(3).repeat(1000), np.log(np.eye(3) + 1e-12)
    matrices = confusions([sure[:, np.minimum(labels, 1)], sure[:, labels // 2 * 2]], labels)
    fused = by_confusions([sure[:, [0, 1, 1]], sure[:, [0, 0, 2]]], matrices, np.full(3, 1 / 3))
    np.testing.assert_allclose(np.exp(fused), np.eye(3), atol=1e-3)


def test_the_memory_recalls_by_shared_triples_and_does_not_merge_repeats():
    stored = [[0, 1, 2, 3], [3, 2, 1, 0], [0, 0, 0, 1, 2, 3], [4]]
    memory = TripleMemory(list(map(np.array, stored)), np.arange(4), 5, 5)
    assert [memory.recall(np.array(sequence)) for sequence in stored] == [0, 1, 2, 3]
    assert memory.recall(np.array([3, 2, 1, 4])) == 1
    assert memory.recall(np.array([2, 2, 2])) != 4


def test_a_hybrids_scores_are_likelihood_ratios_whatever_the_priors(random):
    labels = (random.random(40_000) < 0.1).astype(int)
    frames = np.float32(random.normal(2 * labels - 1))[:, None]
    trained = train_hybrid(lambda: [(frames, labels)], 2, np.array([0]), 8, 10, random)
    ratios = np.diff(Hybrid.from_arrays(trained.to_arrays()).scores(np.float32([[-1], [0], [1]]))).ravel()
    assert ratios[0] < -0.8 and abs(ratios[1]) < 0.25 and ratios[2] > 0.8
