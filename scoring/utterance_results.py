"""The rows of utterance-results.csv: each utterance's counts, for each method and condition."""

import csv
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from ..base.tables import as_text
from .outcome import Outcome
from .results import marks_of

UTTERANCE_RESULTS_FILE = "utterance-results.csv"
COLUMNS = ("variant", "method", "noise", "snr", "video", "split", "id", "speaker", *"NHSDI", "marks")


def write_utterance_results(path: Path, outcomes: Iterable[Outcome]) -> None:
    """Write utterance-results.csv. The rows are written one by one, as there may be millions."""
    with path.open("w", encoding="utf-8", newline="") as file:
        table = csv.writer(file, lineterminator="\n")
        table.writerow(COLUMNS)
        for outcome in outcomes:
            who = [
                [as_text(cell) for cell in (split.name, *names)]
                for split in outcome.splits
                for names in zip(split.utterances, split.speakers, strict=True)
            ]
            counts = np.concatenate(outcome.counts, axis=2)
            for m, c in np.ndindex(len(outcome.methods), len(outcome.conditions)):
                what = list(map(as_text, (outcome.variant, outcome.methods[m], *outcome.conditions[c])))
                marks = marks_of(outcome.methods[m], outcome.marks)
                rows = zip(who, counts[c, m].tolist(), strict=True)
                table.writerows([*what, *names, sum(row[:3]), *row, marks] for names, row in rows)
