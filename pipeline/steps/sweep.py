"""Comparing the variants of a batch: the table, and its section of the report."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from ...base.arrays import read_arrays
from ...base.files import write_whole
from ...recogniser.folder import MODELS_FILE
from ..engine.tasks import Result, Step
from .results import Counted

if TYPE_CHECKING:
    from ...report.sweep import Sweep

# The table as the terminal shows it. It stays in the cache.
PRINTED_FILE = "sweep.txt"


@dataclass(frozen=True)
class Swept:
    """One variant of a sweep. The fields are those of `Entry`, but `model` is the result that holds it."""

    keys: dict[str, str]
    outcome: Counted
    model: Result | None
    training: float | None
    decoding: float | None


@dataclass(frozen=True)
class GatherSweep(Step):
    """Compare the variants of a sweep in a table."""

    variants: list[Swept]

    def run(self, into: Path) -> None:
        """Write the table as CSV and as text."""
        from ...report.terminal import format_text

        table = _load(self.variants).table()
        write_whole(into / "sweep.csv", table.csv())
        write_whole(into / PRINTED_FILE, format_text(table.marked()))


@dataclass(frozen=True)
class ReportSweep(Step):
    """Make the report's section that compares the variants of a sweep."""

    variants: list[Swept]

    def run(self, into: Path) -> None:
        """Write the section with its figures."""
        from ...report.section import ReportSection
        from ...report.sweep_section import add_sweep

        sweep = _load(self.variants)
        with ReportSection(into, sweep.marks) as section:
            add_sweep(section, sweep)


def _load(variants: list[Swept]) -> "Sweep":
    from ...report.sweep import Entry, Sweep

    return Sweep(
        [
            Entry(
                v.keys,
                v.outcome.load(),
                _parameters(v.model.folder) if v.model else None,
                v.training,
                v.decoding,
            )
            for v in variants
        ]
    )


def _parameters(model: Path) -> int:
    """Means, variances, mixture weights and transitions, each tied one once; and all learned arrays."""
    from ...htk.formats.models import read_mmf

    models = read_mmf(model / MODELS_FILE)
    mixtures = [mixture for state in models.states() for mixture in state.mixtures]
    vectors = {part for m in mixtures for each in m.gaussians for part in (each.mean, each.variance)}
    return (
        sum(vector.values.size for vector in vectors)
        + sum(len(mixture.gaussians) for mixture in mixtures)
        + sum(int((matrix.values > 0).sum()) for matrix in {hmm.transitions for hmm in models.hmms()})
        + sum(array.size for file in model.glob("*.npz") for array in read_arrays(file).values())
    )
