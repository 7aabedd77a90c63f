"""The words of a Praat TextGrid."""

import codecs
import re
from pathlib import Path
from typing import Any

from ..base.errors import AvfuseError, did_you_mean
from ..base.words import SILENCE, Word, words_in

LARGEST_TEXTGRID = 50_000_000
# As in "words", and in the "anna - words" of the Montreal Forced Aligner.
_WORD_TIER = re.compile(r"(.* - )?(words?|ort|ort-mau)", re.IGNORECASE)
# What aligners write in pauses, beside the labels of silence.
_PAUSES = ("<eps>", "<sil>", "<p:>")


def read_textgrid(path: Path, tier: str | None) -> list[Word]:
    """The intervals of a tier, in seconds. One without a word is silence."""
    chosen = _word_tier(_interval_tiers(path), tier, path)
    labels = [
        Word(text if words_in(text) and text.strip().lower() not in _PAUSES else SILENCE, start, end)
        for start, end, text in chosen["entries"]
    ]
    # Praat's tiers have no gaps, so one that stops early has lost its end.
    if not labels or (labels[-1].end or 0) < chosen["xmax"] - 0.01:
        raise AvfuseError(
            f'{path}: the intervals of "{chosen["name"]}" stop before its end, at {chosen["xmax"]:g} s.\n'
            "The file may be cut short. Copy it again, or save it from Praat."
        )
    return labels


def _interval_tiers(path: Path) -> list[dict[str, Any]]:
    from praatio.utilities.errors import PraatioException
    from praatio.utilities.textgrid_io import parseTextgridStr

    if path.stat().st_size > LARGEST_TEXTGRID:
        raise AvfuseError(
            f"{path}: it is over {LARGEST_TEXTGRID // 10**6} MB.\nGive a TextGrid of one recording."
        )
    # Praat saves UTF-16 as soon as a text has a sign beyond ASCII.
    is_wide = path.read_bytes().startswith((codecs.BOM_UTF16_BE, codecs.BOM_UTF16_LE))
    try:
        text = path.read_text(encoding="utf-16" if is_wide else "utf-8-sig")
        tiers = parseTextgridStr(text.rstrip() + "\n", includeEmptyIntervals=True)["tiers"]
        return [
            tier | {"entries": [(float(start), float(end), label) for start, end, label in tier["entries"]]}
            for tier in tiers
            if tier["class"] == "IntervalTier"
        ]
    except UnicodeError:
        raise AvfuseError(
            f"{path}: this is neither UTF-8 nor UTF-16 text.\nSave it again from Praat."
        ) from None
    except (PraatioException, ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise AvfuseError(
            f"{path}: it cannot be read as a TextGrid.\nIn Praat, save it with `Save as text file`."
        ) from None


def _word_tier(tiers: list[dict[str, Any]], wanted: str | None, path: Path) -> dict[str, Any]:
    names = [tier["name"] for tier in tiers]
    if wanted:
        fitting = [tier for tier in tiers if tier["name"].casefold() == wanted.casefold()]
    else:
        fitting = [tier for tier in tiers if _WORD_TIER.fullmatch(tier["name"].strip())] or tiers
    if len(fitting) == 1:
        return fitting[0]
    if not tiers:
        raise AvfuseError(f"{path}: it has no interval tier.\nLabel the words as intervals, not points.")
    cause = f'it has no tier "{wanted}"' if not fitting else "it is not clear which tier has the words"
    raise AvfuseError(
        f"{path}: {cause}.\n{did_you_mean(wanted or '', names)}Set corpus.tier to one of: {', '.join(names)}."
    )
