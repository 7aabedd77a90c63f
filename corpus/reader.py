"""What a corpus reader is given, and what it returns."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..base.errors import AvfuseError
from ..base.parts import CORPUS_READERS, Choice, Definition, Instance
from .utterances import Corpus, Utterance, spoken


def corpus_reader(name: str) -> Callable[[Definition], Definition]:
    """Register a corpus reader, which recipes name as `corpus.format`.

    The reader is given the corpus's path, and returns its utterances. One that names the input `corpus`
    may add utterances, faults and notes to that instead.
    """
    return CORPUS_READERS.register(name)


def read_into(corpus: Corpus, reader: Choice, path: Path, **offered: Any) -> None:
    """Run a corpus reader on a path with the offered inputs, and add its utterances to the corpus."""
    with reader.part.blamed():
        for utterance in Instance(reader)(path, corpus=corpus, **offered) or ():
            if not isinstance(utterance, Utterance):
                raise AvfuseError(f"{reader.part} gave {utterance!r:.60}.\nGive Utterance.of(id, text, ...).")
            if not corpus.leaves_out(utterance.id, *utterance.sources.values()):
                _add(corpus, utterance)


def _add(corpus: Corpus, utterance: Utterance) -> None:
    missing = [path for path in utterance.sources.values() if not path.exists()]
    corpus.faults += [
        f"{utterance.id}: there is no file {path}.\nMake it, or exclude it." for path in missing
    ]
    if not missing:
        corpus.utterances.append(replace(utterance, words=spoken(utterance.words)))
