"""AVLetters: mouth images in MATLAB files and stored MFCCs, named by letter, repetition and speaker."""

import re
from pathlib import Path

from ...base.words import Word
from ..reader import corpus_reader
from ..utterances import Corpus, Utterance, files_under

_NAME = re.compile(r"([a-z])(\d+)_(.+?)(?:-lips)?", re.IGNORECASE)


@corpus_reader("avletters")
def read_avletters(folder: Path, corpus: Corpus) -> None:
    """Read AVLetters: each spoken letter is an utterance, with a .mfcc file and a .mat file of its lips."""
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
