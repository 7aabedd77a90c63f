"""Putting together all that a recogniser needs."""

import shutil
from dataclasses import dataclass
from pathlib import Path

from ...base.files import read_json, write_json, write_whole
from ...htk.formats.dictionary import read_dictionary
from ...htk.formats.slf import format_slf
from ...recogniser.folder import (
    AUTO_FILE,
    DICTIONARY_FILE,
    MODELS_FILE,
    NETWORK_FILE,
    Manifest,
    write_model_list,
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
        """Copy the models and arrays, and write the word network and the manifest."""
        arrays = sorted(
            file for result in (self.models, *self.learned) for file in result.folder.glob("*.npz")
        )
        for file in (self.models.folder / MODELS_FILE, self.models.folder / DICTIONARY_FILE, *arrays):
            shutil.copyfile(file, into / file.name)
        lexicon = read_dictionary(into / DICTIONARY_FILE)
        write_model_list(into, lexicon)
        given = self.weights
        weights = (
            given if isinstance(given, WordWeights) else WordWeights(*read_json(given.folder / WEIGHTS_FILE))
        )
        write_whole(into / NETWORK_FILE, format_slf(self.language.graph(lexicon, self.choices, weights)))
        chosen = {"decode.penalty": weights.penalty, "decode.language_scale": weights.scale}
        became = {key: chosen[key] if value is None else value for key, value in self.settled.items()}
        for result in (self.models, *self.learned):
            became |= read_json(file) if (file := result.folder / AUTO_FILE).is_file() else {}
        write_json(into / AUTO_FILE, dict(sorted(became.items())))
        self.manifest.model_copy(update={"learned": tuple(sorted(file.name for file in arrays))}).save(into)
