"""What the noises did: whose words were written down, and how `joint` fares in noises that it never met."""

from collections.abc import Mapping, Sequence

from ..scoring.intrusions import Text, count_intrusions
from ..scoring.outcome import Outcome, accuracy
from .section import ReportSection
from .tables import Table, number


def add_intrusions(
    section: ReportSection, outcome: Outcome, talkers: Mapping[int, Mapping[str, Text]]
) -> None:
    """Add a table of the competing talker's words in each method's output.

    talkers: by the number of a condition, and then by utterance, what the competing talker says.
    """
    unit, rows = section.unit, []
    for c, says in talkers.items():
        for m, method in enumerate(outcome.decoded):
            trials = outcome.trials(c, m)
            wrong, of_talker, by_chance = count_intrusions(
                [each.said for each in trials],
                [each.heard for each in trials],
                [says[each.id] for each in trials],
            )
            excess = 100 * (of_talker - by_chance) / max(sum(len(each.said) for each in trials), 1)
            rows.append(
                [
                    str(outcome.conditions[c]),
                    method,
                    str(wrong),
                    str(of_talker),
                    number(by_chance),
                    number(excess),
                ]
            )
    section.heading("The competing talker")
    caption = (
        f"The competing talker's {unit}s in the output. A wrong {unit} is a substitution or an insertion. "
        "Some are in the talker's sentence by chance, which the talkers of other utterances show. The last "
        f"column is the excess over chance, for 100 {unit}s of the speaker."
    )
    header = ["condition", "method", f"wrong {unit}s", "of the talker", "by chance", "excess %"]
    section.table(Table(caption, header, rows, labels=2), "competing-talker")


def add_unseen_conditions(section: ReportSection, outcome: Outcome, unseen: Sequence[bool | None]) -> None:
    """Add the accuracies in the conditions that `joint` has met in training or tuning, and in the others.

    unseen: for each condition, whether it is of a new kind; None where it is clean.
    """
    section.heading("Seen and unseen noise")
    by_condition, rows = accuracy(outcome.totals).mean(axis=0), []
    for name, wanted in ("seen", False), ("unseen", True):
        if chosen := [c for c, is_unseen in enumerate(unseen) if is_unseen is wanted]:
            listed = "; ".join(str(outcome.conditions[c]) for c in chosen)
            rows.append([name, listed, *map(number, by_condition[chosen].mean(axis=0))])
    caption = (
        f"Mean {section.unit} accuracy in percent. A condition is seen if joint met its kind of noise or "
        "fault in training or tuning, and unseen if it met nothing of that kind."
    )
    section.table(Table(caption, ["kind", "conditions", *outcome.methods], rows, labels=2), "unseen-noise")
    if True not in unseen:
        section.text(
            "No condition is of an unseen kind, so these figures flatter joint. Add one, such as a recorded "
            "noise or {reverb: 0.5}.",
            "warning",
        )
