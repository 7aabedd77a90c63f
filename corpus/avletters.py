"""AVLetters: mouth images in MATLAB files and stored MFCCs, named by letter, repetition and speaker."""

import re
import zlib
from pathlib import Path

from ..base.arrays import Array
from ..base.errors import AvfuseError
from .utterances import Corpus, Utterance, Word, files_under

PICTURES_PER_SECOND = 25
ROWS, COLUMNS = 60, 80
_NAME = re.compile(r"([a-z])(\d+)_(.+?)(?:-lips)?", re.IGNORECASE)


def read_avletters(folder: Path, corpus: Corpus) -> None:
    sounds = files_under(folder, [".mfcc"])
    # Full copies keep noisy MFCCs of the same names beside the clean ones.
    clean = [path for path in sounds if path.parent.name.lower() == "clean"] or sounds
    found: dict[str, dict[str, Path]] = {}
    for stream, paths in (("audio", clean), ("video", files_under(folder, [".mat"]))):
        for path in paths:
            if match := _NAME.fullmatch(path.stem):
                name = f"{match[1].upper()}{match[2]}_{match[3].capitalize()}"
                found.setdefault(name, {})[stream] = path
    for name, sources in sorted(found.items()):
        path = next(iter(sources.values()))
        if corpus.leaves_out(name, *sources.values()):
            continue
        if len(sources) < 2:
            missing = f"{name}-lips.mat" if "audio" in sources else f"{name}.mfcc"
            corpus.faults.append(f"{path}: {missing} is missing.\nAdd it, or list {name} in corpus.exclude.")
            continue
        repetition, _, speaker = name[1:].partition("_")
        words = (Word(name[0].lower()),)
        corpus.utterances.append(Utterance(name, speaker, words, sources, str(path), repetition))


def read_lips(path: Path) -> list[tuple[float, Array]]:
    """(seconds, picture) pairs."""
    from scipy.io.matlab import MatReadError, loadmat  # Slow to import.

    try:
        pictures = loadmat(path, variable_names=["vid"])["vid"].reshape(ROWS, COLUMNS, -1, order="F")
    except (KeyError, ValueError, TypeError, OSError, IndexError, MatReadError, zlib.error):
        raise AvfuseError(
            f'{path}: it holds no variable "vid" of {ROWS * COLUMNS} rows.\nCopy it again.'
        ) from None
    stacked = pictures.transpose(2, 0, 1).astype("uint8", order="C")
    return [(index / PICTURES_PER_SECOND, picture) for index, picture in enumerate(stacked)]
