"""Where the errors are: the commonest ones, the worst utterances, and the accuracy of each word."""

from collections.abc import Sequence

from ..scoring.alignment import align
from ..scoring.errors import Error, commonest_errors, times_said
from ..scoring.outcome import Outcome, Trial
from .inspection import inspect_command
from .section import ReportSection
from .tables import Table, number
from .vocabulary import Vocabulary
from .word_errors import marked_errors

ERRORS_LISTED = 10
ERRORS_WITH_A_COMMAND = 3
UTTERANCES_LISTED = 10
WORDS_SHOWN = 12


def add_errors(
    section: ReportSection, outcome: Outcome, vocabulary: Vocabulary, options: Sequence[Sequence[str]]
) -> None:
    """Add the last method's commonest errors and worst utterances, and each word's accuracy.

    options: for each condition, the options with which `avfuse inspect` shows an error. Empty for none.
    """
    section.heading("Errors")
    _add_condition(section, outcome, 0, vocabulary, options, save=True)
    _add_words(section, outcome, vocabulary)
    if len(outcome.conditions) > 1:
        with section.folded("The errors in the other conditions"):
            for c in range(1, len(outcome.conditions)):
                with section.folded(str(outcome.conditions[c])):
                    _add_condition(section, outcome, c, vocabulary, options, save=False)


def _add_condition(
    section: ReportSection,
    outcome: Outcome,
    c: int,
    vocabulary: Vocabulary,
    options: Sequence[Sequence[str]],
    save: bool,
) -> None:
    m = len(outcome.decoded) - 1
    what = f"{outcome.decoded[m]}: {outcome.conditions[c]}"
    if not (errors := commonest_errors(outcome, c, m, ERRORS_LISTED)):
        section.text(f"There are no errors of {what}.")
        return
    section.table(_error_table(errors, what, vocabulary), "commonest-errors" * save)
    if options:
        section.text("To hear and see the commonest, run these in the folder of this report:")
        chosen = errors[:ERRORS_WITH_A_COMMAND]
        section.text("\n".join(inspect_command(error.utterances[0], options[c]) for error in chosen), "code")
    section.table(_worst_utterances(outcome.trials(c, m), what, section.unit), "worst-utterances" * save)


def _error_table(errors: Sequence[Error], what: str, vocabulary: Vocabulary) -> Table:
    streams = list(errors[0].alone)
    # An isolated word has no place in a sentence.
    has_places = any(error.places for error in errors)
    header = [
        "said",
        "recognised",
        "as in",
        *["most often"] * has_places,
        "times",
        "said in all",
        *(f"{name} right" for name in streams),
    ]
    rows = [
        [
            *(error.said or "∅", error.heard or "∅", error.utterances[0]),
            *["".join(f"{at} ({count})" for at, count in error.places.most_common(1) if count > 1)]
            * has_places,
            *(str(error.times), str(error.of or ""), *map(str, error.alone.values())),
            *vocabulary.cells(error.said or error.heard or ""),
        ]
        for error in errors
    ]
    caption = f"The commonest errors of {what}. ∅ is a deletion or an insertion."
    if streams:
        caption += " Right: in how many of these cases a stream alone makes no error there."
    return Table(f"{caption} {vocabulary.legend}", [*header, *vocabulary.header], rows, 3 + has_places)


def _worst_utterances(trials: Sequence[Trial], what: str, unit: str) -> Table:
    wrong = sorted((t for t in trials if t.errors), key=lambda t: (-t.errors, len(t.said), t.id))
    rows = [
        [t.id, t.speaker, marked_errors(align(t.said, t.heard)), str(t.errors), str(len(t.said))]
        for t in wrong[:UTTERANCES_LISTED]
    ]
    caption = f"The worst utterances of {what}. {len(wrong):,} of {len(trials):,} have an error."
    return Table(caption, ["utterance", "speaker", "said → recognised", "errors", f"{unit}s"], rows, 3)


def _add_words(section: ReportSection, outcome: Outcome, vocabulary: Vocabulary) -> None:
    def percent(c: int) -> dict[str, list[float]]:
        pairs = [outcome.pairs(c, m) for m in range(len(outcome.decoded))]
        return {word: [100 * each[word, word] / said[word] for each in pairs] for word in said}

    said = times_said(outcome.pairs(0, 0))
    first = percent(0)
    rows = [
        [word, str(said[word]), *vocabulary.cells(word), *map(number, first[word])]
        for word in sorted(said, key=lambda word: (first[word][-1], word))
    ]
    data: list[list[object]] = [["condition", section.unit, "said", *outcome.decoded]]
    for c, condition in enumerate(outcome.conditions):
        data += [[condition, w, said[w], *(f"{x:.2f}" for x in row)] for w, row in sorted(percent(c).items())]
    header = [section.unit, "said", *vocabulary.header, *outcome.decoded]
    caption = (
        f"Accuracy by {section.unit} (%), the worst of {outcome.decoded[-1]} first: {outcome.conditions[0]}. "
        f"Insertions do not count here. {vocabulary.legend}"
    )
    section.table(Table(caption, header, rows[:WORDS_SHOWN]))
    section.save(Table(caption, header, rows, data=data), f"by-{section.unit}")
    if rows[WORDS_SHOWN:]:
        with section.folded(f"The other {section.unit}s"):
            section.table(Table("", header, rows[WORDS_SHOWN:]))
