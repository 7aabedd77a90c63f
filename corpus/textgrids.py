"""The words of a Praat TextGrid.

Praat's long and short text files are one format: numbers, strings in quotes and <flags>, in a fixed order.
All that stands between them is for the human reader.
"""

import codecs
import re
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from ..base.errors import AvfuseError, did_you_mean, place
from ..base.words import SILENCE, Word, words_in

LARGEST_TEXTGRID = 50_000_000
# In seconds: two lengths that differ by less are the same.
SAME_LENGTH = 0.05
# As in "words", and in the "anna - words" of the Montreal Forced Aligner.
_WORD_TIER = re.compile(r"(.* - )?(words?|ort|ort-mau)", re.IGNORECASE)
# What aligners write in pauses, beside the labels of silence.
_PAUSES = ("<eps>", "<sil>", "<p:>")
_TOKEN = re.compile(
    r'"(?P<string>[^"]*(?:""[^"]*)*)"|<(?P<flag>\w+)>|(?P<number>[-+]?(?:\d+[.,]?\d*|\.\d+)(?:[eE][-+]?\d\d?)?)'
    r"|![^\n]*|\[[^\[\]\n]*\]|[A-Za-z_]\w*"
)
_SAVE_AGAIN = "In Praat, save it with `Save as text file`."


class Tier(NamedTuple):
    """An interval tier. Its times are in seconds, on the TextGrid's clock."""

    name: str
    start: float
    end: float
    intervals: list[Word]


def read_textgrid(path: Path, tier: str | None, duration: Callable[[], float]) -> list[Word]:
    """Give the intervals of a tier, in seconds from the recording's start. One without a word is silence.

    duration: gives the recording's. Praat's clock may start anywhere, and a sound file's starts at 0. So a
    tier that lasts just as long as the recording is taken to start with it.
    """
    chosen = _word_tier(_interval_tiers(path), tier, path)
    is_shifted = abs(chosen.start) > SAME_LENGTH and abs(chosen.end - chosen.start - duration()) < SAME_LENGTH
    zero, labels = chosen.start if is_shifted else 0.0, []
    for text, first, last in chosen.intervals:
        start, end = (first or 0) - zero, (last or 0) - zero
        is_word = bool(words_in(text)) and text.strip().lower() not in _PAUSES
        if is_word and start < -SAME_LENGTH:
            raise AvfuseError(
                f'{path}: "{text[:40]}" starts at {start:g} s, before the recording.\n'
                "In Praat, shift the times so that the recording starts at 0."
            )
        labels.append(Word(text if is_word else SILENCE, max(start, 0.0), max(end, 0.0)))
    return labels


class _Values:
    """Gives a TextGrid's values in turn, each as the kind that is due."""

    def __init__(self, text: str, path: Path) -> None:
        self._text, self._path = text, path
        self._tokens = (token for token in _TOKEN.finditer(text) if token.lastgroup)

    def take(self, kind: str) -> str:
        if (token := next(self._tokens, None)) is None:
            raise AvfuseError(f"{self._path}: the file is cut short.\nCopy it again, or save it from Praat.")
        if token.lastgroup != kind:
            raise self._fault(token, f"a {kind} is due here")
        return token[kind].replace('""', '"')

    def number(self) -> float:
        return float(self.take("number").replace(",", "."))

    def require_end(self) -> None:
        for token in self._tokens:
            raise self._fault(token, "it has more intervals or tiers than it states")

    def _fault(self, token: re.Match[str], cause: str) -> AvfuseError:
        line = self._text.count("\n", 0, token.start()) + 1
        return AvfuseError(f"{place(self._path, line)}: {cause}.\nCorrect it. {_SAVE_AGAIN}")


def _interval_tiers(path: Path) -> list[Tier]:
    values, tiers = _Values(_text_of(path), path), []
    values.take("string"), values.take("string"), values.number(), values.number()
    for _ in range(int(values.number()) if values.take("flag") == "exists" else 0):
        kind, name = values.take("string"), values.take("string")
        start, end, count = values.number(), values.number(), int(values.number())
        times = 2 if kind == "IntervalTier" else 1
        entries = [([values.number() for _ in range(times)], values.take("string")) for _ in range(count)]
        if times == 2:
            tiers.append(Tier(name, start, end, [Word(text, *span) for span, text in entries]))
    values.require_end()
    return tiers


def _text_of(path: Path) -> str:
    if path.stat().st_size > LARGEST_TEXTGRID:
        raise AvfuseError(
            f"{path}: it is over {LARGEST_TEXTGRID // 10**6} MB.\nGive a TextGrid of one recording."
        )
    # Praat saves UTF-16 as soon as a text has a sign beyond ASCII.
    is_wide = path.read_bytes().startswith((codecs.BOM_UTF16_BE, codecs.BOM_UTF16_LE))
    try:
        text = path.read_text(encoding="utf-16" if is_wide else "utf-8-sig")
    except UnicodeError:
        raise AvfuseError(f"{path}: this is neither UTF-8 nor UTF-16 text.\n{_SAVE_AGAIN}") from None
    if not re.search(r'"ooTextFile[^"]*"[^"]*"TextGrid"', text[:2000]):
        raise AvfuseError(f"{path}: it cannot be read as a TextGrid.\n{_SAVE_AGAIN}")
    return text


def _word_tier(tiers: list[Tier], wanted: str | None, path: Path) -> Tier:
    names = [tier.name for tier in tiers]
    if wanted:
        fitting = [tier for tier in tiers if tier.name.casefold() == wanted.casefold()]
    else:
        fitting = [tier for tier in tiers if _WORD_TIER.fullmatch(tier.name.strip())] or tiers
    if len(fitting) == 1 and fitting[0].intervals:
        return fitting[0]
    if not tiers or len(fitting) == 1:
        raise AvfuseError(f"{path}: it has no interval tier.\nLabel the words as intervals, not points.")
    cause = f'it has no tier "{wanted}"' if not fitting else "it is not clear which tier has the words"
    raise AvfuseError(
        f"{path}: {cause}.\n{did_you_mean(wanted or '', names)}Set corpus.tier to one of: {', '.join(names)}."
    )
