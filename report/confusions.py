"""Which words are taken for which."""

from collections import Counter

import numpy as np
from matplotlib.colors import PowerNorm
from matplotlib.transforms import offset_copy

from ..base.arrays import Array
from ..scoring.alignment import Pair
from ..scoring.errors import ranked_errors, times_said
from ..scoring.outcome import Outcome
from .section import ReportSection
from .style import WIDTH, wrapped
from .tables import LABEL_COLUMNS, Table

# An alphabet just fits a paper's column. Of more words, fewer are drawn, as their counts are longer.
MOST_WORDS_DRAWN_WHOLE = 26
WORDS_CHOSEN = 17
LONGEST_LABEL = 12
OTHERS, NOTHING = "(other)", "∅"


def add_confusions(section: ReportSection, outcome: Outcome) -> None:
    """Add the confusion matrices of each stream and of the last method, in the first condition.

    The CSV file has the counts of all methods and conditions.
    """
    data: list[list[object]] = [["method", *LABEL_COLUMNS, "said", "recognised", "count"]]
    for c, m in np.ndindex(len(outcome.conditions), len(outcome.decoded)):
        listed = sorted((said or "", heard or "", n) for (said, heard), n in outcome.pairs(c, m).items())
        data += [[outcome.decoded[m], *outcome.conditions[c], *row] for row in listed]
    section.heading("Confusions")
    section.save(Table("", [], [], data=data), "confusions")
    for m in outcome.analysed:
        _draw(section, outcome.decoded[m], outcome.pairs(0, m), str(outcome.conditions[0]))


def _words(pairs: Counter[Pair]) -> list[str]:
    """All words; or of too many, those of the commonest errors."""
    every = dict.fromkeys(word for pair in (*ranked_errors(pairs), *pairs) for word in pair if word)
    if len(every) <= MOST_WORDS_DRAWN_WHOLE:
        return sorted(every)
    # Letters come apart from words, as they are confused among themselves.
    return [*sorted(list(every)[:WORDS_CHOSEN], key=lambda word: (len(word) > 1, word)), OTHERS]


def _matrix(pairs: Counter[Pair], words: list[str]) -> tuple[Array, Array]:
    """Counts (said, heard), with nothing last; and the same in percent of the word that was said."""
    place: dict[str | None, int] = {word: at for at, word in enumerate([*words, None])}
    counts, totals = np.zeros((len(place), len(place)), int), times_said(pairs)
    for (said, heard), count in pairs.items():
        if said in place or said != heard:
            counts[place.get(said, -2), place.get(heard, -2)] += count
    sums = [
        totals[word] if word != OTHERS else sum(totals[w] for w in totals if w not in place) for word in words
    ]
    # Insertions are set against the usual word's count, or a single one would look like many.
    sums.append(totals.total() // max(1, len(totals)))
    return counts, 100 * counts / np.maximum(sums, 1)[:, None]


def _draw(section: ReportSection, method: str, pairs: Counter[Pair], condition: str) -> None:
    words = _words(pairs)
    counts, shares = _matrix(pairs, words)
    caption = (
        f"Confusions of {method}: {condition}. Cells have counts; {NOTHING} is a deletion or an insertion."
    )
    if OTHERS in words:
        caption += (
            f" These are the {section.unit}s of its commonest errors; {OTHERS} has the errors of the rest."
        )
    labels = [word[:LONGEST_LABEL] for word in words] + [NOTHING]
    points = 72 * (WIDTH - 0.3 - 0.06 * max(map(len, labels))) / len(labels)
    with section.figure(f"confusions-{method}", caption, WIDTH + 0.55) as figure:
        axes, scale = figure.subplots(2, height_ratios=[36, 1])
        norm = PowerNorm(0.5, 0, 100)
        # As one picture, since a patch for each cell is slow.
        shades = axes.imshow(shares, "Blues", norm, aspect="auto", interpolation="none")
        for row, column in np.argwhere(counts):
            text, colour = str(counts[row, column]), "white" if shares[row, column] > 35 else "black"
            size = min(7, 1.45 * points / len(text), 0.8 * points)
            axes.text(column, row, text, ha="center", va="center", size=size, color=colour, in_layout=False)
        # Plain text in place of ticks, which take most of a figure's time.
        left = offset_copy(axes.get_yaxis_transform(), figure, x=-2, units="points")
        below = offset_copy(axes.get_xaxis_transform(), figure, y=-2, units="points")
        for at, label in enumerate(labels):
            axes.text(0, at, label, ha="right", va="center", transform=left)
            axes.text(at, 0, label, ha="center", va="top", rotation=90 * (len(label) > 1), transform=below)
        gap = 7 + 3.8 * max(map(len, labels))
        axes.set(xticks=[], yticks=[], title=wrapped(f"{method}: {condition}", 50, 1))
        axes.set_xlabel("recognised", labelpad=gap)
        axes.set_ylabel("said", labelpad=gap)
        label = f"share of the {section.unit} that was said (%)"
        figure.colorbar(
            shades, scale, orientation="horizontal", label=label, ticks=[0, 1, 5, 10, 25, 50, 100]
        )
