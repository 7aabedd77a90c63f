"""Writing a model that is in memory to a new folder, in today's format."""

import shutil
from pathlib import Path

from ..base.arrays import write_arrays
from ..htk.formats.models import write_mmf
from .decoder import Decoder
from .folder import DICTIONARY_FILE, LIST_FILE, MODELS_FILE, NETWORK_FILE, stream_file


def save_model(decoder: Decoder, into: Path) -> None:
    for name in (LIST_FILE, DICTIONARY_FILE, NETWORK_FILE):
        shutil.copyfile(decoder.folder / name, into / name)
    write_mmf(into / MODELS_FILE, decoder.table.models)
    streams = {stream_file(name): each.learned for name, each in decoder.extractors.items() if each.learned}
    files = {Path(name).name: arrays for name, arrays in {**decoder.learned, **streams}.items()}
    for name, arrays in files.items():
        write_arrays(into / name, arrays)
    decoder.manifest.model_copy(update={"learned": tuple(sorted(files))}).save(into)
