"""Gathering the splits of all variants into results.csv."""

from pathlib import Path
from typing import Any

import numpy as np

from ...base.files import write_whole
from ...scoring.outcome import Outcome, SplitScores
from ...scoring.results import Label, format_results


def gather_results(into: Path, outcomes: list[dict[str, Any]]) -> None:
    rows = (result for described in outcomes for result in load_outcome(described).results())
    write_whole(into / "results.csv", format_results(rows))


def load_outcome(described: dict[str, Any]) -> Outcome:
    """described: Outcome's fields as plain values, with a folder for each split."""
    loaded: dict[str, Any] = {
        "conditions": [Label(*label) for label in described["conditions"]],
        "diagonal": np.array(described["diagonal"]),
        "surface": np.array(described["surface"]),
        "splits": [SplitScores.load(folder) for folder in described["splits"]],
    }
    return Outcome(**(described | loaded))
