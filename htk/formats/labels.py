"""Label files and master label files (MLFs)."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from fnmatch import fnmatchcase
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from ...base.errors import AvfuseError, place
from .strings import excerpt, number_in, numbered_lines, quote, quoted, split_fields, unquote

MLF_HEADER = "#!MLF!#"
ALTERNATIVE = "///"

_BARE = re.compile(r"[!#-&(-\[\]-~]+")
_WILDCARD = re.compile(r"[*?%]")
_LIKE_A_NUMBER = re.compile(r"[-+.]?[0-9.]")


class Label(NamedTuple):
    """One line of a label file. Times are in units of 100 ns.

    auxiliary: the (name, score) pairs of higher levels, such as a word after its first phone.
    """

    name: str
    start: float | None = None
    end: float | None = None
    score: float | None = None
    auxiliary: tuple[tuple[str, float | None], ...] = ()


class Labels(list[Label]):
    """A file's first list of labels. others: the alternatives after ///, as of an N-best list."""

    others: Sequence[list[Label]] = ()

    @classmethod
    def of(cls, lists: Sequence[list[Label]]) -> "Labels":
        """Join a file's lists of labels: the first, with the rest as its `others`."""
        first = cls(lists[0])
        first.others = lists[1:]
        return first


def alternatives(labels: Iterable[Label]) -> list[list[Label]]:
    """Give all of a file's lists of labels, which is one unless it holds an N-best list."""
    return [list(labels), *(labels.others if isinstance(labels, Labels) else ())]


class Redirection(NamedTuple):
    """The folder to which an MLF sends a pattern: `-> folder`, or with `deep`, `=> folder`."""

    folder: Path
    deep: bool


class Transcription(NamedTuple):
    """Labels with the file that holds them and the line where they begin, for messages."""

    labels: list[Label]
    path: Path
    line: int = 1


def matches(pattern: str, name: str) -> bool:
    """Tell whether a name matches an HTK pattern, in which * is any text, and ? or % any one character."""
    return fnmatchcase(name, pattern.replace("[", "[[]").replace("%", "?"))


def matching(pattern: str, names: Iterable[str]) -> list[str]:
    """List the names that match an HTK pattern."""
    # Looking for its longest fixed part first rules out most names at a tenth of the cost.
    fixed = max(_WILDCARD.split(pattern), key=len)
    return [name for name in names if fixed in name and matches(pattern, name)]


def masked(mask: str, name: str) -> str | None:
    """Pick the characters of a name that stand under a mask's % signs. Returns None if it does not match."""
    match = _compiled(mask).fullmatch(name)
    return "".join(match.groups()) if match else None


@lru_cache(maxsize=16)
def _compiled(mask: str) -> re.Pattern[str]:
    wildcards = {"*": ".*?", "?": ".", "%": "(.)"}
    return re.compile("".join(wildcards.get(sign, re.escape(sign)) for sign in re.sub(r"\*+", "*", mask)))


def speaker_in(name: str, mask: str) -> str:
    """Find the speaker in a file's name by a mask, or raise an error."""
    if not (speaker := masked(mask, name)):
        raise AvfuseError(
            f'{name}: the mask "{mask}" finds no speaker in this name.\n'
            "Give a pattern of the whole name, with % for each character of the speaker's."
        )
    return speaker


class Mlf:
    """A master label file. entries: each pattern with the labels written under it, in the file's order."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.entries: list[tuple[str, list[Label]]] = []
        self._definitions: list[tuple[str, list[Label] | Redirection, int]] = []
        # Definitions by the file name that ends their pattern; under None where that has wildcards.
        self._by_name: dict[str | None, list[int]] = defaultdict(list)
        self._first: dict[str, tuple[list[Label], int]] = {}
        self._contradictions: dict[int, int] = {}

    def add(self, pattern: str, target: list[Label] | Redirection, line: int) -> None:
        """Add the labels or the redirection of a pattern, which stands at this line."""
        name = pattern.rpartition("/")[2]
        self._by_name[None if _WILDCARD.search(name) else name].append(len(self._definitions))
        self._definitions.append((pattern, target, line))
        if isinstance(target, list):
            self.entries.append((pattern, target))
            first, first_line = self._first.setdefault(pattern, (target, line))
            if first != target:
                self._contradictions.setdefault(first_line, line)

    def contradiction(self, line: int) -> int | None:
        """Find the line of a later entry that gives other labels to the pattern at this line, if any."""
        return self._contradictions.get(line)

    def find(self, file_name: str) -> list[Label] | None:
        """Find the labels of the first pattern that matches a label file's name, such as data/s01.lab."""
        found = self.locate(file_name)
        return found.labels if found else None

    def locate(self, file_name: str) -> Transcription | None:
        """Find a label file's labels as `find` does, with the file and line that hold them."""
        name = file_name.rpartition("/")[2]
        for index in sorted([*self._by_name.get(name, ()), *self._by_name.get(None, ())]):
            pattern, target, line = self._definitions[index]
            if pattern not in (f"*/{name}", file_name) and not matches(pattern, file_name):
                continue
            if isinstance(target, list):
                return Transcription(target, self.path, line)
            parts = Path(file_name).parts
            for depth in range(1, len(parts) + 1 if target.deep else 2):
                if (path := target.folder.joinpath(*parts[-depth:])).is_file():
                    return Transcription(read_labels(path), path)
        return None


