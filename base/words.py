"""Words: one spelling for each, however it was typed."""

import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

SILENCE = "sil"
# With what HTK's tutorial and HBuild call the silence at the two ends.
SILENCE_LABELS = {SILENCE, "sp", "sent-start", "sent-end", "!enter", "!exit", "<s>", "</s>"}

# Unicode counts these as punctuation, but they are read aloud, or mark an event such as [cough].
_NOT_PUNCTUATION = "#%&@*_[]"
_SAME_SIGN = str.maketrans(dict.fromkeys("’‘ʼ`´′", "'") | dict.fromkeys("‐‑−", "-") | {"ـ": None})
# Marks that part words even with no space after them, unless they stand in a number.
_BETWEEN_WORDS = re.compile(r"[\s\u200b;!?…—–。、，！？；।॥،؛؟]+|\.\.+|--+|,(?!\d)|(?<!\d),")


class Word(NamedTuple):
    """A word of a transcript with its times, if they are known, in seconds from the utterance's start."""

    text: str
    start: float | None = None
    end: float | None = None


@lru_cache(1 << 16)
def normal_word(text: str) -> str:
    """Give a word its one spelling: lower case, in one Unicode form, without punctuation around it."""
    word = _plain(text)
    return word if word in SILENCE_LABELS else _stripped(word) or word


def words_in(text: str) -> list[str]:
    """Split running text into words in their normal spelling. Punctuation that stands alone is dropped."""
    return [normal_word(piece) for piece in _BETWEEN_WORDS.split(text) if _stripped(_plain(piece))]


def _plain(text: str) -> str:
    shown = (_usual_form(sign) for sign in text.strip() if unicodedata.category(sign) != "Cf")
    # Lower case puts a second dot on the Turkish İ.
    lower = "".join(shown).translate(_SAME_SIGN).lower().replace("i\u0307", "i")
    return unicodedata.normalize("NFC", lower)


def _usual_form(sign: str) -> str:
    """Turn a ligature, an Arabic letter shape or a full-width letter into its ordinary letters."""
    return unicodedata.normalize("NFKC", sign) if "\ufb00" <= sign <= "\uffef" else sign


def _stripped(word: str) -> str:
    marks = "".join(s for s in word if unicodedata.category(s)[0] == "P" and s not in _NOT_PUNCTUATION)
    is_negative_number = word[:1] == "-" and word[1:2].isdigit()
    return word.rstrip(marks) if is_negative_number else word.strip(marks)
