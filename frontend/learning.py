"""Learning the projection of a stream's features from frames that are labelled with states."""

from collections.abc import Callable, Iterator

import numpy as np

from ..base.arrays import Array
from ..features.audio.activity import SpeechFinder, above_midpoint
from ..features.transforms.cross_validation import FOLDS, WIDTHS, CrossValidation, Labelled
from ..features.transforms.delays import find_delay
from ..features.transforms.lda import principal_axes
from ..features.transforms.mllt import fit_mllt
from .extractor import INFORMATION, PROJECTION
from .settings import AUTO, Projection

# Training takes from here all the signal processing that it needs.
__all__ = [
    "FOLDS",
    "WIDTHS",
    "CrossValidation",
    "Labelled",
    "SpeechFinder",
    "above_midpoint",
    "find_delay",
    "learn_projection",
    "principal_axes",
]

# In seconds: a state with so much data has half its covariance from all the others.
MLLT_PRIOR = 1.0


def learn_projection(
    settings: Projection,
    learned: dict[str, Array],
    labelled: Callable[[], Iterator[Labelled]],
    classes: int,
    versions: int,
    frame_rate: float,
) -> dict[str, float | str]:
    """Add the LDA and then the MLLT to a stream's learned arrays. Returns what each `auto` became.

    labelled: gives the utterances' frames through all that is in `learned` at the time.
    versions: in how many forms each utterance comes, with its copies.
    """

    def follow_with(matrix: Array) -> None:
        learned[PROJECTION] = learned[PROJECTION] @ matrix if PROJECTION in learned else matrix

    became: dict[str, float | str] = {"lda": "none"}
    if settings.wants_lda(next(labelled()).frames.shape[1]):
        validation = CrossValidation(labelled(), classes, versions)
        projection, information = validation.lda(
            None if isinstance(settings.lda, str) else settings.lda,
            None if isinstance(settings.shrinkage, str) else settings.shrinkage,
        )
        follow_with(projection)
        learned[INFORMATION] = np.array(information)
        became = {"lda": projection.shape[1], "shrinkage": validation.usual_shrinkage}
    if settings.mllt:
        width, utterances = next(labelled()).frames.shape[1], (each[1:] for each in labelled())
        follow_with(fit_mllt(utterances, classes, width, MLLT_PRIOR * frame_rate))
    return {key: value for key, value in became.items() if getattr(settings, key) == AUTO}
