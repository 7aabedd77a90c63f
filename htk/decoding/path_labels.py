"""A best path as HVite's labels: of words, of models (-m) or of states (-f), in the style of -o."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from ...hmm.model.state_table import StateTable
from ...hmm.model.triphones import split_contexts
from ...hmm.search.network import ModelInstance
from ...hmm.search.paths import BestPath, WordSpan
from ..formats.labels import Label

STYLE_LETTERS = "NCSTWMX"
NEGLIGIBLE_SCORE = 1e-9
Level = tuple[str, float | None]


class _Model(NamedTuple):
    """One model on a path. last: the step that leaves it. weight: the graph's since the model before."""

    instance: ModelInstance
    last: int
    start: int
    end: int
    score: float
    weight: float


class _Walk:
    """A path by steps. before: the acoustic score up to each step."""

    def __init__(self, path: BestPath, table: StateTable, penalty: float) -> None:
        self._path, self._table, network, self._penalty = path, table, path.network, penalty
        self._instances = network.arc_instance[path.arcs]
        self._is_exit = network.arc_leaves[path.arcs]
        self._weights = network.arc_weight[path.arcs].cumsum()
        self.before = np.concatenate([[0.0], path.totals - self._weights])

    @cached_property
    def _steps(self) -> list[list[Any]]:
        """For `states`, as lists, whose items are quicker to get than those of arrays."""
        network, arcs = self._path.network, self._path.arcs
        numbers = network.node_number[network.arc_target[arcs]] + 1
        transitions = self._table.log_transitions[network.arc_cell[arcs]]
        frames, exits = np.append(0, self._path.frames), np.append(self._is_exit, False)
        return [values.tolist() for values in (numbers, transitions, frames, exits, self.before)]

    def models(self) -> Iterator[_Model]:
        exits, instances = self._is_exit.nonzero()[0], self._path.network.instances
        columns = (
            values[exits].tolist()
            for values in (self._instances, self._path.frames, self.before[1:], self._weights)
        )
        start, score_before, weight_before = 0, 0.0, 0.0
        for last, instance, end, score, weight in zip(exits.tolist(), *columns, strict=True):
            yield _Model(instances[instance], last, start, end, score - score_before, weight - weight_before)
            start, score_before, weight_before = end, score, weight

    def states(self, last: int, frames: int, *, with_rest: bool) -> Iterator[tuple[int, int, int, float]]:
        """Number, first frame, frames and score of each state of the model that step `last` leaves.

        A state's score includes the transition out of it. With `with_rest`, as no model's score is shown,
        the last also takes the skipped models that follow, and at a word's end its pronunciation's weight.
        """
        first, (numbers, transitions, frames_before, is_exit, before) = last - frames, self._steps
        entries = [step for step in range(first, last) if step == first or numbers[step] != numbers[step - 1]]
        for entry, leaving in pairwise([*entries, last]):
            charged, takes_rest = leaving, with_rest and leaving == last
            while takes_rest and is_exit[charged + 1]:
                charged += 1
            score = before[charged] + transitions[charged] - before[entry]
            score -= transitions[entry] if entry > first else 0.0
            if takes_rest and (instance := self._path.network.instances[self._instances[charged]]).is_last:
                score += instance.pronunciation.weight - self._penalty
            yield numbers[entry], frames_before[entry], leaving - entry, score


@dataclass(frozen=True)
class Style:
    """How a path is written as labels: by words, models (-m) or states (-f), and with the letters of -o.

    letters: N scores per frame, C centred times; no S scores, T times, W words, M models, X contexts.
    """

    models: bool
    states: bool
    letters: str
    penalty: float = 0.0

    def labels(self, path: BestPath, table: StateTable, period: float) -> list[Label]:
        """Turn a best path into labels. period: of a frame, in units of 100 ns."""
        if self.models or self.states:
            return list(self._below_words(_Walk(path, table, self.penalty), period))
        return self.of_words(path.words(), period)

    def of_words(self, spans: Iterable[WordSpan], period: float) -> list[Label]:
        """Turn words into labels, without those that have no output."""
        return [
            self._label(
                [(span.output, self._score(span.score, span.end - span.start))], span.start, span.end, period
            )
            for span in spans
            if span.output
        ]

    def _below_words(self, walk: _Walk, period: float) -> Iterator[Label]:
        models = list(walk.models())
        # A word's first model shows the link's weight and the penalty, but not the pronunciation's weight.
        language = {
            last: weight + self.penalty - instance.is_last * instance.pronunciation.weight
            for instance, last, _, _, _, weight in models
            if instance.position == 0
        }
        # HTK leaves out a column of scores that are all zero.
        weighted = any(abs(score) > NEGLIGIBLE_SCORE for score in language.values())
        for (hmm, word, _, position), last, start, end, score, _ in models:
            name = split_contexts(hmm.name)[1] if "X" in self.letters else hmm.name
            levels: list[Level] = [(name, self._score(score, end - start))]
            if position == 0 and "W" not in self.letters:
                levels.append((word, language[last] if weighted else None))

            if self.states:
                above = levels if self.models and "M" not in self.letters else levels[1:]
                for number, first, frames, score in walk.states(last, end - start, with_rest=not self.models):
                    own = (f"s{number}" if self.models else f"{name}[{number}]", self._score(score, frames))
                    yield self._label([own, *above], first, first + frames, period)
                    above = []
            elif hmm.states:
                yield self._label(levels, start, end, period)

    def _score(self, score: float, frames: int) -> float:
        return float(score) / (max(frames, 1) if "N" in self.letters else 1)

    def _label(self, levels: list[Level], start: int, end: int, period: float) -> Label:
        letters = self.letters
        (name, score), *above = [(name, None) for name, _ in levels] if "S" in letters else levels
        if "T" in letters:
            return Label(name, None, None, score, tuple(above))
        inset = 0.5 if "C" in letters else 0
        return Label(
            name, round((start + inset) * period), round((end - inset) * period), score, tuple(above)
        )