def read_labels(path: Path) -> list[Label]:
    """Read one label file."""
    lists: list[list[Label]] = [[]]
    for number, line in numbered_lines(path):
        if line == MLF_HEADER:
            raise AvfuseError(f"{path}: this is an MLF, not one file's labels.\nGive it as an MLF (-I).")
        if line != ".":
            _add_line(lists, line, path, number)
    return Labels.of(lists)


def is_mlf(path: Path) -> bool:
    """Tell from a file's header whether it is a master label file."""
    with path.open("rb") as file:
        return MLF_HEADER.encode() in file.read(256)


def read_mlf(path: Path) -> Mlf:
    """Read a master label file."""
    lines = numbered_lines(path)
    if not next(lines, (0, ""))[1].startswith(MLF_HEADER):
        raise AvfuseError(f"{place(path, 1)}: this is not an MLF.\nAn MLF begins with the line {MLF_HEADER}.")
    mlf = Mlf(path)
    for number, line in lines:
        if line in (MLF_HEADER, "."):
            continue
        pattern, *rest = split_fields(line)
        if len(rest) == 2 and rest[0] in ("->", "=>"):
            mlf.add(unquote(pattern), Redirection(Path(unquote(rest[1])), rest[0] == "=>"), number)
        elif (rest and rest[0][0] != "#") or pattern[0] not in "\"'":
            raise AvfuseError(
                f"{place(path, number)}: {excerpt(line)} stands where a file's pattern should.\n"
                'Begin each entry with a quoted pattern, such as "*/name.lab".'
            )
        else:
            mlf.add(unquote(pattern), _entry(lines, path, number), number)
    return mlf


def _entry(lines: Iterator[tuple[int, str]], path: Path, first_line: int) -> list[Label]:
    """As in HTK, the end of the file does for the last full stop."""
    lists: list[list[Label]] = [[]]
    for number, line in lines:
        if line == ".":
            break
        if line[0] == '"' and line.endswith(('.lab"', '.rec"')):
            raise AvfuseError(
                f"{place(path, first_line)}: the entry that begins here has no end.\n"
                "End each entry with a line that holds only a full stop."
            )
        _add_line(lists, line, path, number)
    return Labels.of(lists)


def _add_line(lists: list[list[Label]], line: str, path: Path, number: int) -> None:
    if line == ALTERNATIVE:
        lists.append([])
    else:
        lists[-1].append(_bare_label(line) or _label(line, path, number))


@lru_cache(maxsize=1 << 16)
def _bare_label(line: str) -> Label | None:
    """Most lines are one of a few names alone."""
    return Label(line) if _BARE.fullmatch(line) else None


def _label(line: str, path: Path, number: int) -> Label:
    fields = split_fields(line)
    if len(fields) == 1:
        return Label(unquote(fields[0]))
    values = [number_in(field) for field in fields]
    times = [value for value in values[: 1 if values[1] is None else 2] if value is not None]
    if values[0] is None:
        times = []
    if len(times) == len(fields):
        raise AvfuseError(
            f"{place(path, number)}: two times have no label.\nAdd it, or quote a label that is a number."
        )
    levels: list[tuple[str, float | None]] = []
    for field, value in zip(fields[len(times) :], values[len(times) :], strict=True):
        if value is not None and levels and levels[-1][1] is None:
            levels[-1] = (levels[-1][0], value)
        else:
            levels.append((unquote(field), None))
    # HTK writes -1 for a time that is unknown.
    start, end = [*(time for time in times if time != -1), None, None][:2]
    return Label(levels[0][0], start, end, levels[0][1], tuple(levels[1:]))


def format_labels(labels: Iterable[Label], *, quote_numbers: bool = True) -> str:
    """Write labels as the text of a label file.

    quote_numbers: HTK cannot read a label that is a number unless it is quoted, though HVite writes it bare.
    """
    if len(lists := alternatives(labels)) > 1:
        return f"{ALTERNATIVE}\n".join(format_labels(some, quote_numbers=quote_numbers) for some in lists)
    lines = []
    for name, start, end, score, auxiliary in lists[0]:
        line = "" if start is None else f"{round(start)} " if end is None else f"{round(start)} {round(end)} "
        line += _spelled(name, quote_numbers) + ("" if score is None else f" {score:f}")
        for above, its_score in auxiliary:
            line += f" {_spelled(above, quote_numbers)}" + ("" if its_score is None else f" {its_score:f}")
        lines.append(line + "\n")
    return "".join(lines)


@lru_cache(maxsize=1 << 16)
def _spelled(name: str, quote_numbers: bool) -> str:
    special = name in (".", ALTERNATIVE, MLF_HEADER) or (quote_numbers and _LIKE_A_NUMBER.match(name))
    return quoted(name) if special else quote(name)


def format_mlf(entries: Iterable[tuple[str, Sequence[Label]]], *, quote_numbers: bool = True) -> str:
    """Write the text of a master label file. entries: each pattern, such as */s01.rec, with its labels."""
    return f"{MLF_HEADER}\n" + "".join(format_entry(*each, quote_numbers=quote_numbers) for each in entries)


def format_entry(pattern: str, labels: Sequence[Label], *, quote_numbers: bool = True) -> str:
    """Write one entry of a master label file: the pattern, the labels and the full stop."""
    return f"{quoted(pattern)}\n{format_labels(labels, quote_numbers=quote_numbers)}.\n"
