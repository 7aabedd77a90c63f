"""HHEd's commands that change the whole set: its streams, its options and its variance floors."""

from pathlib import Path

import numpy as np

from ...base.arrays import Array
from ...base.errors import AvfuseError
from ...hmm.model.parameters import Gaussian, Mixture, Parameter, distinct
from ..formats.conversion import standard_streams, stream_columns
from ..formats.macros import Definitions, Macro
from ..formats.model_reader import MOST_COLUMNS, MOST_STREAMS, read_definitions
from ..formats.parameters import Kind
from .tying import LARGEST_THRESHOLD, Tying


class Reshaper:
    """Runs HHEd's commands that change the whole model set."""

    def __init__(self, tying: Tying) -> None:
        self.tying, self.editor, self.script, self.models = tying, tying.editor, tying.script, tying.models
        self.definitions = self.editor.files.definitions

    def rename_set(self) -> None:
        """Run RN: set the model set's identifier."""
        self.definitions.identifier = self.script.word("the set's name")

    def set_kind(self) -> None:
        """Run SK: set the parameter kind that the models expect."""
        word = self.script.word("a parameter kind")
        try:
            self.definitions.kind = Kind.parse(word).minus("CK")
        except AvfuseError:
            self.script.fail(f"{word} is not a parameter kind", "Write one such as MFCC_E_D_A.")

    def set_sharing(self) -> None:
        """Run HK: accept the two kinds of Gaussian mixture system, which need no change here."""
        if (word := self.script.word("a kind of set")) not in ("PLAINHS", "SHAREDHS"):
            self.script.fail(
                f"{word} systems are not supported", "Use Gaussian mixtures: PLAINHS or SHAREDHS."
            )

    def split_streams(self, *, by_widths: bool) -> None:
        """Split the one stream into several: at HTK's standard widths (SS), or at given ones (SU)."""
        script, kind, width = self.script, self.definitions.kind or Kind("USER"), sum(self.models.widths)
        count = script.integer("the number of streams", 2, MOST_STREAMS)
        if by_widths:
            widths = tuple(script.integer("a stream's width", 1, MOST_COLUMNS) for _ in range(count))
        else:
            widths = tuple(map(len, standard_streams(kind, width, count) or ()))
        if len(self.models.widths) > 1 or sum(widths) != width:
            script.fail(
                f"{width} columns of {kind} cannot be split so", "Split one stream, into widths that add up."
            )

        def part(gaussian: Gaussian, columns: Array | slice) -> Gaussian:
            mean, variance = (p.values[columns].copy() for p in (gaussian.mean, gaussian.variance))
            return Gaussian(Parameter(mean), Parameter(variance))

        streams = stream_columns(kind, widths)
        for state in self.models.states():
            (whole,) = state.mixtures
            state.mixtures = [
                Mixture(whole.weights.copy(), [part(g, c) for g in whole.gaussians]) for c in streams
            ]
            state.exponents = Parameter(np.ones(count))
        floor, file = self.models.floors.get(0), self._file_of_floors()
        for key in [key for key in self.definitions.macros if key[0] in "uvmw"]:
            del self.definitions.macros[key]
        self.definitions.widths = self.models.widths = widths
        self._put_floors(
            {} if floor is None else dict(enumerate(floor[columns] for columns in streams)), file
        )

    def load_floors(self) -> None:
        """Run FV: load the variance floors from a file."""
        loaded = Definitions(self.models.widths)
        read_definitions(path := Path(self.script.word("a file of floors")), loaded)
        if not (floors := loaded.floors()):
            self.script.fail(f"{path} has no macro varFloor1", "Make it with HCompV -f.")
        self._set_floors(floors)

    def floor_by_average(self) -> None:
        """Run FA: set the variance floors to a share of the average variance within a state."""
        share, states = self.script.number("the share", 0, LARGEST_THRESHOLD), self.models.states()
        frames, floors = self.tying.occupancy(states), {}
        for stream, mixtures in enumerate(zip(*(state.mixtures for state in states), strict=True)):
            within = [_spread(mixture) for mixture in mixtures]
            floors[stream] = share * frames @ np.array(within) / max(frames.sum(), 1e-30)
        self._set_floors(floors)

    def _set_floors(self, floors: dict[int, Array]) -> None:
        self._put_floors(floors, self._file_of_floors())
        for stream, floor in floors.items() if self.tying.settings.get("APPLYVFLOOR", True) else ():
            gaussians = (g for state in self.models.states() for g in state.mixtures[stream].gaussians)
            for variance in distinct(gaussian.variance for gaussian in gaussians):
                variance.values = np.maximum(variance.values, floor)

    def _file_of_floors(self) -> Path | None:
        macro = self.definitions.macros.get(("v", "varFloor1"))
        return macro.file if macro else None

    def _put_floors(self, floors: dict[int, Array], file: Path | None) -> None:
        for stream, floor in floors.items():
            self.definitions.add(Macro("v", f"varFloor{stream + 1}", Parameter(floor), file))
        self.models.floors = self.definitions.floors()


def _spread(mixture: Mixture) -> Array:
    """The variance of all that it emits."""
    means, variances = np.array([(g.mean.values, g.variance.values) for g in mixture.gaussians]).swapaxes(
        0, 1
    )
    return mixture.weights @ (variances + (means - mixture.weights @ means) ** 2)
