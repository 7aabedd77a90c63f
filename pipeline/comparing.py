"""Comparing two finished runs on the utterances that both have tested."""

from pathlib import Path

from ..base.conditions import Label
from ..base.errors import AvfuseError, UsageError
from ..report.comparison import comparison_table
from ..report.latex import format_latex
from ..report.tables import counted
from ..report.terminal import format_text
from ..scoring.paired import Comparison, paired
from .finished_run import FinishedRun
from .out.elsewhere import write_new
from .out.provenance import earlier_recipes
from .stored_run import chosen, chosen_condition, folder_of, variants_named


def compare_runs(
    out_a: Path,
    out_b: Path,
    method: str | None,
    method_b: str | None,
    variant: str | None,
    variant_b: str | None,
    condition: str | None,
) -> Comparison:
    """Compare the runs in two OUT folders, A and B, in each method and condition that they share.

    B takes A's method and variant, unless it is given its own or has only one variant.
    """
    a = FinishedRun(out_a, variant, "--variant")
    if variant_b is None and variants_named(variant, [recipe["name"] for recipe in earlier_recipes(out_b)]):
        variant_b = variant
    b = FinishedRun(out_b, variant_b, "--variant-b")
    methods, conditions = _methods(a, b, method, method_b), _conditions(a, b, condition)
    groups, notes = _shared(a, b)
    counts_a = a.counts([name for name, _ in methods], conditions)
    counts_b = b.counts([name for _, name in methods], conditions)
    conditions = [c for c in conditions if any((x, c) in counts_a and (y, c) in counts_b for x, y in methods)]
    if not conditions:
        raise UsageError(f"{out_a} and {out_b} have no method in the same condition.\nName other methods.")
    rows, bootstrap = paired(counts_a, counts_b, conditions, methods, groups, a.speaker_of)

    for run, other, side in ((a, b, "A"), (b, a, "B")):
        alone = [name for name in run.methods if name not in other.methods and not (method or method_b)]
        alone += [str(label) for label in run.conditions if label not in other.conditions and not condition]
        notes += [f"Only {side} has {', '.join(alone)}."] * bool(alone)
    of_a, of_b = a.marks, b.marks
    marks = [mark if mark in of_b else f"A: {mark}" for mark in of_a] + [
        f"B: {m}" for m in of_b if m not in of_a
    ]
    notes.insert(0, f"A is {_name(a)}, and B is {_name(b)}.")
    return Comparison(rows, sum(map(len, groups)), bootstrap.unit, bootstrap.units, notes, marks)


def format_comparison(found: Comparison) -> str:
    """Give the table that `avfuse compare` prints."""
    return format_text(comparison_table(found, "*").marked(found.marks))


def save_comparison(found: Comparison, folder: Path) -> None:
    """Write a comparison into a folder, as comparison.csv and comparison.tex."""
    table = comparison_table(found, "Bold")
    texts = {"csv": table.csv(found.marks), "tex": format_latex(table.marked(found.marks), "comparison")}
    write_new(folder, {f"comparison.{suffix}": text.encode() for suffix, text in texts.items()})


def _name(run: FinishedRun) -> str:
    folder = run.out.resolve()
    place = "/".join(folder.parts[-3:]) if folder.parent.name == "earlier" else folder.name
    return run.variant if run.variant == place else f"{run.variant} in {place}"


def _methods(
    a: FinishedRun, b: FinishedRun, method: str | None, method_b: str | None
) -> list[tuple[str, str]]:
    if method or method_b:
        first = chosen("--method", method and method.lower(), a.methods)
        return [(first, chosen("--method-b", (method_b or first).lower(), b.methods))]
    if shared := [(name, name) for name in a.methods if name in b.methods]:
        return shared
    raise UsageError(
        f"{a.out} has {', '.join(a.methods)}, and {b.out} has {', '.join(b.methods)}: no method is in both.\n"
        "Name one of each, with --method and --method-b."
    )


def _conditions(a: FinishedRun, b: FinishedRun, name: str | None) -> list[Label]:
    if not (shared := [label for label in a.conditions if label in b.conditions]):
        raise UsageError(
            f"{a.out} and {b.out} have no condition in common.\nRun both with the same conditions."
        )
    return shared if name is None else [shared[chosen_condition(name, shared, list(map(folder_of, shared)))]]


def _shared(a: FinishedRun, b: FinishedRun) -> tuple[list[list[str]], list[str]]:
    """The ids that both have tested, by split if they agree on the splits; and notes for the reader."""
    ids = [name for name in a.said if name in b.said]
    if not any(a.said[name] for name in ids):
        raise AvfuseError(
            f"{a.out} and {b.out} have tested no spoken utterance with the same id.\n"
            "Compare runs on the same corpus, with the same splits finished."
        )
    for name in (name for name in ids if a.said[name] != b.said[name]):
        texts = [" ".join(run.said[name]) for run in (a, b)]
        raise AvfuseError(
            f'{name} says "{texts[0]}" in {a.out}, and "{texts[1]}" in {b.out}.\n'
            "Run both with the same transcripts, units and scoring.map."
        )
    notes = [
        f"Left out, as only {side} has tested them: {counted(len(run.said) - len(ids), 'utterance')}."
        for side, run in (("A", a), ("B", b))
        if len(run.said) > len(ids)
    ]
    if any(a.speaker_of[name] != b.speaker_of[name] for name in ids):
        notes.append("The runs name other speakers; those of A are used.")
    if any(a.split_of[name] != b.split_of[name] for name in ids):
        return [ids], [
            *notes,
            "The runs are split differently, so the accuracies are of all splits together.",
        ]
    groups: dict[str, list[str]] = {}
    for name in ids:
        groups.setdefault(a.split_of[name], []).append(name)
    return list(groups.values()), notes
