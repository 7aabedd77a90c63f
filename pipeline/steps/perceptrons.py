"""Training one perceptron of a neural study on one fold's training side, with all its repeats."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ...base.arrays import Array, read_arrays
from ...base.seeds import generator
from ...neural.architectures import ARCHITECTURES, MODULAR, Layered
from ...recipe.schema import Learning
from ...recogniser.training.transcripts import Transcript
from ..data.tokens import Segments, WordWindows
from ..engine.tasks import Bundle, Result, Step

PERCEPTRON_FILE = "network.npz"
INNER_FOLDS = 5


@dataclass(frozen=True)
class FitPerceptron(Step):
    """Train one perceptron on a fold's training side. start: a trained perceptron to go on from.

    is_part: it is part of a combination, and gets further repeats that each leave out a fifth of the
    tokens.
    """

    name: str
    modular: bool
    is_part: bool
    start: Result | None
    learning: Learning
    seed: int
    transcripts: Bundle[Transcript]
    frames: list[Result]
    segments: Segments

    def run(self, into: Path) -> None:
        """Write the perceptron, its inputs' normalisation, and any held-out outputs."""
        from ...neural.descent import Descent, Trainer
        from ...neural.perceptron import Perceptron

        tokens, shape = (
            WordWindows(self.transcripts, self.frames, self.segments),
            (MODULAR if self.modular else ARCHITECTURES)[self.name],
        )
        assert isinstance(shape, Layered)
        inputs = tokens.windows(shape.inputs, only_samples=True)
        mean, deviation = inputs.mean(axis=0), inputs.std(axis=0) + 1e-6
        inputs = (inputs - mean) / deviation

        # By word, so that every inner fold has some of each.
        inner = (np.argsort(np.argsort(tokens.words, kind="stable")) % INNER_FOLDS).repeat(2)
        leaves_out = np.array([-1] * self.learning.repeats + [*range(INNER_FOLDS * self.is_part)])
        random = generator(self.seed, self.name, tokens.spoken[0][0], len(inputs))
        perceptron = (
            Perceptron.from_arrays(load(self.start))
            if self.start
            else shape.new(tokens.classes, len(leaves_out), random)
        )
        descent = Descent(
            self.learning.rate, self.learning.momentum, self.learning.decay, self.learning.batch
        )
        counted = (leaves_out[:, None] != inner).astype(np.float32) if self.is_part else None
        Trainer(perceptron, descent, random).fit(inputs, tokens.labels, self.learning.epochs, counted)

        arrays = perceptron.to_arrays() | {
            "inputs": np.array(shape.inputs),
            "mean": mean,
            "deviation": deviation,
        }
        if self.is_part:
            arrays["held_out"] = perceptron.log_posteriors(inputs.T)[
                self.learning.repeats + inner, :, range(len(inner))
            ].T
        np.savez(into / PERCEPTRON_FILE, allow_pickle=False, labels=tokens.labels, **arrays)


@dataclass(frozen=True)
class CombinePerceptrons(Step):
    """Learn to fuse trained perceptrons, by an output layer or by their confusion matrices."""

    by: str
    parts: list[Result]
    seed: int

    def run(self, into: Path) -> None:
        """Write the output layer, or the confusion matrices and the priors."""
        from ...neural.combining import confusions, output_layer

        held_out, labels = [load(part)["held_out"] for part in self.parts], load(self.parts[0])["labels"]
        if self.by == "layer":
            arrays = output_layer(held_out, labels, generator(self.seed, "output layer")).to_arrays()
        else:
            priors = np.bincount(labels, minlength=len(held_out[0])) + 1e-3
            arrays = {"confusions": confusions(held_out, labels), "priors": priors / priors.sum()}
        np.savez(into / PERCEPTRON_FILE, allow_pickle=False, **arrays)


def load(result: Result) -> dict[str, Array]:
    """Read the arrays of a trained perceptron or combination."""
    return read_arrays(result.folder / PERCEPTRON_FILE)
