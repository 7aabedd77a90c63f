"""What each stream says about the states, frame by frame.

Kernels are imported late, as planning a run needs this module and must not load them.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property

import numpy as np

from ...base.arrays import Array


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
        self._by_sharpness: dict[float, tuple[Array, Array]] = {}
        self._other_peaks: list[tuple[int, Array, Array]] = []
        # By stream, the frames (frames, columns) that were scored, where they are at hand.
        self.features: Mapping[str, Array] = {}

    @classmethod
    def joined(cls, parts: Sequence["StreamScores"]) -> "StreamScores":
        """The streams of all, in order. What each part has derived of its best states is used again."""
        if len(parts) == 1:
            return parts[0]
        stacked, peaks, best, peak = map(
            np.concatenate,
            zip(*((each.stacked, each.peaks, *each._best_and_peak) for each in parts), strict=True),
        )
        whole = cls(
            stacked, peaks, [name for each in parts for name in each], parts[0].all_names, parts[0].frame_rate
        )
        whole._best_and_peak = best, peak
        whole.features = {name: frames for each in parts for name, frames in each.features.items()}
        return whole

    def rescore(self, name: str, frames: Array, scores: Array, peaks: Array) -> None:
        """Some frames' scores under other Gaussians, with those peaks. Before anything is derived."""
        stream = self._names.index(name)
        self.stacked[stream, frames] = scores
        self._other_peaks.append((stream, frames, peaks[scores.argmax(axis=1)]))

    def delayed(self, delays: Array) -> "StreamScores":
        """Each stream by so many frames (frames, streams). Its first or last frame is held."""
        sources = np.arange(len(self))[:, None], (np.arange(self.frames) - delays.T).clip(0, self.frames - 1)
        moved = self.with_scores(self.stacked[sources])
        best, peak = (np.ascontiguousarray(each[sources]) for each in self._best_and_peak)
        moved._best_and_peak = best, peak
        return moved

    def with_scores(self, stacked: Array) -> "StreamScores":
        return StreamScores(stacked, self.peaks, self._names, self.all_names, self.frame_rate)

    def __getitem__(self, name: str) -> Array:
        """Read-only, as all methods share it."""
        view = dict(zip(self._names, self.stacked, strict=True))[name]
        view.flags.writeable = False
        return view

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)

    @cached_property
    def _best_and_peak(self) -> tuple[Array, Array]:
        from ..kernels.posteriors import best_scores

        best, peak = best_scores(self.stacked, self.peaks)
        for stream, frames, peaks in self._other_peaks:
            peak[stream, frames] = peaks
        return best, peak

    @property
    def best(self) -> Array:
        """(streams, frames): the score of the best state."""
        return self._best_and_peak[0]

    @property
    def shortfall(self) -> Array:
        """(streams, frames): how far that score lies below its state's peak."""
        return self._best_and_peak[1] - self.best

    def _softmax(self, sharpness: float) -> tuple[Array, Array]:
        from ..kernels.posteriors import softmax

        if sharpness not in self._by_sharpness:
            self._by_sharpness[sharpness] = softmax(self.stacked, self.best, sharpness)
        return self._by_sharpness[sharpness]

    def posterior(self, sharpness: float = 1.0) -> Array:
        """(streams, frames, states), of the scores times `sharpness`, with a uniform prior."""
        return self._softmax(sharpness)[0]

    @cached_property
    def entropy(self) -> Array:
        """(frames, streams), in bits."""
        return np.clip(self._softmax(1.0)[1].T / math.log(2), 0, self.max_entropy)

    def weighted(self, exponents: Array) -> Array:
        """(frames, states) scores, under exponents (frames, streams) or (streams,)."""
        from ..kernels.posteriors import weighted

        return weighted(self.stacked, np.array(exponents, np.float64, order="C", ndmin=2))
