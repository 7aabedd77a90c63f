"""HResults' printed tables, column for column, as scripts cut figures out of them."""

import math
import struct
import time
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from ...scoring.alignment import Counts, Pair
from ..formats.strings import as_bytes

MOST_FILES_NAMED = 5
CONFUSION_HEADER_ROWS = 5
NARROW, WIDE = 67, 78

_THIN, _THICK = f"    |{'-' * 61}|", f"    |{'=' * 61}|"
Share = Callable[[int, int], float]

_COLUMNS = "|  Corr    Sub    Del    Ins    Err"


@dataclass
class Tally:
    """The word counts of some sentences, their number, and how many are wholly correct."""

    counts: Counts = field(default_factory=Counts)
    sentences: int = 0
    correct: int = 0

    def add(self, counts: Counts) -> None:
        """Add one sentence's counts."""
        self.counts += counts
        self.sentences += 1
        self.correct += counts.hits == counts.words and not counts.insertions


def percent(part: int, whole: int) -> float:
    """Compute a percentage in float32, so that its last printed digit is the same as HTK's."""
    if not whole:
        return math.copysign(math.inf, part) if part else math.nan
    return _float32(100 * part / whole)


def _coarse_percent(part: int, whole: int) -> float:
    """For sentences and single files, HTK rounds the ratio too."""
    return _float32(_float32(part / whole) * 100) if whole else percent(part, whole)


def _float32(value: float) -> float:
    return struct.unpack("f", struct.pack("f", value))[0]


