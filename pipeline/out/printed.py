"""The tables that a run prints."""

from collections.abc import Mapping
from pathlib import Path

from ...base.files import read_text
from ...report.terminal import NETWORK_RATES, caveat_lines, format_accuracies, format_rates
from ...scoring.networks import read_networks
from ...scoring.results import read_accuracies, unit_of
from ..steps.sweep import PRINTED_FILE


def format_tables(files: Mapping[str, Path], marked: Mapping[str, Mapping[str, str]]) -> str:
    """Give all that a run prints of its results: the accuracies or a sweep's table, and a study's rates.

    files: the results' files, by name. marked: by variant, each mark with its sentence.
    """
    caveats = {variant: [*own.values()] for variant, own in marked.items()}
    rates = read_networks(files["networks.csv"], NETWORK_RATES) if "networks.csv" in files else {}
    studies = {variant for variant, *_ in rates}
    others = {
        k: value for k, value in read_accuracies(files["results.csv"]).items() if k.variant not in studies
    }
    tables = []
    if others and PRINTED_FILE in files:
        # The table's own notes say which variants a caveat holds for.
        every = list(dict.fromkeys(key.variant for key in others))
        tables += [read_text(files[PRINTED_FILE]), *caveat_lines(caveats, every, "In some variants")]
    elif others:
        unit = unit_of(*([*marked[key.variant]] for key in others))
        tables.append(format_accuracies(others, caveats, unit))
    if rates:
        tables.append(format_rates(rates, caveats))
    return "\n".join(tables)
