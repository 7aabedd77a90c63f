"""Taking a stream's scores from files, in which another program has put its network's log posteriors."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...base.arrays import Array
from ...base.errors import AvfuseError
from ...base.parts import Learned
from ...frontend.settings import POSTERIORS
from ...hmm.model.triphones import split_contexts
from ..scorer import stream_scorer


@stream_scorer(POSTERIORS, steps={"lda": None})
@dataclass
class Posteriors:
    """Scores states by features that are log posteriors already, less the log priors of their classes.

    classes: the state, word or phone of each column.
    """

    classes: tuple[str, ...]

    def learn(self, features: Sequence[Array], alignments: Sequence[Array], states: Sequence[str]) -> Learned:
        """Find each state's column, and each column's prior from the training side's alignment."""
        if (width := features[0].shape[1]) != len(self.classes):
            raise AvfuseError(
                f"scorer.classes: there are {len(self.classes)}, and the posteriors have {width} columns.\n"
                "Name the state, word or phone of each column."
            )
        column_of = {name: column for column, name in enumerate(self.classes)}
        columns = np.array([_column(state, column_of) for state in states])
        counts = sum((np.bincount(columns[each], minlength=width) for each in alignments), np.ones(width))
        return {"columns": columns, "log_priors": np.log(counts / counts.sum())}

    def __call__(self, features: Array, learned: Learned) -> Array:
        """Score log posteriors (frames, classes) as (frames, states)."""
        return (features - learned["log_priors"])[:, learned["columns"]]


def _column(state: str, column_of: dict[str, int]) -> int:
    model = state.rpartition("[")[0]
    for name in (state, model, split_contexts(model)[1]):
        if name in column_of:
            return column_of[name]
    raise AvfuseError(f'scorer.classes: no column scores the state "{state}".\nAdd it, or "{model}".')
