"""The tables of results, as the terminal shows them."""

import textwrap
from collections.abc import Mapping, Sequence

from ..base.conditions import Label
from ..scoring.results import MEAN, ORACLE, Key
from .tables import ORACLE_NOTE, Table

NETWORK_RATES = ("weights", "train", "test", "class_rate", "word")


def aligned(lines: Sequence[Sequence[str]], names: int) -> list[str]:
    """Pad rows of cells into columns. The first `names` columns are set to the left, and the others to the
    right.
    """
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return [
        "  ".join(
            cell.ljust(widths[i]) if i < names else cell.rjust(widths[i]) for i, cell in enumerate(line)
        )
        for line in lines
    ]


def format_text(table: Table) -> str:
    """Give a table as plain text. A star stands for bold, and the caption comes last, where the reader's
    eye is.
    """
    rows = [[" ".join(filter(None, [c.text + "*" * c.strong, c.aside])) for c in row] for row in table.cells]
    lines = [line.rstrip() for line in aligned([table.header, *rows], table.labels)]
    return "\n".join([*lines, textwrap.fill(table.caption, 110)]).replace("−", "-").replace("±", "+-")


def caveat_lines(caveats: Mapping[str, Sequence[str]], variants: Sequence[str], some: str = "") -> list[str]:
    """List the variants' caveats, each once, for the foot of a table.

    One that holds only for some variants starts with the words `some`, or else with those variants' names.
    """
    holders: dict[str, list[str]] = {}
    for variant in dict.fromkeys(variants):
        for caveat in caveats.get(variant, ()):
            holders.setdefault(caveat, []).append(variant)
    return [
        text if {*names} == {*variants} else f"{some or ', '.join(names)}: {text}"
        for text, names in holders.items()
    ]


def format_rates(
    rows: Mapping[tuple[str, ...], Sequence[float]], caveats: Mapping[str, Sequence[str]]
) -> str:
    """Give the table that a neural study prints.

    rows: the values of NETWORK_RATES, by variant, network, noise and SNR. caveats: by variant.
    """
    lines = [["variant", "condition", "network", *NETWORK_RATES]]
    for (variant, network, noise, snr), (weights, *rates) in rows.items():
        lines.append([variant, str(Label(noise, snr)), network, f"{weights:g}", *(f"{r:.2f}" for r in rates)])
    title = "Segments and words classified correctly (%), mean over the folds and repeats"
    return "\n".join([title, *aligned(lines, 3), *caveat_lines(caveats, [key[0] for key in rows])])


def format_accuracies(
    accuracies: Mapping[Key, float], caveats: Mapping[str, Sequence[str]], unit: str = "word"
) -> str:
    """Give the table of word or phone accuracies that a run prints, with a column for each method.

    Each variant and condition has a row of the mean or, while splits are missing, a row for each split.
    """
    complete = {key.variant for key in accuracies if key.split == MEAN}
    shown = {
        key: value for key, value in accuracies.items() if (key.split == MEAN) == (key.variant in complete)
    }
    variants = list(dict.fromkeys(key.variant for key in shown))
    methods = list(dict.fromkeys(key.method for key in shown))
    rows = list(dict.fromkeys((key.variant, key.condition, key.split) for key in shown))
    columns = {"variant": len(variants) > 1, "condition": True, "split": len(complete) < len(variants)}

    lines = [[*(name for name, used in columns.items() if used), *methods]]
    for variant, condition, split in rows:
        values = (shown.get(Key(variant, method, condition, split)) for method in methods)
        names = (
            str(name)
            for name, used in zip((variant, condition, split), columns.values(), strict=True)
            if used
        )
        lines.append([*names, *("" if value is None else f"{value:.2f}" for value in values)])
    table = aligned(lines, sum(columns.values()))
    title = f"{unit.capitalize()} accuracy (%)" + ("" if columns["split"] else ", mean over the splits")
    notes = [ORACLE_NOTE] * (ORACLE in methods) + caveat_lines(caveats, variants)
    return "\n".join([title if columns["variant"] else f"{variants[0]}: {title}", *table, *notes])
