"""Training one network of a neural study on one fold's training side, with all its repeats."""

from pathlib import Path
from typing import Any

import numpy as np

from ...base.arrays import Array, read_arrays
from ...base.seeds import generator
from ...neural.architectures import MODULAR, NETWORKS, Layered
from ...neural.combining import confusions, output_layer
from ...neural.descent import Descent, Trainer
from ...neural.perceptron import Perceptron
from ..schema import Learning
from ..tokens import Tokens

NETWORK_FILE = "network.npz"
INNER_FOLDS = 5


def fit_network(
    into: Path,
    name: str,
    modular: bool,
    is_part: bool,
    start: Path | None,
    learning: Learning,
    seed: int,
    **side: Any,
) -> None:
    """start: a trained network to go on from.

    A part of a combination has further repeats, each of which leaves out a fifth of the tokens.
    """
    tokens, shape = Tokens(**side), (MODULAR if modular else NETWORKS)[name]
    assert isinstance(shape, Layered)
    inputs = tokens.windows(shape.inputs, only_samples=True)
    mean, deviation = inputs.mean(axis=0), inputs.std(axis=0) + 1e-6
    inputs = (inputs - mean) / deviation

    # By word, so that every inner fold has some of each.
    inner = (np.argsort(np.argsort(tokens.words, kind="stable")) % INNER_FOLDS).repeat(2)
    leaves_out = np.array([-1] * learning.repeats + [*range(INNER_FOLDS * is_part)])
    random = generator(seed, name, tokens.spoken[0][0], len(inputs))
    network = (
        Perceptron.from_arrays(load(start)) if start else shape.new(tokens.classes, len(leaves_out), random)
    )
    descent = Descent(learning.rate, learning.momentum, learning.decay, learning.batch)
    counted = (leaves_out[:, None] != inner).astype(np.float32) if is_part else None
    Trainer(network, descent, random).fit(inputs, tokens.labels, learning.epochs, counted)

    arrays = network.to_arrays() | {"inputs": np.array(shape.inputs), "mean": mean, "deviation": deviation}
    if is_part:
        arrays["held_out"] = network.log_posteriors(inputs.T)[
            learning.repeats + inner, :, range(len(inner))
        ].T
    np.savez(into / NETWORK_FILE, allow_pickle=False, labels=tokens.labels, **arrays)


def combine_networks(into: Path, by: str, parts: list[Path], seed: int) -> None:
    held_out, labels = [load(part)["held_out"] for part in parts], load(parts[0])["labels"]
    if by == "layer":
        arrays = output_layer(held_out, labels, generator(seed, "output layer")).to_arrays()
    else:
        priors = np.bincount(labels, minlength=len(held_out[0])) + 1e-3
        arrays = {"confusions": confusions(held_out, labels), "priors": priors / priors.sum()}
    np.savez(into / NETWORK_FILE, allow_pickle=False, **arrays)


def load(folder: Path) -> dict[str, Array]:
    return read_arrays(folder / NETWORK_FILE)
