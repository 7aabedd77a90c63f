"""Models as one speaker's transforms make them, ready to score."""

from collections.abc import Iterator, Sequence
from functools import reduce

import numpy as np

from ...base.arrays import Array
from ..model.emission import Emissions
from ..model.state_table import StateTable
from .gaussians import Gaussians
from .transforms import Affine, Transform

# The kinds that map the frames and leave the Gaussians as they are.
OF_FRAMES = ("CMLLR", "SEMIT")


class AdaptedStream:
    """One stream's Gaussians under a speaker's transforms, which are applied in the order given.

    Gaussians whose frames go through the same maps form a group. groups: (gaussians,), each one's group.
    routes: each group's maps.
    """

    def __init__(self, emissions: Emissions, transforms: Sequence[Transform]) -> None:
        self.original, self.gaussians = emissions, Gaussians.of(emissions)
        means, variances = self.gaussians[:2]
        self.groups = np.zeros(len(means), int)
        self.routes: list[tuple[Affine, ...]] = [()]
        self.keeps_gaussians = all(transform.kind in OF_FRAMES for transform in transforms)
        for kind, maps, map_of in transforms:
            chosen = np.array([map_of.get(gaussian, -1) for gaussian in emissions.gaussians])
            for at in set(chosen.tolist()) - {-1}:
                if kind == "MLLRVAR":
                    variances[chosen == at] *= maps[at].matrix.diagonal()
                elif kind not in OF_FRAMES:
                    means[chosen == at] = maps[at](means[chosen == at])
            if kind in (*OF_FRAMES, "MLLRCOV"):
                pairs, groups = np.unique(np.column_stack([self.groups, chosen]), axis=0, return_inverse=True)
                self.routes = [self.routes[old] + ((maps[at],) if at >= 0 else ()) for old, at in pairs]
                self.groups = groups.ravel()
        self.log_jacobians = np.array([sum(one.log_determinant for one in route) for route in self.routes])

    def seen(self, frames: Array) -> Array:
        """Map frames (frames, width) as each group sees them. Returns (groups, frames, width)."""
        by_group, frames = np.empty((len(self.routes), *frames.shape)), frames.astype(float)
        for own, route in zip(by_group, self.routes, strict=True):
            own[:] = reduce(lambda vectors, affine: affine(vectors), route, frames)
        return by_group

    def components(
        self, stream: Array, frames: Array, states: Array, shares: Array
    ) -> tuple[Array, Array, Array]:
        """Share the posteriors of states among their Gaussians.

        stream: (all frames, width). frames, states, shares: (count,), the frame numbers, states and
        posteriors. Returns the frame numbers, the Gaussians' rows and their posteriors.
        """
        means, variances, weights, first = self.gaussians
        sizes = np.diff(first)[states]
        if sizes.max(initial=1) == 1:
            return frames, first[states], shares
        starts, frames = sizes.cumsum() - sizes, frames.repeat(sizes)
        rows = np.arange(len(frames)) + (first[states] - starts).repeat(sizes)
        gaps = self.seen(stream)[self.groups[rows], frames] - means[rows]
        scores = np.log(weights[rows] + 1e-300) + self.log_jacobians[self.groups[rows]]
        scores -= 0.5 * (gaps**2 / variances[rows] + np.log(variances[rows])).sum(axis=1)
        scores -= np.logaddexp.reduceat(scores, starts).repeat(sizes)
        return frames, rows, shares.repeat(sizes) * np.exp(scores)


class _AdaptedEmissions(Emissions):
    """Each group of Gaussians sees its own version of the frames."""

    def __init__(self, stream: AdaptedStream) -> None:
        super().__init__(stream.gaussians.mixtures())
        self._stream = stream
        self.version_of = stream.groups
        self.coefficients[:, -1] += stream.log_jacobians[stream.groups]

    def versions(self, frames: Array) -> Sequence[Array]:
        return list(self._stream.seen(frames))


class Adapted:
    """A model set under a speaker's transforms. Its `table` scores with them, and keeps the original's
    numbering.
    """

    def __init__(self, original: StateTable, transforms: Sequence[Transform]) -> None:
        self.streams = [AdaptedStream(emissions, transforms) for emissions in original.streams]
        self.table = (
            original.with_streams(list(map(_AdaptedEmissions, self.streams))) if transforms else original
        )


def gaussian_posteriors(
    aligning: Adapted, parent: Adapted, streams: Sequence[Array], posteriors: Sequence[Array], least: float
) -> Iterator[tuple[Array, Array, Array]]:
    """Share the states' posteriors among their Gaussians, as the `aligning` models score them.

    Yields for each stream the frames (count, width) under the parent's transforms, their Gaussians (count,)
    and their posteriors (count,). Those below `least` are left out.
    """
    for aligner, base, stream in zip(aligning.streams, parent.streams, streams, strict=True):
        frames, rows, shares = aligner.components(stream, *posteriors)
        frames, rows, shares = (values[shares >= least] for values in (frames, rows, shares))
        yield base.seen(stream)[base.groups[rows], frames], rows, shares
