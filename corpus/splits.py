"""Dividing a corpus into training and test sides, the same way on every machine."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from ..base.errors import AvfuseError
from .utterances import Utterance

Unit = Literal["speaker", "utterance", "repetition"]
FEWEST_SPEAKERS_TO_HOLD_OUT = 3


@dataclass(frozen=True)
class Split:
    """One division of a corpus into a training side and a test side.

    dev: a development set, where lists give one. Settings are then chosen on it, and not on a part of the
    training side.
    """

    name: str
    train: tuple[Utterance, ...]
    test: tuple[Utterance, ...]
    dev: tuple[Utterance, ...] = ()

    @property
    def tests_new_speakers(self) -> bool:
        """Tell whether no test speaker is trained on. A model that is tested on nobody is for anybody."""
        return not {u.speaker for u in self.train} & {u.speaker for u in self.test}


def effective_speakers(utterances: Sequence[Utterance]) -> float:
    """Count the speakers as if they had equal shares: one who says nearly everything makes it nearly 1."""
    counts = Counter(utterance.speaker for utterance in utterances).values()
    return len(utterances) ** 2 / max(sum(count**2 for count in counts), 1)


def make_splits(utterances: Sequence[Utterance], by: Unit, count: int) -> list[Split]:
    """Divide utterances into `count` splits for cross-validation, by speaker, utterance or repetition.

    These units are sorted by code point. Unit i, counted from 0, is tested in split i mod count + 1.
    """
    units = [_unit(utterance, by) for utterance in utterances]
    fold = {unit: index % count for index, unit in enumerate(sorted(set(units)))}
    if len(fold) < count:
        way_out = f"Set splits.count to {len(fold)}" if len(fold) > 1 else "Add recordings"
        raise AvfuseError(
            f"splits: the corpus has {len(fold)} {by}{'s' * (len(fold) != 1)}, "
            f"fewer than the {count} splits.\n"
            f"{way_out}, or set splits.by to {'speaker' if by == 'utterance' else 'utterance'}."
        )
    return [
        Split(
            str(index + 1),
            tuple(u for u, unit in zip(utterances, units, strict=True) if fold[unit] != index),
            tuple(u for u, unit in zip(utterances, units, strict=True) if fold[unit] == index),
        )
        for index in range(count)
    ]


def held_out(training: Sequence[Utterance], count: int) -> list[Split]:
    """Split a training side again, to see how its models do on speech that they have not heard.

    Whole speakers are held out where there are enough. There are at most `count` parts.
    """
    speakers = len({utterance.speaker for utterance in training})
    if speakers >= FEWEST_SPEAKERS_TO_HOLD_OUT:
        return make_splits(training, "speaker", min(count, speakers))
    return make_splits(training, "utterance", min(count, len(training))) if len(training) > 1 else []


def in_pairs(parts: Sequence[Split], own: int) -> list[Split]:
    """Order a split's held-out parts as a round robin among the splits, so that splits can share models.

    own: the split's number, from 0. Of six splits, each one's five parts are the others' test sides. Two
    splits that hold out each other's test side at the same turn need the same models, which are trained
    once.
    """

    def turn(place: int) -> int:
        low, high = sorted((own, place + (place >= own)))
        return (low + (low if high == len(parts) else high)) % len(parts)

    return [parts[place] for place in sorted(range(len(parts)), key=turn)]


def _unit(utterance: Utterance, by: Unit) -> str:
    unit = {"speaker": utterance.speaker, "utterance": utterance.id, "repetition": utterance.repetition}[by]
    if not unit:
        raise AvfuseError(
            f"{utterance.origin}: it has no {by} to split by.\nSet splits.by to speaker or utterance."
        )
    return unit
