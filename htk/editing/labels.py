"""HLEd's commands. Definitions (DC, SB, WB, NB, IT) hold for the whole script."""

from collections import Counter
from collections.abc import Callable
from itertools import groupby, pairwise
from pathlib import Path

from ...base.errors import AvfuseError
from ...hmm.model.triphones import in_context, neighbours, split_contexts
from ...hmm.search.graph import Lexicon
from ..common.transcriptions import level_of
from ..formats.labels import Label
from .name_edits import MANY, Command, ContextSets, context_ends, read_commands, runs_of

SIZES = {
    **{
        "CH": (4, 4),
        "DC": (2, MANY),
        "DE": (1, MANY),
        "DL": (0, 1),
        "EX": (0, 0),
        "FG": (1, 1),
        "FI": (3, 3),
    },
    **{
        "IS": (2, 2),
        "IT": (0, 0),
        "LC": (0, 1),
        "ME": (2, MANY),
        "ML": (1, 1),
        "NB": (1, MANY),
        "RC": (0, 1),
    },
    **{"RE": (2, MANY), "SB": (1, 1), "SO": (0, 0), "SP": (0, 0), "TC": (0, 2), "WB": (1, MANY)},
}
SHORT = dict(zip("CXDEIFZLMVGRBSTW", "CH DC DE EX FG FI IT LC ME NB RC RE SB SO TC WB".split(), strict=True))  # noqa: SIM905


