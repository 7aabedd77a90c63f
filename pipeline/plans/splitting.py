"""Dividing a corpus as a recipe asks."""

from dataclasses import replace
from pathlib import Path

from ...base.errors import UsageError
from ...base.seeds import generator
from ...corpus.copies import Copies
from ...corpus.fixed_lists import split_by_lists
from ...corpus.splits import Split, Unit, make_splits
from ...corpus.utterances import Corpus
from ...recipe.schema import Recipe


class Splitter:
    """Divides a corpus into training and test sides, and says how it did.

    decisions: a list to which it adds what the user should be told. summary: the division, in a few words.
    unit: what the splits go by, such as "speaker", where no lists give them.
    """

    def __init__(self, recipe: Recipe, corpus: Corpus, copies: Copies, decisions: list[str]) -> None:
        self.recipe, self.corpus, self.copies, self.decisions = recipe, corpus, copies, decisions
        self.summary, self.unit = "all for training", ""

    def splits(self) -> list[Split]:
        """Make the splits that the recipe asks for. No training side keeps a copy of a tested utterance."""
        settings, utterances = self.recipe.splits, self.corpus.utterances
        if self.recipe.trained:
            self.summary = "all tested"
            return [Split("test", (), tuple(utterances))]
        if settings.by == "all":
            splits = [Split("all", tuple(utterances), ())]
        elif self._lists:
            splits, self.summary = [self._listed()], "split by lists"
        else:
            speakers = len({utterance.speaker for utterance in utterances})
            unit: Unit = "speaker" if speakers >= settings.count else "utterance"
            if settings.by != "auto":
                unit = settings.by
            elif unit == "utterance":
                few = "is one speaker" if speakers == 1 else f"are only {speakers} speakers"
                self.decisions.append(
                    f"There {few}, so the splits are by utterance: test voices are heard in training."
                )
            splits = make_splits(utterances, unit, settings.count)
            if settings.within:
                if settings.within > settings.count:
                    raise UsageError(f"splits.within: there are {settings.count} splits.\nName one of them.")
                inner = splits[settings.within - 1].train
                splits = make_splits(inner, unit, settings.count - (unit != "utterance"))
                self.decisions.append(
                    f"Development run: only the training side of split {settings.within} is used."
                )
            self.summary, self.unit = f"{len(splits)} splits by {unit}", unit
        return [self._limited(split) for split in self._purged(splits)]

    @property
    def _lists(self) -> dict[str, Path]:
        return {} if self.recipe.splits.by == "all" else self.recipe.splits.lists

    def _listed(self) -> Split:
        split = split_by_lists(self.corpus.utterances, self._lists, self.corpus.excluded)
        if unused := len(self.corpus.utterances) - len(split.train) - len(split.dev) - len(split.test):
            self.decisions.append(f"{unused} utterances are in no list, and are not used.")
        if shared := sorted({u.speaker for u in split.train} & {u.speaker for u in split.test}):
            self.decisions.append(f"Test speakers are heard in training: {len(shared)}, such as {shared[0]}.")
        if not self.recipe.splits.within:
            return split
        self.decisions.append("Development run: the dev list is tested, and the test list is not used.")
        return Split("dev", split.train, split.dev)

    def _purged(self, splits: list[Split]) -> list[Split]:
        purged = [self.copies.purged(split) for split in splits]
        dropped = [
            sorted({u.id for u in before.train} - {u.id for u in after.train})
            for before, after in zip(splits, purged, strict=True)
        ]
        for split in (split for split in purged if not split.train):
            self.corpus.faults.append(
                f"split {split.name}: every training utterance is a copy of a tested one, or overlaps one.\n"
                "Give each utterance files of its own, or times that do not overlap."
            )
            return splits
        if any(dropped):
            self.decisions.append(
                f"Up to {max(map(len, dropped))} utterances, such as {min(filter(None, dropped))[0]}, "
                "are left out of a split's training, as they are copies of tested ones or overlap them."
            )
        return purged

    def _limited(self, split: Split) -> Split:
        if self.recipe.splits.train_limit is None:
            return split
        order = generator(self.recipe.seed, "train_limit", split.name).permutation(len(split.train))
        return replace(
            split, train=tuple(split.train[i] for i in sorted(order[: self.recipe.splits.train_limit]))
        )
