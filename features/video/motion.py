"""The movement in a clip of mouth crops: holding them still, and the optical flow that is left."""

import cv2
import numpy as np

from ...base.arrays import Array
from ...base.moments import percentiles
from .lips import dct_matrix


def stabilised(images: Array, margin: int, rounds: int) -> Array:
    """Hold a clip's mouth still, by shifting each crop to match the clip's mean.

    The shifts come from so many rounds of Lucas and Kanade's method, at half the size. The pixels that vary
    in the clip, which are the lips, count least. Returns (pictures, rows - 2 margin, columns - 2 margin)
    float32.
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
    """Find how far each place has moved since the picture before, by Farnebäck's method.

    The flow hardly depends on how the mouth looks. size: the columns and rows at which it is found.
    Returns (pictures, rows, columns, 2): the pixels moved right and down, which are zero for the first
    picture.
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
    """Describe the movement that both sides of the mouth share, by the lowest frequencies of the flow's DCT.

    Both sides move down alike, so that part takes the even horizontal frequencies. They move apart in
    opposite directions, so that part takes the odd ones. Returns (pictures, 2 * height * width).
    """
    rows, columns = dct_matrix(flow.shape[1])[:height], dct_matrix(flow.shape[2])
    down, apart = rows @ flow[..., 1] @ columns[::2][:width].T, rows @ flow[..., 0] @ columns[1::2][:width].T
    return np.hstack([down.reshape(len(flow), -1), apart.reshape(len(flow), -1)])
