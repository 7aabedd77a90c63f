"""Giving an utterance its words from label files: HTK's, Audacity's, Praat's TextGrids, or an MLF."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache, lru_cache
from pathlib import Path

from ..base.errors import AvfuseError, place
from ..base.files import read_text
from ..base.words import Word, words_in
from ..htk.formats.labels import Label, Mlf, Transcription, is_mlf, read_labels, read_mlf
from .label_times import header_of, units_per_second
from .textgrids import read_textgrid
from .timed_labels import LONGEST_UNCUT, check_order, cut_in_pauses, shifted
from .utterances import Utterance, spoken

_AUDACITY_LINE = re.compile(r"(\d+[.,]\d+)\t(\d+[.,]\d+)\t(.+)")


class Labeller:
    """Gives utterances their words from label files.

    rate: the units in a second of the labels' times, or None to tell it from the times.
    tier: the name of the words' tier in TextGrids, or None to tell it from the tiers' names.
    """

    def __init__(self, rate: float | None, tier: str | None = None) -> None:
        self.rate, self.tier = rate, tier
        # The rows of a long recording share its TextGrid.
        self._textgrid = lru_cache(1)(self._read_textgrid)
        self.read_mlf = cache(read_mlf)
        self._parts: dict[tuple[object, ...], Utterance] = {}

    def label(self, whole: Utterance, path: Path) -> list[Utterance]:
        """Give an utterance the words of a label file. Returns the utterance, or its pieces if it is long."""
        if path.suffix.lower() == ".textgrid":
            intervals = self._textgrid(path, next(iter(whole.sources.values()), path))
            words = [part for label in intervals for part in _in_seconds(label, 1)]
            check_order(words, str(path))
            return _timed(whole, words)
        if is_mlf(path):
            labels, path, line = _entry(self.read_mlf(path), whole)
            origin = place(path, line)
        else:
            labels, origin = _read_audacity(path) or read_labels(path), str(path)
        if not labels:
            raise AvfuseError(f"{origin}: it has no labels.\nAdd the words, or sil where nothing is said.")
        words = [Word(_text(label, origin), label.start, label.end) for label in labels]
        if any(word.start is None or word.end is None for word in words):
            self._check_not_shared(whole, origin)
            return [replace(whole, words=spoken(Word(w) for word in words for w in _split(word.text)))]

        rate = self.rate or units_per_second(words, path, list(whole.sources.values()), origin)
        words = [part for word in words for part in _in_seconds(word, rate)]
        check_order(words, origin)
        return _timed(whole, words)

    def _read_textgrid(self, path: Path, recording: Path) -> list[Word]:
        return read_textgrid(path, self.tier, lambda: header_of(recording).duration)

    def _check_not_shared(self, part: Utterance, origin: str) -> None:
        first = self._parts.setdefault((origin, *part.sources.values()), part)
        if (first.start, first.end) != (part.start, part.end):
            raise AvfuseError(
                f"{origin}: {first.id} and {part.id} are different parts of one recording, and these labels "
                "have no times to divide them by.\nGive each part labels of its own."
            )


def _entry(mlf: Mlf, utterance: Utterance) -> Transcription:
    """Find the MLF's entry that is named by the utterance's id, or else by one of its files."""
    by_file = (str(path.with_suffix(".lab")) for path in utterance.sources.values())
    for name in (f"./{utterance.id}.lab", f"{utterance.id}.lab", *by_file):
        if found := mlf.locate(name):
            if rival := mlf.contradiction(found.line):
                raise AvfuseError(
                    f"{place(mlf.path, rival)}: line {found.line} has the same pattern with other labels, "
                    f'and both fit {utterance.id}.\nName each entry by its id, as "*/{utterance.id}.lab".'
                )
            return found
    raise AvfuseError(
        f'{mlf.path}: it has no entry "*/{utterance.id}.lab".\nAdd it, or list the id in corpus.exclude.'
    )


def _read_audacity(path: Path) -> list[Label] | None:
    """Read Audacity's labels, which are seconds and free text between tabs, or give None for another
    format.

    A line that starts with a backslash gives a label's frequencies, and is passed over.
    """
    lines = (line.strip() for line in read_text(path).splitlines())
    matches = [_AUDACITY_LINE.fullmatch(line) for line in lines if line and not line.startswith("\\")]
    labels = [Label(m[3], float(m[1].replace(",", ".")), float(m[2].replace(",", "."))) for m in matches if m]
    return labels if len(labels) == len(matches) else None


def _text(label: Label, origin: str) -> str:
    """Give all the words on a label's line.

    HTK takes further names on a line as higher levels. Typed by hand, they are further words.
    """
    if not label.auxiliary or label.score is not None:
        return label.name
    text = " ".join([label.name, *(name for name, _ in label.auxiliary)])
    if label.start is not None:
        raise AvfuseError(
            f'{origin}: "{text}" is either a phrase, or a phone with its word.\n'
            "Put quotes round a phrase, or keep only the words."
        )
    return text


def _split(text: str) -> list[str]:
    return words_in(text) or [text]


def _in_seconds(label: Word, rate: float) -> Iterator[Word]:
    """Split a label into words with times in seconds. The words of a phrase share its time evenly."""
    texts, start, end = _split(label.text), (label.start or 0) / rate, (label.end or 0) / rate
    edges = [start + (end - start) * index / len(texts) for index in range(len(texts))] + [end]
    return map(Word, texts, edges, edges[1:])


def _timed(whole: Utterance, labels: Sequence[Word]) -> list[Utterance]:
    """Give an utterance the timed labels that lie in it, and cut it in its pauses if it is long.

    Times count from the start of the recording, unless they only fit the utterance's own part.
    """
    whole = replace(whole, words=spoken(labels))
    if not whole.words:
        return [whole]
    first, last = labels[0].start or 0.0, labels[-1].end or 0.0
    if not whole.start and whole.end is None:
        return cut_in_pauses(whole) if last > LONGEST_UNCUT else [replace(whole, labelled_until=last)]
    end = whole.end or last
    if first < whole.start and last <= end - whole.start + 0.1:
        return [whole]
    # The file labels the whole recording, so this row takes the words that lie in its part.
    inside = [word for word in whole.words if whole.start <= ((word.start or 0) + (word.end or 0)) / 2 < end]
    return [replace(whole, words=shifted(inside, -whole.start))]
