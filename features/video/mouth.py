"""From pictures to mouth crops of one size."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import compress
from typing import Literal

import cv2
import numpy as np

from ...base.arrays import Array
from ...base.moments import percentiles
from ..media.containers import MediaFault, TrackMissing
from .faces import cut
from .lips import Crop, Mouths
from .roll import roll_and_offset

Region = Literal["detect", "frame"] | tuple[int, int, int, int]
# From a batch of pictures and their times to the face boxes (pictures, 3) of each person in them.
Tracker = Callable[[Sequence[Array], Array], dict[int, Array]]

# Pictures are held and searched this many seconds, or bytes, at a time.
SECONDS_AT_ONCE = 6.0
BYTES_AT_ONCE = 260_000_000
# Where no face is searched for. Decoding and scaling are quicker while each has the processor's caches.
BYTES_IN_A_BURST = 1_000_000
LEAST_CONTRAST = 1.0
LEAST_SHARE_OF_CONTRAST = 0.35


def everyones_mouths(
    pictures: Iterable[tuple[float, Array]], region: Region, crop: Crop, tracker: Tracker
) -> list[Mouths]:
    """Cut the mouth crops out of a video's timed pictures, for each of the largest faces in it.

    The tracker is used only where the region is "detect". Blank pictures are left out, and interpolation by
    time bridges them later.
    """
    if region == "detect":
        found = _followed(pictures, crop, tracker)
    else:
        bursts = _batches(pictures, BYTES_IN_A_BURST)
        found = [[(time, cut_region(picture, region, crop)) for burst in bursts for time, picture in burst]]
    if not found:
        raise TrackMissing(
            "no face was found in it.\nIf the clip is already cut to the mouth, set video.mouth to frame; "
            "or give the mouth's place as [x, y, width, height]."
        )
    if not (people := [mouths for mouths in map(_without_blanks, found) if mouths]):
        raise TrackMissing("all its pictures are blank.\nCopy or convert it again.")
    return people


def _without_blanks(found: list[tuple[float, Array]]) -> Mouths | None:
    times, crops = [time for time, _ in found], [crop for _, crop in found]
    contrast = np.array([cv2.meanStdDev(crop)[1][0, 0] for crop in crops])
    if not crops or contrast.max() < LEAST_CONTRAST:
        return None
    shown = contrast >= LEAST_SHARE_OF_CONTRAST * percentiles(contrast, [75])
    # Interpolation needs rising times, which a damaged file may lack.
    return Mouths(np.sort(times)[shown], np.array(list(compress(crops, shown))))


def _followed(
    pictures: Iterable[tuple[float, Array]], crop: Crop, tracker: Tracker
) -> list[list[tuple[float, Array]]]:
    people: dict[int, list[tuple[float, Array]]] = {}
    for batch in _batches(pictures, BYTES_AT_ONCE):
        times, images = zip(*batch, strict=True)
        for person, faces in tracker(images, np.array(times)).items():
            rolls, offset = roll_and_offset(images, faces) if crop.upright else (np.zeros(len(faces)), 0.0)
            crops = [cut_below(*each, offset, crop) for each in zip(images, faces, rolls, strict=True)]
            people.setdefault(person, []).extend(zip(times, crops, strict=True))
    return list(people.values())


def _batches(pictures: Iterable[tuple[float, Array]], most_bytes: int) -> Iterator[list[tuple[float, Array]]]:
    batch: list[tuple[float, Array]] = []
    for time, image in pictures:
        batch.append((time, image))
        if time - batch[0][0] > SECONDS_AT_ONCE or len(batch) * image.size > most_bytes:
            # Half is kept back, so that the last batch is never too short to find the face in.
            yield batch[: (len(batch) + 1) // 2]
            batch = batch[(len(batch) + 1) // 2 :]
    if batch:
        yield batch


def cut_below(image: Array, face: Array, roll: float, offset: float, crop: Crop) -> Array:
    """Cut the mouth out of one picture, below the centre of the face's box (x, y, width).

    roll: the face's angle in radians. offset: how far its middle line lies to the right, in face widths.
    """
    x, y, face_width = face.tolist()
    right, down = offset * face_width, crop.below * face_width
    cosine, sine = math.cos(roll), math.sin(roll)
    x, y = x + right * cosine - down * sine, y + right * sine + down * cosine
    width = crop.width * face_width
    return cut(image, x, y, width, width * crop.rows / crop.columns, (crop.columns, crop.rows), roll)


def cut_region(image: Array, region: Region, crop: Crop) -> Array:
    """Cut a mouth crop out of one picture at a fixed place: the given box, or else the whole frame."""
    rows, columns = image.shape
    x, y, width, height = (0, 0, columns, rows) if isinstance(region, str) else region
    if x + width > columns or y + height > rows:
        raise MediaFault(
            f"the mouth's box {list(region)} reaches outside its {columns}x{rows} frames.\n"
            "Correct video.mouth: it is [x, y, width, height], from the top left corner."
        )
    return cut(image, x + width / 2, y + height / 2, width, height, (crop.columns, crop.rows))
