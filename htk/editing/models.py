"""HHEd's commands. Each reads its own arguments from the script."""

from pathlib import Path
from typing import Any

import numpy as np

from ...hmm.model.mixtures import grow, shrink
from ...hmm.model.parameters import Gaussian, Hmm, Mixture, ModelSet, Parameter, State, distinct
from ...hmm.model.triphones import copy_of, split_contexts
from ..common.model_files import ModelFiles
from ..common.output import warn
from ..formats.macros import MACRO_TYPES, Macro, Part, uses_within
from ..formats.model_lists import format_model_list, read_model_list
from ..formats.model_order import htk_ranks
from ..formats.model_reader import MOST_COMPONENTS, MOST_STATES
from ..formats.strings import place_of
from .model_script import MIXTURE, EditScript, Item

LARGEST_STREAM_WEIGHT = 1000
COLLAPSED_DEVIATIONS = 4


class Editor:
    """Runs HHEd's commands on transitions, mixtures, ties and lists of models.

    outputs: files other than models, which are written with them at the end.
    """

    def __init__(self, files: ModelFiles, models: ModelSet, script: EditScript) -> None:
        self.files, self.models, self.script = files, models, script
        self.macros = files.definitions.macros
        self.outputs: dict[Path, bytes] = {}

    def add_transition(self) -> None:
        """Run AT: give a transition a probability, and scale the rest of its row."""
        source, target = self._cell()
        probability = self.script.number("the probability", 0, 1)
        for row in self._rows(source, target):
            row[target] = 0
            if probability < 1 and not row.any():
                self.script.fail(f"state {source + 1} has no other transition to take the rest", "Give it 1.")
            row *= (1 - probability) / (row.sum() or 1)
            row[target] = probability

    def remove_transition(self) -> None:
        """Run RT: remove a transition, and scale the rest of its row."""
        source, target = self._cell()
        for row in self._rows(source, target):
            row[target] = 0
            if not row.any():
                self.script.fail(
                    f"this removes the last transition of state {source + 1}", "Add another first."
                )
            row /= row.sum()

    def _cell(self) -> tuple[int, int]:
        source = self.script.integer("the state to leave", 1, MOST_STATES)
        return source - 1, self.script.integer("the state to enter", 2, MOST_STATES) - 1

    def _rows(self, source: int, target: int) -> list[Any]:
        matrices = [matrix.values for matrix in self._parts("t")]
        if short := [len(matrix) for matrix in matrices if max(source + 1, target) >= len(matrix)]:
            self.script.fail(
                f"a model with {short[0]} states has no transition from {source + 1} to {target + 1}",
                "Correct the numbers or the item list.",
            )
        return [matrix[source] for matrix in matrices]

    def mix_up(self) -> None:
        """Run MU: split components until each mixture has so many, or with + so many more."""
        relative = self.script.next_is("+")
        size = self.script.integer("the number of components", 1, MOST_COMPONENTS)
        collapsed = _collapsed(self.models)
        for mixture in self._parts(MIXTURE):
            _grow_with_defunct(
                mixture, min(size + relative * len(mixture.weights), MOST_COMPONENTS), collapsed
            )

    def mix_down(self) -> None:
        """Run MD: merge components until each mixture has so many."""
        size = self.script.integer("the number of components", 1, MOST_COMPONENTS)
        for mixture in self._parts(MIXTURE):
            shrink(mixture, size)

    def set_stream_weight(self) -> None:
        """Run SW: set a stream's weight in the listed states, or in all."""
        script, streams = self.script, len(self.models.widths)
        stream, word = script.integer("the stream", 1, streams) - 1, script.word("the weight")
        listed = script.next_is("{")
        if word.isdigit() and word != "0" and not listed:
            script.fail(
                f"in HTK this sets the stream's width to {word}, which is not supported",
                f"To set its weight, write {word}.0.",
            )
        weight = script.checked(word, "the weight", 0, LARGEST_STREAM_WEIGHT)
        if listed:
            states = [item.get() if item.letter == "s" else item.holder for item in self.items("sw")]
        else:
            states = self.models.states()
        for state in states:
            state.exponents = state.exponents or Parameter(np.ones(streams))
            state.exponents.values[stream] = weight

    def tie(self) -> None:
        """Run TI: tie the listed items as one macro."""
        name = self.script.word("the macro's name")
        if items := self.items(MACRO_TYPES):
            self.tie_items(name, items)

    def tie_items(self, name: str, items: list[Item]) -> None:
        """Put one shared part in all these places, as a macro of this name.

        Means are averaged, variances take their largest, the broadest state is kept, and otherwise the first.
        """
        letter = items[0].letter
        if (letter, name) in self.macros:
            self.script.fail(f'the macro ~{letter} "{name}" exists already', "Choose another name.")
        parts: list[Any] = [item.get() or Parameter(np.ones(len(self.models.widths))) for item in items]
        if len({_shape(part) for part in parts}) > 1:
            self.script.fail("the items to tie differ in size", "Tie only items of one size.")
        kept = max(parts, key=lambda state: sum(_gconsts([state]).values())) if letter == "s" else parts[0]
        if letter in "uv":
            kept.values = (np.mean if letter == "u" else np.max)([part.values for part in parts], axis=0)
        for item in items:
            item.put(kept)
        old = self.macros.pop((letter, kept.name), None)
        self.files.definitions.add(Macro(letter, name, kept, old.file if old else None))
        self.forget([part for part in parts if part is not kept])

    def make_macros(self) -> None:
        """Run MM: make each listed item that has no name a macro of its own."""
        name = self.script.word("the macros' name")
        items = [item for item in self.items(MACRO_TYPES[:-1]) if item.get() and item.get().name is None]
        for number, item in enumerate(items, start=1):
            self.tie_items(f"{name}{number}", [item])

    def untie(self) -> None:
        """Run UT: give each listed item a copy of its own."""
        items = self.items("uvwtms")
        parts = [item.get() for item in items]
        for item, part in zip(items, parts, strict=True):
            if part:
                item.put(copy_of(part))
        self.forget([part for part in parts if part])

    def clone(self) -> None:
        """Run CL: replace the models with a copy of its centre phone's for each name in a list."""
        path = Path(self.script.word("a model list"))
        names, clones = read_model_list(path), {}
        for name in distinct(names.values()):
            centre = split_contexts(name)[1]
            if centre not in self.models.models:
                self.script.fail(
                    f'{place_of(name, path)}: there is no model "{centre}" to clone', "Add it to the list."
                )
            clones[name] = copy_of(self.models.models[centre])
        self.replace_models(clones, names)

    def compact(self) -> None:
        """Run CO: join the models that share all their states and transitions, and write the new list."""
        path = Path(self.script.word("a file's name"))
        alike: dict[tuple[Part, ...], Hmm] = {}
        for name, hmm in self.models.models.items():
            self.models.models[name] = alike.setdefault((hmm.transitions, *hmm.states), hmm)
        names = {name: hmm.name for name, hmm in self.models.models.items()}
        self.replace_models({hmm.name: hmm for hmm in alike.values()}, names)
        ranks = htk_ranks(names)
        order = sorted(names, key=lambda name: (ranks[name], name == names[name]))
        self.outputs[path] = format_model_list({name: names[name] for name in order}).encode()

    def replace_models(self, physical: dict[str, Hmm], names: dict[str, str]) -> None:
        """Replace all models with these physical ones. names: the physical name of each logical name."""
        old = {name: self.macros.pop((letter, name)) for letter, name in list(self.macros) if letter == "h"}
        for name, hmm in physical.items():
            self.files.definitions.add(Macro("h", name, hmm, old[name].file if name in old else None))
        self.models.models = {
            logical: physical[names[logical]] for logical in sorted(names, key=htk_ranks(names).__getitem__)
        }

    def forget(self, parts: list[Part]) -> None:
        """Drop the macros of those replaced objects that no model uses any more."""
        if named := {part for part in parts if part.name is not None}:
            hmms = self.models.hmms()
            unused = named - uses_within(hmms).keys() - set(hmms)
            for key in [key for key, macro in self.macros.items() if macro.part in unused]:
                del self.macros[key]

    def items(self, letters: str) -> list[Item]:
        """Read an item list of the allowed types, and warn if it matches nothing."""
        items = self.script.items(self.models, letters)
        if not items:
            warn(f"{self.script.place()}: the item list matches nothing.")
        return items

    def _parts(self, letter: str) -> list[Any]:
        return distinct(item.get() for item in self.items(letter))


