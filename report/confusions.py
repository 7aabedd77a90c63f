"""Which words are taken for which."""

from collections import Counter

import numpy as np
from matplotlib.colors import PowerNorm

from ..scoring.alignment import Pair
from ..scoring.outcome import Outcome
from .section import ReportSection
from .tables import Table

MOST_WORDS_DRAWN = 60
MOST_ERRORS_LISTED = 8
LONGEST_LABEL = 14


def add_confusions(section: ReportSection, outcome: Outcome) -> None:
    """Drawn for each stream and the last method in the first condition; the CSV has all."""
    counted = {
        (c, m): sum((split.pairs[c][m] for split in outcome.splits), Counter[Pair]())
        for c, m in np.ndindex(len(outcome.conditions), len(outcome.decoded))
    }
    data: list[list[object]] = [["method", "noise", "snr", "video", "said", "recognised", "count"]]
    for (c, m), pairs in counted.items():
        listed = sorted((said or "", heard or "", count) for (said, heard), count in pairs.items())
        data += [[outcome.decoded[m], *outcome.conditions[c], *row] for row in listed]
    section.save(Table("", [], [], data=data), "confusions")

    shown = {
        method: counted[0, m]
        for m, method in enumerate(outcome.decoded)
        if method in outcome.streams or method == outcome.decoded[-1]
    }
    section.heading("Confusions")
    rows = [[method, ", ".join(_commonest_errors(pairs))] for method, pairs in shown.items()]
    section.table(Table(f"The commonest errors: {outcome.conditions[0]}.", ["method", "errors"], rows, 2))
    words = _words(list(shown.values()))
    for group in [shown] if len(words) <= 12 else [{method: pairs} for method, pairs in shown.items()]:
        _draw(section, group, words, str(outcome.conditions[0]))


def _commonest_errors(pairs: Counter[Pair]) -> list[str]:
    errors = sorted((-n, said or "∅", heard or "∅") for (said, heard), n in pairs.items() if said != heard)
    return [f"{said} → {heard} ({-n})" for n, said, heard in errors[:MOST_ERRORS_LISTED]] or ["none"]


def _words(methods: list[Counter[Pair]]) -> list[str]:
    """All words, or of too many those that are in most errors."""
    errors: Counter[str] = Counter()
    for (said, heard), count in (item for pairs in methods for item in pairs.items()):
        errors.update({word: count * (said != heard) for word in (said, heard) if word})
    worst = sorted(errors, key=lambda word: (-errors[word], word))[:MOST_WORDS_DRAWN]
    # Letters come apart from words, as they are confused among themselves.
    return sorted(worst, key=lambda word: (len(word) > 1, word))


def _draw(
    section: ReportSection, methods: dict[str, Counter[Pair]], words: list[str], condition: str
) -> None:
    name = f"confusions-{next(iter(methods))}" if len(methods) == 1 else "confusions"
    caption = (
        f"Confusions of {', '.join(methods)}: {condition}. Each row is shaded by its shares; "
        "∅ stands for a deletion or an insertion."
    )
    side = 1.3 + 0.115 * len(words) + 0.8 * (len(words) <= 12)
    labels = [word[:LONGEST_LABEL] for word in words] + ["∅"]
    with section.figure(name, caption, side, side * len(methods)) as figure:
        grid = figure.subplots(1, len(methods), squeeze=False)[0]
        for axes, (method, pairs) in zip(grid, methods.items(), strict=True):
            counts = np.array([[pairs[said, heard] for heard in (*words, None)] for said in (*words, None)])
            totals = counts.sum(axis=1, keepdims=True)
            # Insertions are set against the usual word's count, or a single one would look like many.
            totals[-1] = totals[:-1].mean()
            axes.imshow(counts / totals.clip(min=1), "Blues", PowerNorm(0.5, 0, 1), interpolation="none")
            axes.set_xticks(range(len(labels)), labels, rotation=90, fontsize=7)
            axes.set_yticks(range(len(labels)), labels, fontsize=7)
            axes.tick_params(length=0)
            axes.set(title=method, xlabel="recognised", ylabel="said")
