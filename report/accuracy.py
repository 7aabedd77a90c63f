"""The accuracies with their intervals, as words, error rates and sentences, and by split and speaker."""

import numpy as np

from ..base.arrays import Array
from ..scoring.intervals import Bootstrap, interval
from ..scoring.outcome import Outcome, accuracy
from ..scoring.results import ORACLE
from .noise_curves import add_noise_curves
from .section import ReportSection
from .tables import LABEL_COLUMNS, Cell, Table, counted, margin_text, number, with_margin


def bootstrap_of(outcome: Outcome) -> Bootstrap:
    """Resample a variant's speakers or utterances, for estimates of the shape (conditions, methods)."""
    return Bootstrap(outcome.counts, [split.speakers for split in outcome.splits])


def add_accuracies(section: ReportSection, outcome: Outcome, bootstrap: Bootstrap) -> None:
    """Add the word accuracies with their intervals: as a table, as error rates, by sentence, and as plots."""
    found = bootstrap.accuracies()
    rounded = found.value.round(1)
    best = rounded == rounded[:, : len(outcome.decoded)].max(axis=1, keepdims=True)
    best[:, len(outcome.decoded) :] = False
    rows: list[list[Cell | str]] = [
        [str(condition), *(with_margin(found, (c, m), best[c, m]) for m in range(len(outcome.methods)))]
        for c, condition in enumerate(outcome.conditions)
    ]
    low, high = interval(found)
    data: list[list[object]] = [["method", *LABEL_COLUMNS, "accuracy", "low", "high"]]
    for c, m in np.ndindex(low.shape):
        values = (f"{column[c, m]:.2f}" for column in (found.value, low, high))
        data.append([outcome.methods[m], *outcome.conditions[c], *values])
    which = "in each row" + ", apart from the oracle," * (ORACLE in outcome.methods)
    measure = f"{section.unit} accuracy (%)"
    caption = f"{measure.capitalize()}{_mean(outcome)}, with {_intervals(bootstrap)}. "
    caption += f"The best {which} is bold."
    section.heading("Accuracy")
    section.table(Table(caption, ["condition", *outcome.methods], rows, data=data), "accuracy")
    with section.folded(f"As {section.unit} error rates, with substitutions, deletions and insertions"):
        _add_error_rates(section, outcome, bootstrap)
    with section.folded("Sentence accuracy"):
        _add_sentences(section, outcome)
    bars = f"The bars are {_intervals(bootstrap)}."
    add_noise_curves(section, "accuracy", bars, outcome.conditions, outcome.methods, found, measure)


def _mean(outcome: Outcome) -> str:
    return f", mean over {len(outcome.splits)} splits" * (len(outcome.splits) > 1)


def _intervals(bootstrap: Bootstrap) -> str:
    return f"95% intervals from a bootstrap over {counted(bootstrap.units, bootstrap.unit)}"


def _add_error_rates(section: ReportSection, outcome: Outcome, bootstrap: Bootstrap) -> None:
    found, totals = bootstrap.accuracies(), outcome.totals
    found = found._replace(value=100 - found.value)
    kinds = (100 * totals[..., 1:] / np.maximum(totals[..., :3].sum(axis=-1, keepdims=True), 1)).mean(axis=0)
    rows: list[list[Cell | str]] = []
    short = f"{section.unit[0].upper()}ER"
    data: list[list[object]] = [["method", *LABEL_COLUMNS, short, "margin", "S", "D", "I"]]
    for c, m in np.ndindex(found.value.shape):
        condition, method = outcome.conditions[c], outcome.methods[m]
        rows.append([str(condition), method, with_margin(found, (c, m)), *map(number, kinds[c, m])])
        rate = f"{found.value[c, m]:.2f}", margin_text(found.margin[c, m])
        data.append([method, *condition, *rate, *(f"{share:.2f}" for share in kinds[c, m])])
    caption = (
        f"{section.unit.capitalize()} error rate (%){_mean(outcome)}, with {_intervals(bootstrap)}. "
        "It is the sum of substitutions (S), deletions (D) and insertions (I)."
    )
    section.table(Table(caption, ["condition", "method", short, "S", "D", "I"], rows, 2, data), "wer")


def _add_sentences(section: ReportSection, outcome: Outcome) -> None:
    right = np.mean(
        [100 * (~counts[..., 1:].any(axis=-1)).mean(axis=-1) for counts in outcome.counts], axis=0
    )
    rows = [[str(condition), *map(number, right[c])] for c, condition in enumerate(outcome.conditions)]
    caption = f"Sentence accuracy (%){_mean(outcome)}: the utterances without any error."
    section.table(Table(caption, ["condition", *outcome.methods], rows), "sentence-accuracy")


def add_splits_and_speakers(section: ReportSection, outcome: Outcome) -> None:
    """Add the tables of each split's and each speaker's word accuracy."""
    section.heading("Splits and speakers")
    _add_breakdown(section, outcome, "split", [split.name for split in outcome.splits], outcome.totals)
    _add_breakdown(section, outcome, "speaker", *outcome.by_speaker)


def _add_breakdown(
    section: ReportSection, outcome: Outcome, unit: str, names: list[str], totals: Array
) -> None:
    """totals: (names, conditions, methods, 4). A speaker who says nothing has no accuracy."""
    percent, words = accuracy(totals), totals[:, 0, 0, :3].sum(axis=1)
    header = [unit, f"{section.unit}s", *outcome.methods]
    title = f"{section.unit.capitalize()} accuracy (%) by {unit}"

    def rows(c: int) -> list[list[str]]:
        return [
            [name, str(words[n]), *(number(value) if words[n] else "" for value in percent[n, c])]
            for n, name in enumerate(names)
        ]

    def table(c: int) -> Table:
        return Table(f"{title}: {outcome.conditions[c]}.", header, rows(c))

    section.table(table(0))
    everything = [[str(label), *row] for c, label in enumerate(outcome.conditions) for row in rows(c)]
    section.save(Table(f"{title}.", ["condition", *header], everything, 2), f"by-{unit}")
    if len(outcome.conditions) > 1:
        with section.folded(f"By {unit}, in the other conditions"):
            for c in range(1, len(outcome.conditions)):
                section.table(table(c))
