"""One fold's perceptrons under one condition: segments by the perceptrons, and words by the memory."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ...base.arrays import Array
from ...base.files import write_json, write_whole
from ...htk.formats.labels import Label, format_mlf
from ...recogniser.training.transcripts import Transcript
from ..data.hypotheses import pattern
from ..data.tokens import Segments, WordWindows
from ..engine.tasks import Bundle, Result, Step
from .perceptrons import load


@dataclass(frozen=True)
class TryPerceptrons(Step):
    """Test a fold's perceptrons under one condition.

    perceptrons: by name, each one's result and then those of its parts.
    """

    perceptrons: dict[str, list[Result]]
    repeats: int
    training: Bundle[Transcript]
    testing: Bundle[Transcript]
    frames: list[Result]
    segments: Segments

    def run(self, into: Path) -> None:
        """Write each network's recognition rates, and an MLF of its first repeat's words."""
        from ...neural.perceptron import Perceptron

        train, test = (
            WordWindows(side, self.frames, self.segments) for side in (self.training, self.testing)
        )
        rates = {}
        for name, folders in self.perceptrons.items():
            on_train, on_test = (
                _outputs(folders, side, self.repeats).argmax(axis=1) for side in (train, test)
            )
            words = np.array(
                [_words(train, test, *guesses) for guesses in zip(on_train, on_test, strict=True)]
            )
            right = on_test[:, test.sample_rows] == test.labels
            by_class = [right[:, test.labels == label].mean(axis=1) for label in np.unique(test.labels)]
            rates[name] = {
                "weights": sum(Perceptron.from_arrays(load(folder)).connections for folder in folders),
                "train": (on_train[:, train.sample_rows] == train.labels).mean(axis=1).tolist(),
                "test": right.mean(axis=1).tolist(),
                "class_rate": np.mean(by_class, axis=0).tolist(),
                "word": (words == test.words).mean(axis=1).tolist(),
            }
            heard = defaultdict(list)
            for (utterance, _), word in zip(test.spoken, words[0], strict=True):
                heard[pattern(utterance, "rec")].append(Label(test.vocabulary[word]))
            write_whole(into / f"{name}.mlf", format_mlf(heard.items()))
        write_json(into / "rates.json", rates)


def _outputs(folders: list[Result], tokens: WordWindows, repeats: int) -> Array:
    """(repeats, classes, windows) log posteriors."""
    from ...neural.combining import by_confusions, joined
    from ...neural.perceptron import Perceptron

    arrays = load(folders[0])
    parts = [_outputs([folder], tokens, repeats) for folder in folders[1:]]
    if "confusions" in arrays:
        return by_confusions(parts, arrays["confusions"], arrays["priors"])
    if parts:
        return Perceptron.from_arrays(arrays).log_posteriors(joined(parts))
    inputs = (tokens.windows(arrays["inputs"].tolist()) - arrays["mean"]) / arrays["deviation"]
    return Perceptron.from_arrays(arrays).log_posteriors(inputs.T)[:repeats]


def _words(train: WordWindows, test: WordWindows, on_train: Array, on_test: Array) -> list[int]:
    from ...neural.memory import TripleMemory

    memory = TripleMemory(
        np.split(on_train, train.ends[:-1]), train.words, len(train.vocabulary), train.classes
    )
    return [memory.recall(sequence) for sequence in np.split(on_test, test.ends[:-1])]
