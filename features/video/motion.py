"""The movement in a clip of mouth crops: holding them still, and the optical flow that is left."""

import cv2
import numpy as np

from ...base.arrays import Array
from ...base.moments import percentiles
from .lips import dct_matrix


def stabilised(images: Array, margin: int, rounds: int) -> Array:
    """(pictures, rows - 2 margin, columns - 2 margin) float32: each shifted to match the clip's mean.

    These are Lucas and Kanade's steps, at half the size. What varies in the clip, the lips, counts least.
    """
    whole = images.astype(np.float32)
    size = (images.shape[2] // 2, images.shape[1] // 2)
    small = np.array(
        [cv2.GaussianBlur(cv2.resize(each, size, interpolation=cv2.INTER_AREA), (0, 0), 1) for each in whole]
    )
    inside, edge = np.zeros(size[::-1], np.float32), margin // 2
    inside[edge : size[1] - edge, edge : size[0] - edge] = 1
    shifts, moved = np.zeros((len(images), 2), np.float32), small
    for _ in range(rounds):
        mean, variance = moved.mean(axis=0), moved.var(axis=0)
        down, across = np.gradient(mean)
        causes = np.stack([across, down, np.ones_like(mean)]).reshape(3, -1)
        weighted = (
            causes * (inside / (variance + np.float32(percentiles(variance.ravel(), [50])[0]) + 1e-3)).ravel()
        )
        steps = np.linalg.pinv(weighted @ causes.T) @ weighted @ (moved - mean).reshape(len(images), -1).T
        shifts -= steps[:2].T.clip(-1.5, 1.5)
        shifts -= shifts.mean(axis=0)
        moved = _shifted(small, shifts, size)
    return _shifted(whole, 2 * shifts, (images.shape[2] - 2 * margin, images.shape[1] - 2 * margin))


def _shifted(images: Array, shifts: Array, size: tuple[int, int]) -> Array:
    centres = (shifts + (np.array(images.shape[:0:-1]) - 1) / 2).tolist()
    return np.array(
        [cv2.getRectSubPix(image, size, centre) for image, centre in zip(images, centres, strict=True)]
    )


def optical_flow(images: Array, size: tuple[int, int], window: int) -> Array:
    """(pictures, rows, columns, 2): how far each place has moved right and down since the picture before.

    By Farnebäck's method, at this size (columns, rows). It hardly depends on how the mouth looks.
    """
    cv2.setNumThreads(1)
    small = [cv2.resize(image, size, interpolation=cv2.INTER_AREA) for image in images]
    flows = np.zeros((len(images), size[1], size[0], 2), np.float32)
    for before, after, flow in zip(small, small[1:], flows[1:], strict=False):
        # Between equal pictures, OpenCV finds a little flow along two edges.
        if (before != after).any():
            flow[:] = cv2.calcOpticalFlowFarneback(before, after, flow, 0.5, 1, window, 2, 5, 1.1, 0)
    return flows


def symmetric_dct(flow: Array, height: int, width: int) -> Array:
    """(pictures, 2 height width): the lowest frequencies of what both sides of the mouth do alike.

    For moving down those are the even ones. The sides move apart in opposite directions, so there the odd.
    """
    rows, columns = dct_matrix(flow.shape[1])[:height], dct_matrix(flow.shape[2])
    down, apart = rows @ flow[..., 1] @ columns[::2][:width].T, rows @ flow[..., 0] @ columns[1::2][:width].T
    return np.hstack([down.reshape(len(flow), -1), apart.reshape(len(flow), -1)])
