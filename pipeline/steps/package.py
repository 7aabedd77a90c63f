"""Putting together all that a recogniser needs."""

import shutil
from dataclasses import dataclass
from pathlib import Path

from ...base.arrays import write_arrays
from ...base.files import read_json, write_json, write_whole
from ...htk.formats.dictionary import read_dictionary
from ...htk.formats.slf import format_slf
from ...recogniser.folder import (
    AUTO_FILE,
    DICTIONARY_FILE,
    LIST_FILE,
    MODELS_FILE,
    NETWORK_FILE,
    TYING_FILE,
    Manifest,
)
from ...recogniser.language import Language, Text, WordWeights
from ..engine.tasks import Bundle, Result, Step

WEIGHTS_FILE = "weights.json"


@dataclass(frozen=True)
class PackageModel(Step):
    """Assemble a model folder from the results of training and calibration.

    learned: the results of the streams and fusion methods. weights: given, or the result that chose them.
    settled: by dotted key, what the plan has made of an `auto`. None stands for the value in `weights`.
    """

    models: Result
    learned: list[Result]
    language: Language
    choices: Bundle[Text]
    weights: WordWeights | Result
    manifest: Manifest
    settled: dict[str, float | str | None]

    def run(self, into: Path) -> None:
        """Copy the models and arrays, and write the word network or the language model, and the manifest."""
        arrays = sorted(
            file for result in (self.models, *self.learned) for file in result.folder.glob("*.npz")
        )
        for file in (
            *(self.models.folder / name for name in (MODELS_FILE, DICTIONARY_FILE, LIST_FILE)),
            *arrays,
        ):
            shutil.copyfile(file, into / file.name)
        lexicon = read_dictionary(into / DICTIONARY_FILE)
        given = self.weights
        weights = (
            given if isinstance(given, WordWeights) else WordWeights(*read_json(given.folder / WEIGHTS_FILE))
        )
        graph, of_language = self.language.sentences(
            lexicon, self.choices, weights, (into / TYING_FILE).is_file()
        )
        if graph:
            write_whole(into / NETWORK_FILE, format_slf(graph))
        for name, values in of_language.items():
            write_arrays(into / name, values)
        chosen = {"decode.penalty": weights.penalty, "decode.language_scale": weights.scale}
        became = {key: chosen[key] if value is None else value for key, value in self.settled.items()}
        for result in (self.models, *self.learned):
            became |= read_json(file) if (file := result.folder / AUTO_FILE).is_file() else {}
        write_json(into / AUTO_FILE, dict(sorted(became.items())))
        self.manifest.model_copy(
            update={"learned": tuple(sorted(file.name for file in into.glob("*.npz")))}
        ).save(into)
