"""What each stream says about the states, frame by frame.

Kernels are imported late, as planning a run needs this module and must not load them.
"""

import math
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

import numpy as np

from ...base.arrays import Array

Derived = TypeVar("Derived")


class OneStream:
    """One stream's log densities (frames, states), and the highest that each state's can be (states,).

    What is derived from them is kept, since several conditions may share a stream.
    """

    def __init__(self, scores: Array, peaks: Array) -> None:
        self.scores, self.peaks = scores, peaks
        # Of frames that were scored under other Gaussians.
        self.other_peaks: list[tuple[Array, Array]] = []
        self._derived: dict[Hashable, Any] = {}

    def derived(self, function: Callable[..., Derived], *settings: Hashable) -> Derived:
        """Call `function(self, *settings)`, or return its result from an earlier call."""
        if (key := (function, *settings)) not in self._derived:
            self._derived[key] = function(self, *settings)
        return self._derived[key]

    @cached_property
    def best_and_shortfall(self) -> tuple[Array, Array]:
        """The score of each frame's best state, and how far it lies below that state's peak. Both are
        (frames,).
        """
        from ..kernels.posteriors import best_scores

        best, peak = best_scores(self.scores, self.peaks)
        for frames, peaks in self.other_peaks:
            peak[frames] = peaks
        return best, peak - best

    def posterior(self, sharpness: float = 1.0) -> Array:
        """Compute the state posteriors (frames, states) of the scores times `sharpness`, with a uniform
        prior.
        """
        return self.derived(OneStream._softmax, sharpness)[0]

    @cached_property
    def entropy(self) -> Array:
        """The entropy (frames,) of the state posteriors, in bits."""
        nats = self.derived(OneStream._softmax, 1.0)[1]
        return (nats / math.log(2)).clip(0, math.log2(len(self.peaks)))

    def _softmax(self, sharpness: float) -> tuple[Array, Array]:
        from ..kernels.posteriors import softmax

        return softmax(self.scores, self.best_and_shortfall[0], sharpness)


