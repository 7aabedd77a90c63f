"""A best path as HVite's labels: of words, of models (-m) or of states (-f), in the style of -o."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ...hmm.pool import Pool
from ...hmm.recursions import JUNCTION
from ...hmm.viterbi import BestPath
from ..formats.labels import Label
from ..formats.model_lists import split_contexts

STYLE_LETTERS = "NCSTWMX"
Level = tuple[str, float | None]


@dataclass(frozen=True)
class Style:
    """letters: N scores per frame, C centred times; no S scores, T times, W words, M models, X contexts."""

    models: bool
    states: bool
    letters: str

    def labels(self, path: BestPath, pool: Pool, period: float) -> list[Label]:
        if self.models or self.states:
            return list(self._below_words(path, pool, period))
        return [
            self._label(
                [(span.output, self._score(span.score, span.end - span.start))], span.start, span.end, period
            )
            for span in path.words()
            if span.output
        ]

    def _below_words(self, path: BestPath, pool: Pool, period: float) -> Iterator[Label]:
        network = path.network
        nodes, instances = network.arc_target[path.arcs], network.arc_instance[path.arcs]
        weights = network.arc_weight[path.arcs]
        # The acoustic score before each arc, and where an arc ends before its frame is scored.
        before = np.concatenate([[0.0], path.totals - weights.cumsum()])
        arriving = before[:-1] + pool.log_transitions[network.arc_cell[path.arcs]]
        exits = np.flatnonzero((network.node_state[nodes] == JUNCTION) & (instances >= 0)).tolist()

        start = 0
        for previous, last in pairwise([-1, *exits]):
            hmm, word, pronunciation, position = network.instances[instances[last]]
            end = int(path.frames[last])
            name = split_contexts(hmm.name)[1] if "X" in self.letters else hmm.name
            levels: list[Level] = [(name, self._score(before[last + 1] - before[previous + 1], end - start))]
            if position == 0 and "W" not in self.letters:
                language = weights[previous + 1 : last + 1].sum() - pronunciation.weight
                levels.append((word, float(language) if abs(language) > 1e-9 else None))

            if self.states:
                steps = range(last - (end - start), last)
                entries = [step for step in steps if step == steps[0] or nodes[step] != nodes[step - 1]]
                above = levels if self.models and "M" not in self.letters else levels[1:]
                for entry, leaving in pairwise([*entries, last]):
                    number = network.node_number[nodes[entry]] + 1
                    score = arriving[leaving] - (before[entry] if entry == entries[0] else arriving[entry])
                    own = (
                        f"s{number}" if self.models else f"{name}[{number}]",
                        self._score(score, leaving - entry),
                    )
                    first = int(path.frames[entry]) - 1
                    yield self._label([own, *above], first, first + leaving - entry, period)
                    above = []
            elif hmm.states:
                yield self._label(levels, start, end, period)
            start = end

    def _score(self, score: float, frames: int) -> float:
        return float(score) / (max(frames, 1) if "N" in self.letters else 1)

    def _label(self, levels: list[Level], start: int, end: int, period: float) -> Label:
        if "S" in self.letters:
            levels = [(name, None) for name, _ in levels]
        label = Label(levels[0][0], score=levels[0][1], auxiliary=tuple(levels[1:]))
        if "T" in self.letters:
            return label
        inset = 0.5 if "C" in self.letters else 0
        return label._replace(start=round((start + inset) * period), end=round((end - inset) * period))
