"""The variants of a batch in one table: their swept keys, accuracies, sizes and times."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from ..base.conditions import Label
from ..scoring.intervals import Bootstrap, Estimate, interval, is_real
from ..scoring.outcome import Outcome
from ..scoring.results import marks_of, unit_of
from .significance import describe_test
from .tables import LABEL_COLUMNS, Cell, Table, margin_text, p_number, with_margin


class Entry(NamedTuple):
    """One variant of a sweep, with its results and its cost. A cost that is not known is None.

    keys: the swept ones, with their values. training, decoding: in processor seconds.
    """

    keys: dict[str, str]
    outcome: Outcome
    parameters: int | None
    training: float | None
    decoding: float | None


class Sweep:
    """The variants of a batch side by side. Methods that take `v` mean a variant's number.

    marks: those that hold for all variants. unit: what they count, such as "word".
    """

    def __init__(self, entries: Sequence[Entry]) -> None:
        self.entries, self.outcomes = entries, [entry.outcome for entry in entries]
        self.keys = list(dict.fromkeys(key for entry in entries for key in entry.keys))
        self.methods = list(dict.fromkeys(method for each in self.outcomes for method in each.methods))
        self.conditions = list(dict.fromkeys(label for each in self.outcomes for label in each.conditions))
        self.marks = [m for m in self.outcomes[0].marks if all(m in each.marks for each in self.outcomes)]
        self.unit = unit_of(*(outcome.marks for outcome in self.outcomes))
        self._bootstraps = [
            Bootstrap(o.counts, [split.speakers for split in o.splits]) for o in self.outcomes
        ]
        self._estimates = [bootstrap.accuracies() for bootstrap in self._bootstraps]
        self._splits = [" ".join(split.name for split in each.splits) for each in self.outcomes]
        self.is_partial = any(outcome.missing for outcome in self.outcomes)
        self._remarks, self._legend = self._what_differs()

    def values(self, v: int) -> list[str]:
        """List a variant's value of each swept key, with "" for a key that it lacks."""
        return [self.entries[v].keys.get(key, "") for key in self.keys]

    def having(self, condition: Label) -> list[int]:
        """List the numbers of the variants that were tested in a condition."""
        return [v for v, outcome in enumerate(self.outcomes) if condition in outcome.conditions]

    def accuracies(self, condition: Label) -> Estimate:
        """Gather the accuracies in one condition, as (the variants that have it, all methods).

        A method that a variant did not run has NaN.
        """
        variants = self.having(condition)
        found = np.full((2, len(variants), len(self.methods)), np.nan)
        for row, v in enumerate(variants):
            outcome = self.outcomes[v]
            columns = list(map(self.methods.index, outcome.methods))
            found[:, row, columns] = np.array(self._estimates[v])[:, outcome.conditions.index(condition)]
        return Estimate(*found)

    @property
    def basis(self) -> str:
        """The words for a caption that say which splits the figures cover, and what their intervals are."""
        units = " or ".join(dict.fromkeys(f"{bootstrap.unit}s" for bootstrap in self._bootstraps))
        if not self.is_partial:
            over = "mean over the splits"
        elif len({*self._splits}) == 1:
            over = f"on {'splits' if len(self.outcomes[0].splits) > 1 else 'split'} {self._splits[0]} only"
        else:
            over = "each on its finished splits only"
        return f"{over}, with 95% intervals from a bootstrap over {units}"

    def table(self) -> Table:
        """Make the table of sweep.csv: each variant's accuracies, parameters and times, by condition."""
        rows: list[list[Cell | str]] = []
        figures = ["accuracy", "low", "high", "parameters", "train_seconds", "decode_seconds"]
        data: list[list[object]] = [
            ["variant", *self.keys, "method", *LABEL_COLUMNS, "splits", *figures, "marks"]
        ]
        for condition in self.conditions:
            found = self.accuracies(condition)
            columns = found.value, *interval(found)
            for row, v in enumerate(self.having(condition)):
                _, outcome, parameters, *seconds = self.entries[v]
                cost = [str(parameters or ""), *("" if time is None else f"{time:.1f}" for time in seconds)]
                ran = {m: method for m, method in enumerate(self.methods) if method in outcome.methods}
                cells = [with_margin(found, (row, m)) if m in ran else "" for m in range(len(self.methods))]
                rows.append([str(condition), *self.values(v), *cells, *cost, *self._remarks[v]])
                for m, method in ran.items():
                    names = [outcome.variant, *self.values(v), method, *condition, self._splits[v]]
                    percent = (f"{column[row, m]:.2f}" for column in columns)
                    data.append([*names, *percent, *cost, marks_of(method, outcome.marks)])
        header = ["condition", *self.keys, *self.methods, "parameters", "train (s)", "decode (s)"]
        caption = (
            f"{self.unit.capitalize()} accuracy (%), {self.basis}. "
            "The parameters are those of the first split's model. Times "
            "are processor seconds for all splits, conditions and methods shown; they vary from run to run."
            + self._legend
        )
        return Table(caption, [*header, *["note"] * len(self._remarks[0])], rows, 1 + len(self.keys), data)

    def leads(self) -> Table:
        """Make the table of each variant's lead over the first that has the same test sides."""
        rows: list[list[Cell | str]] = []
        figures = ["lead", "margin", "p", "real", "marks"]
        data: list[list[object]] = [["variant", "against", *self.keys, "method", *LABEL_COLUMNS, *figures]]
        tests: dict[str, None] = {}
        for condition, v, first, rivals in self._pairs():
            own, other, bootstrap = self.outcomes[v], self.outcomes[first], self._bootstraps[v]
            if not (shared := [method for method in own.methods if method in other.methods]):
                continue
            mine, theirs = (
                (each.conditions.index(condition), list(map(each.methods.index, shared)))
                for each in (own, other)
            )
            lead, p = bootstrap.lead(mine, self._bootstraps[first], theirs)
            # Bonferroni's rule over the variants, and Holm's within each.
            real = is_real(np.minimum(p * rivals, 1))
            count, rule = len(shared) * rivals, "Holm's and Bonferroni's"
            tests[
                describe_test(bootstrap.unit, bootstrap.units, count, "comparisons in a condition", rule)
            ] = None
            cells = {method: with_margin(lead, (m,), real[m], True) for m, method in enumerate(shared)}
            names = [str(condition), *self.values(v), ", ".join(filter(None, self.values(first)))]
            rows.append([*names, *(cells.get(method, "") for method in self.methods), *self._remarks[v]])
            for m, method in enumerate(shared):
                values = f"{lead.value[m]:.2f}", margin_text(lead.margin[m]), p_number(p[m])
                marks = marks_of(method, list(dict.fromkeys([*own.marks, *other.marks])))
                names = [own.variant, other.variant, *self.values(v), method, *condition]
                data.append([*names, *values, "yes" if real[m] else "no", marks])
        caption = (
            f"Points by which each variant leads the first with the same test sides, {self.basis}. "
            f"Bold: {' Or: '.join(tests)}{self._legend}"
        )
        header = ["condition", *self.keys, "against", *self.methods, *["note"] * len(self._remarks[0])]
        return Table(caption, header, rows, 2 + len(self.keys), data)

    def _pairs(self) -> Iterator[tuple[Label, int, int, int]]:
        """A condition, a variant, the first with its test sides, and how many are compared with that one."""
        sides = [
            tuple((*split.utterances, *split.speakers) for split in each.splits) for each in self.outcomes
        ]
        for condition in self.conditions:
            groups: dict[object, list[int]] = {}
            for v in self.having(condition):
                groups.setdefault(sides[v], []).append(v)
            for first, *others in groups.values():
                yield from ((condition, v, first, len(others)) for v in others)

    def _what_differs(self) -> tuple[list[list[str]], str]:
        """What holds for some variants only: each one's cell of numbered notes, if any; and their text."""
        is_uneven = self.is_partial and len({*self._splits}) > 1
        remarks = [
            [*(m for m in outcome.marks if m not in self.marks), *[f"Splits {splits}"] * is_uneven]
            for outcome, splits in zip(self.outcomes, self._splits, strict=True)
        ]
        signs = {text: f"({n})" for n, text in enumerate(dict.fromkeys(chain(*remarks)), 1)}
        cells = [[" ".join(signs[text] for text in own)] * bool(signs) for own in remarks]
        return cells, "".join(f" {sign} {text}." for text, sign in signs.items())