class StreamScores(Mapping[str, Array]):
    """Each stream's log densities (frames, states) by its name, and what several methods derive from them.

    stacked: (streams, frames, states). peaks: (streams, states), the highest that they can be.
    all_names: of the model's streams, of which a recording may lack some.
    """

    def __init__(
        self,
        stacked: Array,
        peaks: Array,
        names: Sequence[str] | None = None,
        all_names: Sequence[str] | None = None,
        frame_rate: float = 100.0,
    ) -> None:
        self.stacked, self.peaks = np.ascontiguousarray(stacked), peaks.astype(stacked.dtype)
        self._names = list(names or (str(number) for number in range(1, len(stacked) + 1)))
        self.all_names, self.frame_rate = list(all_names or self._names), frame_rate
        _, self.frames, self.states = stacked.shape
        self.max_entropy = math.log2(self.states)
        self.streams = list(map(OneStream, self.stacked, self.peaks))
        # By stream, the frames (frames, columns) that were scored, where they are at hand.
        self.features: Mapping[str, Array] = {}
        # By stream, a function that gives the joint network's inputs, where the recording is at hand.
        self.senses: Mapping[str, Callable[[], Mapping[str, Array]]] = {}
        # The states that `without` has ruled out.
        self.ruled_out: Sequence[int] = []
        # The states of silence, where they are known.
        self.pauses: list[int] = []
        # The name of each state, such as "seven[2]", where they are known.
        self.state_names: Sequence[str] = ()
        # The track that each stream reads: "audio", "video", or the name of its own ready features.
        self.tracks: Mapping[str, str] = {name: name for name in self.all_names}

    @property
    def of_sound(self) -> list[bool]:
        """For each stream, whether it reads the sound."""
        return [self.tracks[name] == "audio" for name in self._names]

    @classmethod
    def joined(cls, parts: Sequence["StreamScores"]) -> "StreamScores":
        """Put the streams of several parts together, in order. What each part has derived is kept."""
        if len(parts) == 1:
            return parts[0]
        stacked, peaks = map(
            np.concatenate, zip(*((each.stacked, each.peaks) for each in parts), strict=True)
        )
        whole = cls(
            stacked, peaks, [name for each in parts for name in each], parts[0].all_names, parts[0].frame_rate
        )
        whole.streams = [stream for each in parts for stream in each.streams]
        whole.features = {name: frames for each in parts for name, frames in each.features.items()}
        whole.senses = {name: senses for each in parts for name, senses in each.senses.items()}
        whole.pauses, whole.state_names, whole.tracks = parts[0].pauses, parts[0].state_names, parts[0].tracks
        return whole

    def rescore(self, name: str, frames: Array, scores: Array, peaks: Array) -> None:
        """Replace a stream's scores of some frames with those of other Gaussians, which have these peaks.

        Call it before anything is derived from the scores.
        """
        stream = self.streams[self._names.index(name)]
        stream.scores[frames] = scores
        stream.other_peaks.append((frames, peaks[scores.argmax(axis=1)]))

    def without(self, states: Sequence[int]) -> "StreamScores":
        """Copy the scores as if the model lacked these states: they get the worst score of their frame."""
        changed = self.with_scores(self.stacked.copy())
        changed.stacked[:, :, states] = self.stacked.min(axis=2, keepdims=True)
        for own, original in zip(changed.streams, self.streams, strict=True):
            own.other_peaks = original.other_peaks
        changed.features, changed.senses, changed.ruled_out = self.features, self.senses, states
        return changed

    def delayed(self, delays: Array) -> "StreamScores":
        """Copy the scores with each stream delayed by so many frames (frames, streams). The ends are
        repeated.
        """
        sources = np.arange(len(self))[:, None], (np.arange(self.frames) - delays.T).clip(0, self.frames - 1)
        moved = self.with_scores(self.stacked[sources])
        for own, original, frames in zip(moved.streams, self.streams, sources[1], strict=True):
            best, shortfall = original.best_and_shortfall
            own.best_and_shortfall = best[frames], shortfall[frames]
        return moved

    def with_scores(self, stacked: Array) -> "StreamScores":
        """Give the same streams with other scores (streams, frames, states)."""
        changed = StreamScores(stacked, self.peaks, self._names, self.all_names, self.frame_rate)
        changed.pauses, changed.state_names, changed.tracks = self.pauses, self.state_names, self.tracks
        return changed

    def __getitem__(self, name: str) -> Array:
        """Give a stream's scores (frames, states). They are read-only, as all methods share them."""
        view = dict(zip(self._names, self.stacked, strict=True))[name]
        view.flags.writeable = False
        return view

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)

    @property
    def shortfall(self) -> Array:
        """How far the best state's score lies below that state's peak, as (streams, frames)."""
        return np.array([stream.best_and_shortfall[1] for stream in self.streams])

    def posterior(self, sharpness: float = 1.0) -> Array:
        """Compute the state posteriors (streams, frames, states) of the scores times `sharpness`."""
        return np.array([stream.posterior(sharpness) for stream in self.streams])

    @cached_property
    def entropy(self) -> Array:
        """The entropy (frames, streams) of each stream's state posteriors, in bits."""
        return np.array([stream.entropy for stream in self.streams]).T

    def weighted(self, exponents: Array) -> Array:
        """Fuse the streams into scores (frames, states), under exponents (frames, streams) or (streams,)."""
        from ..kernels.posteriors import weighted

        return weighted(self.stacked, np.array(exponents, np.float64, order="C", ndmin=2))


class Weighted(NamedTuple):
    """The streams' scores with their exponents, not yet summed. The lanes sum them during the search."""

    streams: StreamScores
    exponents: Array


def made(scores: Array | Weighted) -> Array:
    """Sum weighted streams into scores (frames, states). An array is returned as it is."""
    return scores.streams.weighted(scores.exponents) if isinstance(scores, Weighted) else scores
