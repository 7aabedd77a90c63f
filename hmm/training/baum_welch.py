"""Embedded Baum-Welch: a first estimate, then passes of accumulate and update while mixtures grow."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...base.arrays import Array
from ...base.errors import AvfuseError
from ...base.progress import tell_progress
from ..model.mixtures import grow
from ..model.parameters import ModelSet
from ..model.state_table import StateTable
from ..model.tying import Tying
from ..search.graph import Lexicon, transcript
from ..search.network import Network, compile_network
from ..search.spelling import contexts_of
from .smoothing import Smoothing, smooth
from .statistics import Statistics, accumulate, accumulate_labelled
from .update import UpdateRule, update

# The floors keep every state and component in use, however little data it gets.
RULE = UpdateRule(weight_floor=1e-5, transition_floor=1e-4)
# Compiling a network costs a third of a pass over it; keeping all would make memory grow with the corpus.
NETWORKS_KEPT = 2000
NO_SMOOTHING = Smoothing()
# A doubling costs passes over all the data, so it is not made for silence and a few other states alone.
LEAST_SHARE_GROWING = 0.1


class TrainingUtterance(NamedTuple):
    """An utterance to train on: its name for messages, its words, and each stream's (frames, width)."""

    name: str
    words: tuple[str, ...]
    streams: Sequence[Array]


class Pass(NamedTuple):
    """The record of one training pass.

    log_likelihood: weighted, per frame, of the models as they were before this pass.
    """

    components: int
    log_likelihood: float


@dataclass(frozen=True)
class Schedule:
    """How many passes of Baum-Welch there are, and how the mixtures grow between them.

    There are `passes` with one Gaussian, then `passes_per_split` after each doubling up to `components`.

    frames_per_component: where it is given, a state gets no more components than it has frames for.
    """

    passes: int
    components: int = 1
    passes_per_split: int = 0
    frames_per_component: float | None = None

    def __iter__(self) -> Iterator[tuple[int, int]]:
        yield 1, self.passes
        for doubling in range(1, (self.components - 1).bit_length() + 1):
            yield min(2**doubling, self.components), self.passes_per_split

    def sizes(self, components: int, occupancy: Array) -> Array:
        """Give each state's number of components at this stage, from its frames. Both are (states,)."""
        if self.frames_per_component is None:
            return np.full(len(occupancy), components)
        return np.rint(occupancy / self.frames_per_component).clip(1, components).astype(int)


class Subsets(NamedTuple):
    """Parts of the training data that stand in for the whole in early passes.

    utterances: gives those of the pass with that number. share: the fraction of the data in each part.
    """

    utterances: Callable[[int], Iterable[TrainingUtterance]]
    share: float


class Transcripts:
    """The networks of word sequences. The pause, if any, is allowed at both ends and between words."""

    def __init__(self, lexicon: Lexicon, pause: str | None, tying: Tying | None = None) -> None:
        self.lexicon, self.pause, self.tying = lexicon, pause, tying
        self._kept: dict[tuple[str, ...], Network] = {}

    def network(self, words: tuple[str, ...], table: StateTable) -> Network:
        """Compile the network of a transcript, or reuse it from an earlier pass."""
        if words in self._kept:
            return self._kept[words]
        graph = transcript(words).with_optional(self.pause) if self.pause else transcript(words)
        network = compile_network(graph, self.lexicon, table, contexts_of(self.tying))
        if len(self._kept) < NETWORKS_KEPT:
            self._kept[words] = network
        return network


def start_from_labels(
    models: ModelSet, labelled: Iterable[tuple[Sequence[Array], Array]], smoothing: Smoothing = NO_SMOOTHING
) -> None:
    """Give each state the mean and variance of the frames labelled with its number, if it has any."""
    table = StateTable(models)
    statistics = Statistics.empty(table)
    for streams, states in labelled:
        accumulate_labelled(statistics, table, streams, states)
    update(table, statistics, RULE)
    smooth(table, statistics, smoothing)


def baum_welch(
    models: ModelSet,
    examples: Callable[[], Iterable[TrainingUtterance]],
    transcripts: Transcripts,
    exponents: Sequence[float],
    schedule: Schedule,
    beam: float = math.inf,
    smoothing: Smoothing = NO_SMOOTHING,
    subsets: Subsets | None = None,
) -> list[Pass]:
    """Train in place. `examples` is called once for each pass, so that they can stream from disk.

    subsets: where they are given, only the last pass at each number of components takes all the examples.
    """
    history: list[Pass] = []
    occupancy = np.zeros(len(models.states()))
    for components, passes in schedule:
        sizes = schedule.sizes(components, occupancy)
        if np.mean(sizes > components // 2) < LEAST_SHARE_GROWING:
            break
        for state, size in zip(models.states(), sizes.tolist(), strict=True):
            for mixture in state.mixtures:
                grow(mixture, size)
        for remaining in reversed(range(passes)):
            tell_progress(f"pass {len(history) + 1}")
            subset = subsets if remaining else None
            table = StateTable(models)
            statistics = Statistics.empty(table)
            for name, words, streams in subset.utterances(len(history)) if subset else examples():
                network = transcripts.network(words, table)
                if not math.isfinite(accumulate(statistics, table, network, streams, exponents, beam)):
                    raise AvfuseError(
                        f"{name}: no path through its models fits its {len(streams[0])} frames.\n"
                        "Check its transcript, or use fewer states."
                    )
            if subset:
                statistics.sums /= subset.share
            update(table, statistics, RULE)
            smooth(table, statistics, smoothing)
            occupancy = statistics.state_occupancy(table)
            history.append(Pass(components, statistics.log_likelihood / statistics.frames))
    return history
