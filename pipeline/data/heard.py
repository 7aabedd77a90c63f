"""Reading back the recognised words that a run has written."""

import re
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path

from ...base.files import read_text
from ...htk.formats.strings import STRING, unquote
from .hypotheses import pattern

# A word that is a number is quoted, so bare numbers are times.
_WORD = re.compile(rf"\n(?:\d+ \d+ )?({STRING})", re.ASCII)


def read_words(path: Path) -> dict[str, tuple[str, ...]]:
    """Read the words of an MLF that a run has written, by the entries' patterns. Times are skipped."""
    entries, plain = read_text(path).partition("\n")[2].split("\n.\n"), lru_cache(None)(unquote)
    return {unquote(entry.partition("\n")[0]): tuple(map(plain, _WORD.findall(entry))) for entry in entries}


def read_hypotheses(path: Path, utterances: Iterable[str]) -> list[tuple[str, ...]]:
    """Read these utterances' words from an MLF. One that it lacks has none, so that its words are deleted."""
    found = read_words(path)
    return [found.get(pattern(utterance, "rec"), ()) for utterance in utterances]