class LabelEditor:
    """An HLEd script, ready to edit each utterance's labels.

    found: what FI has counted. check: called with labels that EX cannot expand, to name the first.
    """

    def __init__(self, script: Path, lexicon: Lexicon | None, shortest_gap: float) -> None:
        commands = read_commands(script, SIZES, SHORT)
        self._lexicon, self._shortest_gap, self._sets = lexicon, shortest_gap, ContextSets(commands)
        self._boundaries, self._skipped, outside = (
            [name for command in commands if command.name == kind for name in command.arguments]
            for kind in ("WB", "NB", "SB")
        )
        self._outside = outside[-1] if outside else ""
        self._ignores_contexts = any(command.name == "IT" for command in commands)
        self.found: Counter[str] = Counter()
        self.check: Callable[..., None] = lambda _: None
        self._edits: dict[str, Callable[[list[Label], Command], list[Label]]] = {
            "DE": lambda labels, command: [label for label in labels if label.name not in command.arguments],
            "SO": lambda labels, _: sorted(labels, key=lambda label: label.start or 0),
            **{"EX": self._expand, "FG": self._fill_gaps, "FI": self._find, "IS": self._insert_ends},
            **{
                "ME": self._merge,
                "RE": self._replace,
                **dict.fromkeys(("LC", "RC", "TC"), self._add_contexts),
            },
        }
        # Consecutive changes all see the labels as they were before the first.
        self._blocks = [
            block
            for is_change, some in groupby(commands, lambda command: command.name == "CH")
            for block in ([list(some)] if is_change else ([command] for command in some))
        ]

    def edited(self, labels: list[Label]) -> list[list[Label]]:
        """Apply the script to an utterance's labels. Returns one list, or after SP one for each level."""
        level, split = 1, False
        for block in self._blocks:
            command = block[0]
            if command.name == "ML":
                level = _level_in(command, level)
            elif command.name == "DL":
                labels, level = _without_level(labels, _level_in(command, level), command), 1
            elif command.name == "SP":
                split = True
            elif command.name == "CH" or command.name in self._edits:
                labels = self._apply(labels, block) if level == 1 else self._apply_above(labels, block, level)
        return [level_of(labels, at + 1) for at in range(_depth(labels))] if split else [labels]

    def _apply(self, labels: list[Label], block: list[Command]) -> list[Label]:
        if block[0].name != "CH":
            return self._edits[block[0].name](labels, block[0])
        changed = list(labels)
        for _, (new, *pattern), _ in reversed(block):
            for at in self._places(labels, pattern):
                changed[at] = labels[at]._replace(name=new)
        return changed

    def _apply_above(self, labels: list[Label], block: list[Command], level: int) -> list[Label]:
        if block[0].name in ("EX", "FG", "IS"):
            raise AvfuseError(
                f"{block[0].place}: {block[0].name} works only on level 1.\nPut ML 1 before it."
            )
        # Their places serve as times, which labels may lack.
        placed = [label._replace(start=at, end=at) for at, label in enumerate(labels)]
        above = {
            label.start: (label.name, label.score) for label in self._apply(level_of(placed, level), block)
        }
        return [
            label._replace(
                auxiliary=label.auxiliary[: level - 2]
                + ((above[at], *label.auxiliary[level - 1 :]) if at in above else ())
            )
            for at, label in enumerate(labels)
        ]

    def _places(self, labels: list[Label], pattern: list[str]) -> list[int]:
        names = [split_contexts(label.name)[1] if self._ignores_contexts else label.name for label in labels]
        return list(self._sets.places(names, pattern, self._outside))

    def _find(self, labels: list[Label], command: Command) -> list[Label]:
        self.found[in_context(*command.arguments)] += len(self._places(labels, command.arguments))
        return labels

    def _replace(self, labels: list[Label], command: Command) -> list[Label]:
        new, *old = command.arguments
        return [label._replace(name=new) if label.name in old else label for label in labels]

    def _merge(self, labels: list[Label], command: Command) -> list[Label]:
        (new, *old), merged = command.arguments, list(labels)
        for run in runs_of(old, [label.name for label in labels]):
            merged[run] = [labels[run.start]._replace(name=new, end=labels[run.stop - 1].end)]
        return merged

    def _expand(self, labels: list[Label], _: Command) -> list[Label]:
        """Each part takes an equal share of the time."""
        if self._lexicon is not None and not all(label.name in self._lexicon for label in labels):
            self.check(labels)
        expanded = []
        for label in labels:
            names = label.name.split("_") if self._lexicon is None else self._lexicon[label.name][0].models
            for at, name in enumerate(names):
                part = Label(name) if at else label._replace(name=name)
                if label.start is not None and label.end is not None:
                    share = (label.end - label.start) / len(names)
                    part = part._replace(start=label.start + at * share, end=label.start + (at + 1) * share)
                expanded.append(part)
        return expanded

    def _fill_gaps(self, labels: list[Label], command: Command) -> list[Label]:
        filled = labels[:1]
        for before, label in pairwise(labels):
            if (
                before.end is not None
                and label.start is not None
                and label.start - before.end > self._shortest_gap
            ):
                filled.append(Label(command.arguments[0], before.end, label.start))
            filled.append(label)
        return filled

    def _insert_ends(self, labels: list[Label], command: Command) -> list[Label]:
        start, end = (labels[0].start, labels[-1].end) if labels else (None, None)
        return [Label(command.arguments[0], start, start), *labels, Label(command.arguments[1], end, end)]

    def _add_contexts(self, labels: list[Label], command: Command) -> list[Label]:
        """Where the command gives no context for an end of the utterance, the label there stays as it is."""
        names, ends = [label.name for label in labels], context_ends(command)
        lefts, rights = neighbours(names, self._boundaries, self._skipped, ends)
        kept = () if command.arguments else (0, len(names) - 1)
        return [
            label
            if at in kept or label.name in self._boundaries
            else Label(
                in_context(left * (command.name != "RC"), label.name, right * (command.name != "LC")),
                *label[1:],
            )
            for at, (left, label, right) in enumerate(zip(lefts, labels, rights, strict=True))
        ]


def _level_in(command: Command, current: int) -> int:
    text = command.arguments[0] if command.arguments else str(current)
    if not (text.isdecimal() and len(text) < 3 and int(text)):
        raise AvfuseError(f"{command.place}: the level is {text}.\nGive a number from 1 to 99.")
    return int(text)


def _depth(labels: list[Label]) -> int:
    return 1 + max((len(label.auxiliary) for label in labels), default=0)


def _without_level(labels: list[Label], level: int, command: Command) -> list[Label]:
    if _depth(labels) < max(level, 2):
        raise AvfuseError(
            f"{command.place}: some labels have no level {level}, or no other.\nRemove the command."
        )
    if level > 1:
        return [
            label._replace(auxiliary=label.auxiliary[: level - 2] + label.auxiliary[level - 1 :])
            for label in labels
        ]
    higher = (label.auxiliary[1:] for label in labels if label.auxiliary)
    return [label._replace(auxiliary=rest) for label, rest in zip(level_of(labels, 2), higher, strict=True)]
