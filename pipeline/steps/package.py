"""Putting together all that a recogniser needs."""

import shutil
from pathlib import Path

from ...base.files import read_json, write_whole
from ...hmm.model import distinct
from ...htk.formats.dictionary import read_dictionary
from ...htk.formats.slf import format_slf
from ...htk.formats.strings import quote
from ..inputs import Bundle
from ..model_folder import DICTIONARY_FILE, HYBRID_FILE, LIST_FILE, MODELS_FILE, NETWORK_FILE, Manifest
from ..word_graphs import Language, Text


def package_model(
    into: Path,
    models: Path,
    learned: list[Path],
    calibration: Path | None,
    language: Language,
    choices: Bundle[Text],
    penalty: float | Path,
    manifest: Manifest,
) -> None:
    """penalty: a number, or the folder of the step that chose it."""
    networks = (models / HYBRID_FILE.format(stream) for stream in manifest.hybrid)
    front_ends = (file for folder in learned for file in folder.iterdir())
    for file in (models / MODELS_FILE, models / DICTIONARY_FILE, *networks, *front_ends):
        shutil.copyfile(file, into / file.name)
    lexicon = read_dictionary(into / DICTIONARY_FILE)
    names = distinct(name for ways in lexicon.values() for way in ways for name in way.models)
    write_whole(into / LIST_FILE, "".join(f"{quote(name)}\n" for name in sorted(names)))
    chosen = read_json(penalty / "penalty.json") if isinstance(penalty, Path) else penalty
    write_whole(into / NETWORK_FILE, format_slf(language.graph(lexicon, choices, chosen)))
    if calibration:
        manifest = manifest.model_copy(update={"calibration": read_json(calibration / "calibration.json")})
    manifest.save(into)
