"""Gathering the splits of all variants into results.csv and networks.csv."""

from pathlib import Path
from typing import Any

import numpy as np

from ...base.files import read_json, write_whole
from ...scoring.networks import NetworkRow, format_networks
from ...scoring.outcome import Outcome, SplitScores
from ...scoring.results import Label, format_results


def gather_results(into: Path, outcomes: list[dict[str, Any]], studies: list[dict[str, Any]]) -> None:
    rows = (result for described in outcomes for result in load_outcome(described).results())
    write_whole(into / "results.csv", format_results(rows))
    if studies:
        write_whole(
            into / "networks.csv", format_networks(row for study in studies for row in load_study(study))
        )


def load_study(study: dict[str, Any]) -> list[NetworkRow]:
    """study: its variant and conditions, and for each fold the hypotheses of each condition."""
    rows = []
    for label, *folders in zip(study["conditions"], *study["folds"], strict=True):
        folds = [read_json(folder / "rates.json") for folder in folders]
        rows += [
            NetworkRow.of(study["variant"], name, Label(*label), [f[name] for f in folds])
            for name in folds[0]
        ]
    return rows


def load_outcome(described: dict[str, Any]) -> Outcome:
    """described: Outcome's fields as plain values, with a folder for each split."""
    loaded: dict[str, Any] = {
        "conditions": [Label(*label) for label in described["conditions"]],
        "diagonal": np.array(described["diagonal"]),
        "surface": np.array(described["surface"]),
        "splits": [SplitScores.load(folder) for folder in described["splits"]],
    }
    return Outcome(**(described | loaded))
