"""Gathering the splits of all variants into the tables at the top of OUT."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ...base.conditions import Label
from ...base.files import read_json, write_whole
from ...scoring.networks import NetworkRow, format_networks
from ...scoring.outcome import Outcome, SplitScores
from ...scoring.results import MEAN, format_results
from ...scoring.utterance_results import UTTERANCE_RESULTS_FILE, write_utterance_results
from ..engine.tasks import Result, Step
from .decode import Exponents


@dataclass(frozen=True)
class Counted:
    """What a step needs to load one variant's `Outcome`: its fields, with each split's scores as a result."""

    variant: str
    streams: list[str]
    conditions: list[Label]
    decoded: list[str]
    splits: list[Result]
    missing: list[str]
    wants_oracle: bool = False
    diagonal: Exponents = ()
    surface: Exponents = ()
    marks: tuple[str, ...] = ()

    def load(self) -> Outcome:
        """Read the splits' scores, and make the outcome."""
        splits = [SplitScores.load(split.folder) for split in self.splits]
        loaded: dict[str, Any] = {
            "splits": splits,
            "diagonal": np.array(self.diagonal),
            "surface": np.array(self.surface),
        }
        return Outcome(**vars(self) | loaded)


@dataclass(frozen=True)
class StudyFiles:
    """What a step needs to load a neural study's rates. folds: for each, the hypotheses of each condition."""

    variant: str
    conditions: list[Label]
    folds: list[list[Result]]

    def load(self) -> list[NetworkRow]:
        """Read the folds' rates, and average them into the rows of networks.csv."""
        rows = []
        for index, label in enumerate(self.conditions):
            folds = [read_json(fold[index].folder / "rates.json") for fold in self.folds]
            rows += [NetworkRow.of(self.variant, name, label, [f[name] for f in folds]) for name in folds[0]]
        return rows


@dataclass(frozen=True)
class GatherResults(Step):
    """Writes results.csv and utterance-results.csv for all variants, and networks.csv for neural studies."""

    outcomes: list[Counted]
    studies: list[StudyFiles]

    def run(self, into: Path) -> None:
        """Load every variant's counts, and write the tables."""
        outcomes = [counted.load() for counted in self.outcomes]
        write_whole(into / "results.csv", format_results(row for each in outcomes for row in each.results()))
        write_utterance_results(into / UTTERANCE_RESULTS_FILE, outcomes)
        if self.studies:
            test_sets = {outcome.variant: outcome.test_sets[MEAN] for outcome in outcomes}
            rows = (row for study in self.studies for row in study.load())
            write_whole(into / "networks.csv", format_networks(rows, test_sets))
