"""What a stream's scorer is given, and what it returns."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from ..base.arrays import Array
from ..base.errors import AvfuseError
from ..base.parts import STREAM_SCORERS, Definition, Instance
from ..frontend.extractor import check_width
from ..hmm.model.scores import StreamScores
from .folder import scorer_file

if TYPE_CHECKING:
    from .decoder import Decoder


def stream_scorer(name: str, steps: Mapping[str, Any] | None = None) -> Callable[[Definition], Definition]:
    """Register a stream scorer, which turns features (frames, width) into log scores (frames, states).

    steps: its own defaults for the steps that make its stream's features, such as {"lda": None}.
    """
    return STREAM_SCORERS.register(name, steps=steps or {})


class StreamModel:
    """One stream of a decoder: its Gaussians, and the scorer that uses or replaces them.

    index: the stream's number in the HMMs. The built-in scorers get this object as their input `model`.
    """

    def __init__(self, decoder: "Decoder", name: str) -> None:
        self.name, self.index, self.extractor = name, decoder.streams.index(name), decoder.extractors[name]
        self.manifest, self.table, self.pauses = decoder.manifest, decoder.table, decoder.pauses
        self._streams, self._state_names = decoder.streams, decoder.state_names
        section = self.manifest.front_end.all_streams()[name].scoring
        self._scorer = Instance(section.choice, decoder.learned.get(scorer_file(section.name, name)))
        self._scale, self._tracks = section.scale, self.manifest.front_end.tracks

    def scores(self, features: Array, removed_mean: Array | None) -> StreamScores:
        """Score an utterance's features (frames, width) by the stream's scorer.

        removed_mean: (columns,), what normalisation has taken from the front end's frames, if it is known.
        """
        check_width(self.name, features, self.table.models.widths[self.index])
        given = features.view()
        given.flags.writeable = self._scorer.part.is_built_in
        found = self._scorer(given, model=self, removed_mean=removed_mean, states=self._state_names)
        if not isinstance(found, StreamScores):
            own, found = self._scale * self._checked(found, len(features)), self.densities(features)
            # A network is sure of itself even on garbage. The Gaussians' level keeps a fault visible.
            found.stacked[0] = own + (found.stacked[0].max(axis=1) - own.max(axis=1))[:, None]
        found.features, found.tracks = {self.name: features}, self._tracks
        found.pauses, found.state_names = self.pauses, self._state_names
        return found

    def densities(self, features: Array) -> StreamScores:
        """Give the Gaussians' log densities of features (frames, width)."""
        table, indices = self.table, [self.index]
        stacked = table.scores([features], indices)
        rate = self.manifest.front_end.frame_rate
        return StreamScores(stacked, table.peaks[indices], [self.name], self._streams, rate)

    def _checked(self, result: Any, frames: int) -> Array:
        part, shape = self._scorer.part, (frames, len(self._state_names))
        with part.blamed():
            scores = np.asarray(result, self.table.dtype)
        if scores.shape != shape:
            raise AvfuseError(
                f"{part} gave the shape {scores.shape} for the {self.name}.\n"
                f"Give log scores of the shape (frames, states), here {shape}."
            )
        if not np.isfinite(scores).all():
            raise AvfuseError(
                f"{part} gave NaN or infinity for the {self.name}.\nPut a floor under the logarithm."
            )
        return scores
