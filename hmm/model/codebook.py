"""Clustering frames by the splitting method of Linde, Buzo and Gray (1980), with HInit's constants."""

import numpy as np

from ...base.arrays import Array

SHARE_OF_CENTRE, LEAST_SHIFT = 0.01, 1e-4
LEAST_GAIN = 0.001


def quantise(frames: Array, size: int, most_passes: int, fewest_frames: int) -> Array | None:
    """Divide frames (frames, width) into `size` clusters, and return each frame's cluster.

    Returns None if they form no such clusters of `fewest_frames` each.
    """
    frames = frames.astype(np.float64)
    centres, labels = frames.mean(axis=0, keepdims=True), np.zeros(len(frames), int)
    costs = np.zeros(1)
    for count in range(2, size + 1):
        centres = np.vstack([centres, centres[:1]])
        _split(centres, int(costs.argmax()), count - 1)
        before = np.inf
        for _ in range(1 + most_passes):
            for _ in range(count + 1):
                distances = np.array([np.linalg.norm(frames - centre, axis=1) for centre in centres])
                labels, nearest = distances.argmin(axis=0), distances.min(axis=0)
                sizes = np.bincount(labels, minlength=count)
                if sizes.min() >= fewest_frames:
                    break
                _split(centres, int(sizes.argmax()), int(np.argmax(sizes < fewest_frames)))
            else:
                return None
            costs = np.bincount(labels, nearest) / sizes
            centres = np.array([frames[labels == label].mean(axis=0) for label in range(count)])
            if nearest.sum() > (1 - LEAST_GAIN) * before:
                break
            before = nearest.sum()
    return labels


def _split(centres: Array, old: int, new: int) -> None:
    shift = np.maximum(SHARE_OF_CENTRE * np.abs(centres[old]), LEAST_SHIFT)
    centres[new], centres[old] = centres[old] - shift, centres[old] + shift