def _bar(title: str, fill: str = "-", width: int = NARROW) -> str:
    return (fill * ((width - len(title) - 3) // 2) + (f" {title} " if title else "")).ljust(width, fill)


class PlainTables:
    """The usual style of the results. names: the titles of the sentence line and the word line."""

    def __init__(self, names: tuple[str, str], width: int) -> None:
        self.names, self.width = names, width

    def bar(self, title: str = "", fill: str = "-") -> str:
        """Make a horizontal rule with a title in its middle."""
        return _bar(title, fill, self.width)

    def header(self, reference: str, files: Sequence[str]) -> list[str]:
        """Make the opening lines, with the date and the names of the files."""
        named = [f"  {'' if at else 'Rec':<4}: {name}" for at, name in enumerate(files[:MOST_FILES_NAMED])]
        return [
            self.bar("HTK Results Analysis", "="),
            f"  Date: {time.asctime()}",
            f"  Ref : {reference}",
            *named,
        ]

    def file_header(self, reference: str, files: Sequence[str]) -> list[str]:
        """Make the opening lines for results by file (-f)."""
        return [_bar("Sentence Scores"), *self.header(reference, files), self.bar("File Results")]

    def file(self, name: str, counts: Counts) -> list[str]:
        """Make the line of one file's results."""
        return [f"{name}:  {self._figures(counts, 3, _coarse_percent)}"]

    def speakers(self, tallies: Mapping[str, Tally]) -> list[str]:
        """Make the table of results by speaker (-k)."""
        lines = [
            self.bar("Speaker Results"),
            "spkr: %Corr( %Acc )  [ Hits, Dels, Subs, Ins, #Words] %S.Corr [ #Sent ]",
            self.bar(),
        ]
        for name, tally in tallies.items():
            sentences = f"{_coarse_percent(tally.correct, tally.sentences):6.2f} [N={tally.sentences:3}]"
            lines.append(f"{name}: {self._figures(tally.counts, 4, percent)} {sentences}")
        return lines

    def _figures(self, counts: Counts, digits: int, share: Share) -> str:
        accuracy = share(counts.hits - counts.insertions, counts.words)
        return (
            f"{share(counts.hits, counts.words):6.2f}({accuracy:6.2f})  [H={counts.hits:4}, "
            f"D={counts.deletions:3}, S={counts.substitutions:3}, I={counts.insertions:3}, "
            f"N={counts.words:{digits}}]"
        )

    def overall(self, tally: Tally, *, after_speakers: bool) -> list[str]:
        """Make the lines of the sentence and word totals."""
        counts = tally.counts
        return [
            self.bar("Overall Results"),
            f"{self.names[0]}: %Correct={_coarse_percent(tally.correct, tally.sentences):.2f} "
            f"[H={tally.correct}, S={tally.sentences - tally.correct}, N={tally.sentences}]",
            f"{self.names[1]}: %Corr={percent(counts.hits, counts.words):.2f}, "
            f"Acc={percent(counts.hits - counts.insertions, counts.words):.2f} [H={counts.hits}, "
            f"D={counts.deletions}, S={counts.substitutions}, I={counts.insertions}, N={counts.words}]",
        ]

    def footer(self) -> list[str]:
        """Make the closing rule."""
        return [self.bar(fill="=")]


class NistTables:
    """The boxed style of the results (-h), with the methods of `PlainTables`."""

    def header(self, reference: str, files: Sequence[str]) -> list[str]:
        """Make the top of the box, with the date and the names of the files."""
        rows = [f"HTK Results Analysis at {time.asctime()}", f"Ref: {_tail(reference, 54)}"]
        rows += [
            f"{'' if at else 'Rec':<3}: {_tail(name, 54)}" for at, name in enumerate(files[:MOST_FILES_NAMED])
        ]
        return [f"    ,{'-' * 61}.", *(f"    | {row:<59} |" for row in rows)]

    def file_header(self, reference: str, files: Sequence[str]) -> list[str]:
        """Make the top of the box for results by file (-f)."""
        return [*self.header(reference, files), _THIN, f"    |      FILE       {_COLUMNS}         |"]

    def file(self, name: str, counts: Counts) -> list[str]:
        """Make the row of one file's results."""
        return [_THIN, f"    | {_tail(name, 15):>15} |{self._figures(counts, _coarse_percent)}        |"]

    def speakers(self, tallies: Mapping[str, Tally]) -> list[str]:
        """Make the rows of results by speaker (-k)."""
        lines = [_THIN, f"    |    SPKR | # Snt {_COLUMNS}  S. Err |"]
        for name, tally in tallies.items():
            lines += [_THIN, self._row(_tail(name, 7), tally)]
        return lines

    def overall(self, tally: Tally, *, after_speakers: bool) -> list[str]:
        """Make the row of totals, and the bottom of the box."""
        titles = [] if after_speakers else [f"    |           # Snt {_COLUMNS}  S. Err |", _THIN]
        return [_THICK, *titles, self._row("Sum/Avg", tally), f"    `{'-' * 61}'"]

    def footer(self) -> list[str]:
        """Give no lines, as the box is already closed."""
        return []

    def _row(self, name: str, tally: Tally) -> str:
        wrong = _float32(100 - _coarse_percent(tally.correct, tally.sentences))
        return (
            f"    | {name:>7} | {tally.sentences:4}  |{self._figures(tally.counts, percent)} {wrong:6.2f} |"
        )

    def _figures(self, counts: Counts, share: Share) -> str:
        errors = (counts.substitutions, counts.deletions, counts.insertions)
        figures = [share(counts.hits, counts.words), *(percent(count, counts.words) for count in errors)]
        figures.append(_float32(100 - share(counts.hits - counts.insertions, counts.words)))
        return "".join(f" {figure:6.2f}" for figure in figures)


def _tail(text: str, width: int) -> str:
    return text if len(text) <= width else ">" + text[1 - width :]


def alignment(reference_name: str, name: str, pairs: Iterable[Pair]) -> list[str]:
    """Make the lines that show a reference above the recognised words that are aligned with it (-t)."""
    rows = [" LAB: ", " REC: "]
    for pair in pairs:
        # HTK lines the columns up by bytes.
        sizes = [len(as_bytes(word or "")) for word in pair]
        for at in (0, 1):
            rows[at] += (pair[at] or "") + " " * (1 + max(sizes) - sizes[at])
    return [f"Aligned transcription: {reference_name} vs {name}", *rows]


def confusion_matrix(labels: Sequence[str], pairs: Counter[Pair], words: int, width: int) -> list[str]:
    """Make the lines of the confusion matrix (-p). Rows are the references; unused labels are left out."""
    said, heard = {pair[0] for pair in pairs}, {pair[1] for pair in pairs}
    columns = [label for label in labels if label in heard]
    lines = [_bar("Confusion Matrix", "-", width)]
    for row in range(min(max(map(len, labels)), CONFUSION_HEADER_ROWS)):
        lines.append("     " + "".join(f"  {label[row : row + 1]:1} " for label in columns))
    lines[-1] += " Del [ %c / %e]"
    for label in (label for label in labels if label in said):
        cells = [pairs[label, other] for other in columns]
        line = f"{label[:4]:>4}" + "".join(f" {cell:3}" for cell in cells) + f"  {pairs[label, None]:3}"
        if wrong := sum(cells) - pairs[label, label]:
            line += f" [{percent(pairs[label, label], sum(cells)):4.1f}/{percent(wrong, words):3.1f}]"
        lines.append(line)
    return [*lines, "Ins " + "".join(f" {pairs[None, label]:3}" for label in columns)]
