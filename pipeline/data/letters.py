"""Spelling words by their letters, for languages that have no pronouncing dictionary."""

import re
import unicodedata

# Unicode counts these as punctuation, but they are read aloud.
_SPOKEN_PUNCTUATION = "#%&@*"
_EVENT = re.compile(r"\[\w+\]|<\w+>")


def letters_of(word: str) -> tuple[str, ...]:
    """Spell a word as the names of its letters' models. A letter with its combining marks is one.

    Apostrophes, hyphens and other punctuation make no model. An event such as [cough] is one model.
    """
    if _EVENT.fullmatch(word):
        return (word,)
    letters: list[str] = []
    # Decomposing also parts a Korean syllable into its letters.
    for sign in unicodedata.normalize("NFD", word):
        kind = unicodedata.category(sign)[0]
        if kind == "M" and letters:
            letters[-1] += sign
        elif kind in "LMN":
            letters.append(sign)
        elif kind == "S" or sign in _SPOKEN_PUNCTUATION:
            # Named by its code point, since HTK gives a meaning to such signs as + and *.
            letters.append(f"u{ord(sign):04x}")
    return tuple(unicodedata.normalize("NFC", letter) for letter in letters)
