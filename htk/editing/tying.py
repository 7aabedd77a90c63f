"""HHEd's commands that cluster states or Gaussians by the statistics of HERest -s."""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np

from ...base.arrays import Array
from ...hmm.adaptation.class_tree import grow_class_tree
from ...hmm.model.parameters import Gaussian, State, distinct
from ...hmm.model.triphones import copy_of, split_contexts
from ...hmm.training.clustering import Clusters
from ...hmm.training.trees import Limits, Question, Trees, add_unseen, grow_tree, moments_of, state_of
from ..common.output import listed, warn
from ..formats.model_lists import read_model_list
from ..formats.occupancies import read_occupancies
from ..formats.strings import as_bytes, escape, place_of
from ..formats.transforms import MOST_CLASSES, StoredTree, format_classes, format_tree
from ..formats.trees import format_trees, read_trees
from .model_script import Item
from .models import Editor

LARGEST_THRESHOLD = 1e30


class Tying:
    """Runs HHEd's commands that cluster and tie. frames: by state. least_frames: of a cluster."""

    def __init__(self, editor: Editor) -> None:
        self.editor, self.script, self.models = editor, editor.script, editor.models
        self.settings = editor.files.call.settings
        self.frames: dict[State, float] | None = None
        self.least_frames = 0.0
        self.questions: dict[str, Question] = {}
        self.idle_questions: list[str] = []
        self.trees: Trees = {}

    def load_statistics(self) -> None:
        """Run LS: load the states' occupancies that HERest -s wrote."""
        hmms = {hmm.name: hmm for hmm in self.models.hmms()} | self.models.models
        self.frames = read_occupancies(Path(self.script.word("a file of statistics")), hmms)

    def remove_outliers(self) -> None:
        """Run RO: set the fewest frames of a cluster, and load the statistics if a file is named."""
        self.least_frames = self.script.number("the least occupancy", 0, LARGEST_THRESHOLD)
        if not self.script.at_line_end():
            self.load_statistics()

    def occupancy(self, states: list[State]) -> Array:
        """Give the states' numbers of frames (states,), or raise an error if none are loaded."""
        if self.frames is None:
            self.script.fail("the command needs the states' occupancies", "Load them first, with LS or RO.")
        return np.array([self.frames.get(state, 0.0) for state in states])

    def question(self) -> None:
        """Run QS: define a question. As in HTK, one that holds for no model is dropped."""
        question = Question(self.script.word("the question's name"), self.script.patterns())
        if question.name in self.questions:
            self.script.fail(f'the question "{question.name}" exists already', "Choose another name.")
        if any(map(question.holds, self.models.models)):
            self.questions[question.name] = question
        else:
            self.idle_questions.append(question.name)

    def tree(self) -> None:
        """Run TB: grow a decision tree over the listed states, and tie those of each cluster."""
        script = self.script
        limits = Limits(script.number("the threshold", 0, LARGEST_THRESHOLD), self.least_frames)
        name, items = script.word("the macros' name"), self.editor.items("s")
        if not items:
            return
        states = [item.get() for item in items]
        if any(len(mixture.gaussians) > 1 for state in states for mixture in state.mixtures):
            script.fail("a state has several Gaussians in a stream", "Tie the states first, and then use MU.")
        names, frames = [item.owner for item in items], self.occupancy(states)
        questions = list(self.questions.values())
        answers = np.array([[question.holds(name) for name in names] for question in questions], bool)
        moments = moments_of(states, frames)
        root, clusters = grow_tree(
            moments,
            answers.reshape(len(questions), len(names)),
            questions,
            limits,
            self.settings.get("TREEMERGE", True),
        )
        for number, members in enumerate(reversed(clusters), start=1):
            pooled = state_of(moments[members].sum(axis=0), states[members[0]], self.models.floors)
            tied = self._tie(f"{name}{number}", [items[at] for at in members])
            if self.settings.get("USELEAFSTATS", True):
                # In place, as models outside the list may share the state.
                tied.mixtures = pooled.mixtures
        for leaf in root.leaves():
            leaf.state = items[leaf.members[0]].get()
        self.trees[split_contexts(names[0])[1], items[0].key] = root
        self.editor.files.call.trace(f"TB: {name}: {len(states)} states in {len(clusters)} clusters")

    def cluster(self, *, by_count: bool) -> None:
        """Cluster the listed states bottom-up and tie them: to a count (NC), or to a distance (TC)."""
        script = self.script
        limit = script.number(
            "the number of clusters" if by_count else "the threshold", by_count, LARGEST_THRESHOLD
        )
        name, items = script.word("the macros' name"), self.editor.items("s")
        if not items:
            return
        states = [item.get() for item in items]
        clusters = Clusters(states)
        clusters.reduce(*((int(limit), np.inf) if by_count else (1, limit)))
        if self.least_frames:
            clusters.absorb_outliers(self.occupancy(states), self.least_frames)
        for number, members in enumerate(clusters.members, start=1):
            self._tie(f"{name}{number}", [items[at] for at in members])

    def _tie(self, name: str, items: list[Item]) -> State:
        states = distinct(item.get() for item in items)
        self.editor.tie_items(name, items)
        if self.frames is not None:
            self.frames[items[0].get()] = float(self.occupancy(states).sum())
        return items[0].get()

    def add_unseen(self) -> None:
        """Run AU: make the set that a list names, with models from the trees for the unseen triphones."""
        path, known = Path(self.script.word("a model list")), self.models.models
        names, extended = list(read_model_list(path))[::-1], replace(self.models, models=dict(known))
        try:
            add_unseen(extended, self.trees, names)
        except KeyError:
            name = next(name for name in names if name not in extended.models)
            self.script.fail(
                f'{place_of(name, path)}: "{name}" is unseen, and its phone lacks a model or a tree',
                "Grow a tree for each of the phone's states with TB, or remove the name from the list.",
            )
        # As in HTK, each new name has a model of its own until CO joins those that are alike.
        hmms = {name: known.get(name) or replace(copy_of(extended.models[name]), name=name) for name in names}
        self.editor.replace_models(
            {hmm.name: hmm for hmm in hmms.values()}, {n: hmm.name for n, hmm in hmms.items()}
        )

    def save_trees(self) -> None:
        """Run ST: write the questions and the trees."""
        text = format_trees(self.questions.values(), self.trees)
        self.editor.outputs[Path(self.script.word("a file's name"))] = as_bytes(text)

    def load_trees(self) -> None:
        """Run LT: load questions and trees."""
        path = Path(self.script.word("a file of trees"))
        questions, trees = read_trees(path, self.editor.files.definitions.of_type("s"))
        self.questions |= {question.name: question for question in questions}
        self.trees |= trees

    def regression_classes(self) -> None:
        """Run RC: grow a regression class tree, and write it with its base classes."""
        script = self.script
        most, name = script.integer("the number of classes", 1, MOST_CLASSES), script.word("the tree's name")
        apart = set(script.gaussians(self.models)) if script.next_is("{") else set()
        if len(self.models.widths) > 1:
            script.fail(
                "regression trees are grown for one stream only", "Write base classes for each stream."
            )
        names: dict[Gaussian, str] = {}
        frames: dict[Gaussian, float] = defaultdict(float)
        owners = {state: (hmm, at) for hmm in self.models.hmms()[::-1] for at, state in enumerate(hmm.states)}
        states = self.models.states()
        for state, occupancy in zip(states, self.occupancy(states), strict=True):
            (hmm, at), (mixture,) = owners[state], state.mixtures
            for index, gaussian in enumerate(mixture.gaussians):
                names.setdefault(gaussian, f"{escape(hmm.name)}.state[{at + 2}].mix[{index + 1}]")
                frames[gaussian] += occupancy * mixture.weights[index]
        means, variances = np.array([(g.mean.values, g.variance.values) for g in names]).swapaxes(0, 1)
        first = [row for row, gaussian in enumerate(names) if gaussian in apart]
        tree, classes = grow_class_tree(means, variances, np.array([*frames.values()]), most, first)
        spelled = np.array([*names.values()])
        item_lists = ["{" + ",".join(spelled[rows]) + "}" for rows in classes]
        folder, base = self.editor.files.folder(), f"{name}.base"
        self.editor.outputs |= {
            folder / base: as_bytes(format_classes(base, self.settings.get("MMFIDMASK", "*"), item_lists)),
            folder / f"{name}.tree": as_bytes(format_tree(f"{name}.tree", StoredTree(base, tree))),
        }

    def warn_of_idle_questions(self) -> None:
        """Warn of the questions that were dropped because they hold for no model."""
        if self.idle_questions:
            warn(f"{self.script.path}: these questions hold for no model: {listed(self.idle_questions)}.")
