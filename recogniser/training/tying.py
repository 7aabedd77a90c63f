"""From monophones' alignments to tied triphones, and to the probabilities of pronunciations and pauses."""

import copy
import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from ...base.arrays import Array
from ...base.words import SILENCE
from ...hmm.model.parameters import Hmm, ModelSet, State
from ...hmm.model.triphones import in_context
from ...hmm.model.tying import NO_CONTEXT, Tying
from ...hmm.search.graph import Lexicon, Pronunciation
from ...hmm.search.paths import BestPath
from ...hmm.training.trees import Limits, Node, Question, grow_tree, questions_from, state_of
from ...htk.formats.trees import read_questions
from ..language import Pauses
from .settings import Triphones

# In occurrences of a word: the weights of the priors on its pronunciations, and on a pause after it.
PRONUNCIATION_PRIOR, PAUSE_PRIOR = 1.0, 2.0
# In a model's name, this marks a neighbour that belongs to another word.
_OTHER_WORD = "|"


class AlignedPhones:
    """Sums up what monophones' alignments show: each triphone's frames, the pronunciations and the pauses."""

    def __init__(self, monophones: ModelSet, settings: Triphones) -> None:
        self.monophones, self.settings = monophones, settings
        self.phones = [SILENCE, *(name for name in monophones.models if name != SILENCE)]
        self._number = {name: at for at, name in enumerate(self.phones)}
        # By phone and state's place, then by left and right context: the sums of [x * x, x, 1].
        self._moments: dict[tuple[int, int], dict[tuple[int, int], Any]] = defaultdict(Counter)
        self._ways, self._paused = Counter[tuple[str, tuple[str, ...]]](), Counter[tuple[str, bool]]()

    def add(self, path: BestPath, frames: Array) -> None:
        """Add an utterance, from its alignment and its frames (frames, all streams' columns)."""
        models = [instance for instance, _, _ in path.models()]
        phones = [
            NO_CONTEXT,
            *(self._number[each.pronunciation.models[each.position]] for each in models),
            NO_CONTEXT,
        ]
        # The models go from left to right without skips, so each run of a node is the next state.
        nodes = path.network.arc_target[path.arcs]
        starts = np.flatnonzero(np.diff(nodes[path.network.node_state[nodes] >= 0], prepend=-1))
        terms = np.column_stack([np.square(frames, dtype=float), frames, np.ones(len(frames))])
        sums = iter(np.add.reduceat(terms, starts))
        for instance, left, phone, right in zip(models, phones, phones[1:], phones[2:], strict=False):
            contexts = self._context(left, instance.position == 0), self._context(right, instance.is_last)
            for place in range(len(instance.hmm.states)):
                self._moments[phone, place][contexts] += next(sums)
            if instance.is_last and instance.pronunciation.output:
                self._ways[instance.word, instance.pronunciation.models] += 1
        words = [instance for instance in models if instance.is_last]
        follows = [not each.pronunciation.output for each in words[1:]]
        self._paused.update(
            (each.word, is_paused)
            for each, is_paused in zip(words, [*follows, True], strict=True)
            if each.pronunciation.output
        )

    def _context(self, phone: int, is_across: bool) -> int:
        if not (is_across and phone):
            return phone
        return len(self.phones) + phone if self.settings.across_words else NO_CONTEXT

    def tied(self, versions: int) -> tuple[ModelSet, Tying]:
        """Grow a tree for each state of each phone, and give the models of all triphones with their tying.

        versions: in how many forms each utterance comes, which adds frames but no evidence.
        """
        limits, count = (
            Limits(versions * self.settings.gain, versions * self.settings.frames),
            len(self.phones),
        )
        given = self.settings.questions
        questions = read_questions(given) if given else questions_from(self.monophones)
        questions = [*questions, Question("word's start", ()), Question("word's end", ())]
        monophones, table = (
            copy.deepcopy(self.monophones.models),
            np.zeros((2 * count, count, 2 * count), np.int32),
        )
        models, answers = {SILENCE: monophones[SILENCE]}, self._answers(questions, "")
        names = ["", *self.phones[1:], "", *(_OTHER_WORD + name for name in self.phones[1:])]
        for phone, name in enumerate(self.phones[1:], 1):
            # Only a user's questions can ask about the phone itself.
            monophone, answers = monophones[name], self._answers(questions, name) if given else answers
            states, leaves = zip(
                *(
                    self._leaves(phone, at, state, questions, answers, limits)
                    for at, state in enumerate(monophone.states)
                ),
                strict=True,
            )
            keys = np.ravel_multi_index(leaves, list(map(len, states)))
            _, examples, numbers = np.unique(keys, return_index=True, return_inverse=True)
            table[:, phone] = len(models) + numbers.reshape(keys.shape)
            for left, right in zip(*np.unravel_index(examples, keys.shape), strict=True):
                own = [each[leaf[left, right]] for each, leaf in zip(states, leaves, strict=True)]
                hmm = Hmm(in_context(names[left], name, names[right]), own, monophone.transitions)
                models[hmm.name] = hmm
        tied = ModelSet(self.monophones.widths, models, self.monophones.floors)
        return tied, Tying(self.phones, list(models), table.astype(np.min_scalar_type(len(models))))

    def _answers(self, questions: Sequence[Question], phone: str) -> tuple[Array, Array]:
        """Ask each question of each left and each right context. Both results are (questions, contexts).

        The last two questions ask whether the word starts or ends there.
        """
        is_edge = [at == NO_CONTEXT or at >= len(self.phones) for at in range(2 * len(self.phones))]
        sides = []
        for names, edge in (
            ([f"{n}-{phone}+" for n in self.phones], -2),
            ([f"-{phone}+{n}" for n in self.phones], -1),
        ):
            within = np.array([[question.holds(name) for name in names] for question in questions])
            across = within if self.settings.across_words else within[:, :1].repeat(len(names), axis=1)
            sides.append(np.hstack([within, across]))
            sides[-1][edge] = is_edge
        return sides[0], sides[1]

    def _leaves(
        self,
        phone: int,
        place: int,
        monophone: State,
        questions: Sequence[Question],
        answers: tuple[Array, Array],
        limits: Limits,
    ) -> tuple[list[State], Array]:
        """Grow one state's tree. Gives its tied states, and the number of one by left and right context."""
        (of_left, of_right), seen = answers, self._moments[phone, place]
        leaves = np.zeros((of_left.shape[1], of_right.shape[1]), int)
        if not seen:
            return [monophone], leaves
        (lefts, rights), moments = np.array(list(seen)).T, np.array(list(seen.values()))
        root, clusters = grow_tree(moments, of_left[:, lefts] | of_right[:, rights], questions, limits)
        number = {members[0]: at for at, members in enumerate(clusters)}

        def fill(node: Node, reached: Array) -> None:
            if not node.question:
                leaves[reached] = number[node.members[0]]
                return
            says_yes = of_left[at := questions.index(node.question), :, None] | of_right[at]
            fill(node.yes, reached & says_yes)
            fill(node.no, reached & ~says_yes)

        fill(root, np.ones_like(leaves, bool))
        floors = self.monophones.floors
        return [state_of(moments[members].sum(axis=0), monophone, floors) for members in clusters], leaves

    def weighted(self, lexicon: Lexicon) -> dict[str, list[Pronunciation]]:
        """Weight each word's pronunciations by how often they were aligned, with the likeliest as 1."""
        weighted = {}
        for word, ways in lexicon.items():
            counts = [
                self._ways[word, way.models] + PRONUNCIATION_PRIOR * math.exp(way.weight) for way in ways
            ]
            weights = (math.log(count / max(counts)) for count in counts)
            weighted[word] = [way._replace(weight=weight) for way, weight in zip(ways, weights, strict=True)]
        return weighted

    def pauses(self) -> Pauses:
        """Estimate how likely a pause is after each word (Chen et al., 2015)."""
        paused = self._paused
        usual = (1 + sum(count for (_, is_paused), count in paused.items() if is_paused)) / (
            2 + paused.total()
        )
        by_word = {
            word: (paused[word, True] + PAUSE_PRIOR * usual)
            / (paused[word, True] + paused[word, False] + PAUSE_PRIOR)
            for word, _ in paused
        }
        return Pauses(usual, by_word)
