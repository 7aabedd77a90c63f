"""Comparing a run's tables with a baseline."""

from pathlib import Path
from typing import NamedTuple

from ..base.errors import AvfuseError
from ..base.tables import read_table
from .networks import GATED, read_networks
from .results import MEAN, Label, read_accuracies


class Verdict(NamedTuple):
    """found: None where the run lacks the row."""

    name: str
    baseline: float
    found: float | None
    failed: bool

    def __str__(self) -> str:
        if self.found is None:
            return f"missing; the baseline has {self.baseline:.2f}"
        return f"{self.found:.2f} against {self.baseline:.2f} ({self.found - self.baseline:+.2f})"


def compare(out: Path, baseline: Path, tolerance: float) -> list[Verdict]:
    """A verdict on each mean of the baseline, and on each of its other rows that is missing."""
    wanted = "those of results.csv or networks.csv"
    columns, _ = read_table(baseline, lambda cells: {"variant", "snr"} <= set(cells), wanted)
    table, read = ("networks.csv", _rates) if "network" in columns else ("results.csv", _accuracies)
    expected = read(baseline)
    if not any(is_mean for _, is_mean in expected.values()):
        raise AvfuseError(f"{baseline}: it has no mean to compare.\nGive the {table} of a complete run.")
    if not (out / table).is_file():
        raise AvfuseError(
            f"{out}: it holds no {table}.\nGive the --out folder of a run that has been scored."
        )
    if (out / table).samefile(baseline):
        raise AvfuseError(f"{baseline}: this is the run's own table.\nGive a copy from an earlier run.")
    found = {name.casefold(): value for name, (value, _) in read(out / table).items()}
    verdicts = []
    for name, (value, is_mean) in expected.items():
        now = found.get(name.casefold())
        if is_mean or now is None:
            verdicts.append(Verdict(name, value, now, now is None or round(value - now, 6) > tolerance))
    return verdicts


def _accuracies(path: Path) -> dict[str, tuple[float, bool]]:
    return {
        f"{variant}, {method}, {condition}" + f", split {split}" * (split != MEAN): (value, split == MEAN)
        for (variant, method, condition, split), value in read_accuracies(path).items()
    }


def _rates(path: Path) -> dict[str, tuple[float, bool]]:
    return {
        f"{variant}, {network}, {Label(noise, snr)}, {column}": (value, True)
        for (variant, network, noise, snr), values in read_networks(path).items()
        for column, value in zip(GATED, values, strict=True)
    }