def _shape(part: Part) -> tuple[int, ...]:
    if isinstance(part, Gaussian):
        return part.mean.values.shape
    return part.values.shape if isinstance(part, Parameter) else ()


def _gconsts(states: list[State]) -> dict[Gaussian, float]:
    return {
        gaussian: float(np.log(2 * np.pi * gaussian.variance.values).sum())
        for state in states
        for mixture in state.mixtures
        for gaussian, weight in zip(mixture.gaussians, mixture.weights, strict=True)
        if weight
    }


def _collapsed(models: ModelSet) -> set[Gaussian]:
    """Those far narrower than the others, which HTK does not split."""
    gconsts = _gconsts(models.states())
    values = np.array(list(gconsts.values()))
    least = values.mean() - COLLAPSED_DEVIATIONS * values.std()
    return {gaussian for gaussian, gconst in gconsts.items() if gconst < least}


def _grow_with_defunct(mixture: Mixture, size: int, spared: set[Gaussian]) -> None:
    """New components first take the places of those that have lost their weight."""
    alive, defunct = np.flatnonzero(mixture.weights), np.flatnonzero(mixture.weights == 0)
    if size <= len(alive):
        return
    grown = Mixture(mixture.weights[alive], [mixture.gaussians[at] for at in alive])
    grow(grown, size, spared)
    order = np.argsort([*alive, *defunct, *range(len(mixture.weights), size)][:size])
    mixture.weights, mixture.gaussians = grown.weights[order], [grown.gaussians[at] for at in order]
