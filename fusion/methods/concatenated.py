"""Feature fusion (Potamianos et al. 2003): all streams side by side, an LDA, and Gaussians of their own."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated

import numpy as np
from annotated_types import Ge

from ...base.arrays import Array
from ...base.errors import AvfuseError
from ...base.parts import Learned
from ...hmm.model.scores import StreamScores
from ..method import fusion_method

if TYPE_CHECKING:
    from ...hmm.model.state_table import StateTable

CONCATENATED = "concatenated"


@fusion_method(CONCATENATED)
@dataclass
class Concatenated:
    """Scores the joined features of all streams by one set of Gaussians. lda: the most columns kept."""

    lda: Annotated[int, Ge(1)] = 60

    def __post_init__(self) -> None:
        self._table: StateTable | None = None

    def __call__(self, scores: StreamScores, learned: Learned) -> Array:
        """learned: the projection, and the fields of `Gaussians`, in the order of the model's states."""
        if list(scores.features) != scores.all_names:
            raise AvfuseError(f"{CONCATENATED} needs all of the model's streams.\nChoose another method.")
        self._table = self._table or _table(learned)
        return self._table.scores([joined(scores.features.values(), learned["projection"])])[0]


def joined(streams: Iterable[Array], projection: Array) -> Array:
    """Put the streams' features (frames, width) side by side, and project them by the LDA."""
    return np.hstack(list(streams)) @ projection


def _table(learned: Learned) -> "StateTable":
    from ...hmm.adaptation.gaussians import Gaussians  # It loads the kernels.
    from ...hmm.model.parameters import Hmm, ModelSet, Parameter, State
    from ...hmm.model.state_table import StateTable

    gaussians = Gaussians(*(learned[name] for name in Gaussians._fields))
    scored = Hmm("", [State([mixture]) for mixture in gaussians.mixtures()], Parameter(np.zeros((0, 0))))
    return StateTable(ModelSet((gaussians.means.shape[1],), {"": scored}))
