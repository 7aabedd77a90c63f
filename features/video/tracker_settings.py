"""The numbers that decide where the built-in tracker finds a face. A model stores them all."""

from dataclasses import dataclass
from typing import Annotated

from annotated_types import Interval, MinLen

Pixels = Annotated[int, Interval(ge=20, le=2048)]
Count = Annotated[int, Interval(ge=1, le=100)]
Growth = Annotated[float, Interval(ge=1.01, le=2)]
Seconds = Annotated[float, Interval(ge=0.01, le=60)]
FaceWidths = Annotated[float, Interval(ge=0, le=4)]


@dataclass(frozen=True)
class TrackerSettings:
    """The settings of face detection, and of the optical flow that follows a face between detections."""

    # The picture's shorter side in the first search, and in those for ever smaller faces.
    search_sides: Annotated[tuple[Pixels, ...], MinLen(1)] = (64, 160, 384)
    # The search's smallest window, the ratio between its windows, and the further hits that a face needs.
    search_window: Pixels = 24
    search_growth: Growth = 1.15
    search_neighbours: Count = 2
    # Video has grey levels from 16 to 235. Stretching only the patches that are cut out is quicker.
    stretch_first: bool = False
    # A face this much smaller than the largest belongs to someone in the background.
    smallest_share: Annotated[float, Interval(ge=0.1, le=1)] = 0.7
    # A box nearer than this is the same face again.
    nearest_other: FaceWidths = 0.75
    # A box is measured again at a fixed scale: the sides of the smallest window, the face and its patch.
    measure_sides: tuple[Pixels, Pixels, Pixels] = (34, 48, 72)
    measure_growth: Growth = 1.08
    measure_hits: Count = 4

    detection_interval: Seconds = 0.6
    fewest_detections: Count = 5
    # Every second detection is left out where there is one face, and the flow never loses it.
    skip_detections: bool = True
    # A detection this far from where the flow puts the face means a cut, or lost flow.
    largest_disagreement: FaceWidths = 0.15

    # The flow is found in a patch of so many pixels, which spans so many face widths.
    flow_patch: Pixels = 96
    flow_span: Annotated[float, Interval(ge=0.6, le=4)] = 1.3
    flow_window: Annotated[int, Interval(ge=3, le=63)] = 13
    # In grey levels. A point whose window differs by more is lost.
    flow_error: Annotated[float, Interval(gt=0, le=255)] = 20.0
    # The flow is taken from a key picture until the face has moved this many patch pixels.
    key_move: Annotated[float, Interval(ge=0, le=100)] = 2.5
    # The patch's box is rounded to whole pixels and sampled coarsely, which is quicker.
    whole_pixels: bool = True
    # A face that moves less than `still` over a stride is not followed in between.
    stride: Seconds = 0.2
    still: FaceWidths = 0.01

    # Live, a detection moves the face by one part in so many; and so many stray ones in a row are believed.
    live_averaged: Count = 8
    live_strays: Count = 2
