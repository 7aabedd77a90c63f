"""Folding words or phones into classes, such as visemes, before they are scored."""

import csv
import re
from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from ..base.errors import AvfuseError, place, raise_faults
from ..base.files import read_text
from ..base.tables import SEPARATORS, read_table
from ..base.words import SILENCE, SILENCE_LABELS, normal_word

# In a split's folder of hypotheses: the class of each unit, as it was scored.
CLASSES_FILE = "classes.json"
_UNIT_COLUMN, _CLASS_COLUMN = "(unit|word|phone|phoneme)s?", "(class|classes|visemes?)"
_STRESS = re.compile(r"(?<=[A-Za-z])[012]$")


def folded(units: Iterable[str], classes: Mapping[str, str]) -> tuple[str, ...]:
    """Replace each unit by its class, if it has one, and leave out those of the class `sil`.

    Neighbours of one class stay separate.
    """
    return tuple(name for unit in units if (name := classes.get(unit, unit)) != SILENCE)


def read_classes(path: Path, units: Collection[str], are_phones: bool) -> dict[str, str]:
    """Read a map of classes, and give the class of each of these units that it has.

    Words match in their normal spelling. A phone that the map lacks takes the class of its name without the
    stress digit. Letter case counts only where it tells two phones apart, as in X-SAMPA.
    """
    lines = _read_lines(path)
    spell: Callable[[str], str]
    if not are_phones:
        spell = normal_word
    elif _case_matters(units) or _case_matters({unit for _, unit, _ in lines}):
        spell = str
    else:
        spell = str.lower
    listed: dict[str, tuple[int, str]] = {}
    for number, unit, name in lines:
        first, other = listed.setdefault(spell(unit), (number, name))
        if spell(other) != spell(name):
            raise AvfuseError(
                f'{place(path, number)}: "{unit}" has the class "{other}" in line {first}.\nKeep one line.'
            )
    found = {}
    for unit in sorted(units):
        unstressed = _STRESS.sub("", unit) if are_phones else unit
        if line := listed.get(spell(unit)) or listed.get(spell(unstressed)):
            found[unit] = SILENCE if line[1].lower() in SILENCE_LABELS else line[1]
    # A class has one spelling, which is that of a unit that keeps the same name.
    spellings = {spell(unit): unit for unit in units if unit not in found}
    return {unit: spellings.setdefault(spell(name), name) for unit, name in found.items()}


def _case_matters(names: Collection[str]) -> bool:
    return len({name.lower() for name in names}) < len(names)


def _read_lines(path: Path) -> list[tuple[int, str, str]]:
    """Give each line's number, unit and class. The separator is that which parts most lines in two."""
    text = read_text(path, "a text file with a unit and its class on each line")
    numbered = enumerate(map(str.strip, text.split("\n")), 1)
    lines = {number: line for number, line in numbered if not line.startswith(("#", "sep="))}
    readings = [{number: _cells(line, s) for number, line in lines.items()} for s in (*SEPARATORS, " ")]
    best = max(readings, key=lambda reading: sum(len(cells) == 2 for cells in reading.values()))
    rows = [
        (number, cells)
        for number, cells in (_named_columns(path) or best).items()
        if cells and number in lines
    ]
    if rows and _columns([cell.lower() for cell in rows[0][1]]):
        del rows[0]
    raise_faults(
        [
            f'{place(path, number)}: "{lines[number][:60]}" is not a unit and its class.\n'
            "Write those two, with the class sil to leave the unit out. A comment starts with #."
            for number, cells in rows
            if len(cells) != 2
        ]
    )
    if not rows:
        raise AvfuseError(f"{path}: it is empty.\nWrite a unit and its class on each line.")
    return [(number, unit, name) for number, (unit, name) in rows]


def _named_columns(path: Path) -> dict[int, list[str]]:
    """Give each line's unit and class where a header names their columns, which may be among others."""
    with suppress(AvfuseError):
        header, rows = read_table(path, lambda names: bool(_columns(names)), "unit, class")
        columns = _columns(header)
        return {row.line: [*filter(None, map(row.cells.get, columns))] for row in rows}
    return {}


def _columns(header: list[str]) -> list[str]:
    """Find the names of the units' and the classes' columns. A line that is no header has none."""
    found = [[name for name in header if re.fullmatch(kind, name)] for kind in (_UNIT_COLUMN, _CLASS_COLUMN)]
    return [names[0] for names in found] if all(len(names) == 1 for names in found) else []


def _cells(line: str, separator: str) -> list[str]:
    """Between spaces a quote is an ordinary sign, as X-SAMPA needs."""
    if separator == " " or len(line) > csv.field_size_limit():
        return line.split()
    cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    return [cell.strip() for cell in cells if cell.strip()]
