"""Putting together all that a recogniser needs."""

import shutil
from pathlib import Path

from ...base.files import read_json, write_whole
from ...hmm.model import distinct
from ...htk.formats.dictionary import read_dictionary
from ...htk.formats.slf import format_slf
from ...htk.formats.strings import quote
from ..front_end import LIPS_FILE
from ..model_folder import DICTIONARY_FILE, HYBRID_FILE, LIST_FILE, MODELS_FILE, NETWORK_FILE, Manifest
from ..word_graphs import Language


def package_model(
    into: Path,
    models: Path,
    lips: Path | None,
    calibration: Path | None,
    language: Language,
    manifest: Manifest,
) -> None:
    networks = (models / HYBRID_FILE.format(stream) for stream in manifest.hybrid)
    for file in (
        models / MODELS_FILE,
        models / DICTIONARY_FILE,
        *networks,
        *([lips / LIPS_FILE] if lips else []),
    ):
        shutil.copyfile(file, into / file.name)
    lexicon = read_dictionary(into / DICTIONARY_FILE)
    names = distinct(name for ways in lexicon.values() for way in ways for name in way.models)
    write_whole(into / LIST_FILE, "".join(f"{quote(name)}\n" for name in sorted(names)))
    write_whole(into / NETWORK_FILE, format_slf(language.graph(lexicon)))
    if calibration:
        manifest = manifest.model_copy(update={"calibration": read_json(calibration / "calibration.json")})
    manifest.save(into)
