"""The Free Spoken Digit Dataset: DIGIT_SPEAKER_TAKE.wav, sound only."""

import re
from pathlib import Path

from ...base.words import Word
from ..reader import corpus_reader
from ..utterances import Corpus, Utterance, files_under

DIGITS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
_NAME = re.compile(r"([0-9])_(.+)_([0-9]+)")


@corpus_reader("fsdd")
def read_fsdd(folder: Path, corpus: Corpus) -> None:
    """Read each WAV file as one spoken digit, whose word, speaker and repetition are in the file's name."""
    for path in files_under(folder, [".wav"]):
        if corpus.leaves_out(path.stem, path):
            continue
        if match := _NAME.fullmatch(path.stem):
            words = (Word(DIGITS[int(match[1])]),)
            corpus.utterances.append(
                Utterance(path.stem, match[2], words, {"audio": path}, str(path), match[3])
            )
        else:
            corpus.faults.append(
                f"{path}: the name is not DIGIT_SPEAKER_TAKE.wav.\nRename it, or list it in corpus.exclude."
            )
