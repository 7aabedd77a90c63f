"""Any video track as grey, upright pictures with square pixels, each with its time."""

from collections.abc import Iterator
from pathlib import Path

import av
import cv2
import numpy as np
from av.video.reformatter import ColorRange, VideoReformatter

from ..base.arrays import Array
from .containers import MediaFault, TrackMissing, decoded, opened

LONGEST_SIDE = 8192
RATE_WITHOUT_TIME_STAMPS = 25.0
# In these, the first plane is the grey picture, a byte for each pixel.
_PLANAR = {"yuv420p", "yuv422p", "yuv444p", "yuvj420p", "yuvj422p", "yuvj444p", "nv12"}
_BLACK, _WHITE = 16, 235


def read_pictures(path: Path) -> Iterator[tuple[float, Array]]:
    """(seconds, (height, width) uint8), as a player shows them."""
    with opened(path) as container:
        cover_art = av.stream.Disposition.attached_pic
        tracks = [t for t in container.streams.video if t.codec_context and not t.disposition & cover_art]
        if not tracks:
            raise TrackMissing("it has no picture.\nName a file that has.")
        track = tracks[0]
        if max(track.width, track.height) > LONGEST_SIDE:
            raise MediaFault(
                f"its frames are {track.width}x{track.height}, and the limit is {LONGEST_SIDE} a side.\n"
                "Scale the video down."
            )
        track.codec_context.thread_count = 1
        stretch = float(track.sample_aspect_ratio or 1)
        step = 1 / float(track.guessed_rate or RATE_WITHOUT_TIME_STAMPS)
        reformatter = VideoReformatter()
        clock, size = -step, None
        for time, frame in decoded(container, track):
            clock = clock + step if time is None else time
            size = size or (min(round(frame.width * stretch), LONGEST_SIDE), frame.height)
            if frame.format.name in _PLANAR and size == (frame.width, frame.height):
                grey = _first_plane(frame)
            else:
                grey = reformatter.reformat(frame, *size, format="gray").to_ndarray()
            turns = round(frame.rotation / 90)
            yield clock, np.ascontiguousarray(np.rot90(grey, turns)) if turns else grey


def _first_plane(frame: av.VideoFrame) -> Array:
    """As the reformatter gives it, in a tenth of the time."""
    plane = frame.planes[0]
    luma = np.frombuffer(memoryview(plane), np.uint8).reshape(-1, plane.line_size)[:, : frame.width]
    if frame.color_range == ColorRange.JPEG or "j" in frame.format.name:
        return luma.copy()
    gain = 255 / (_WHITE - _BLACK)
    return cv2.addWeighted(luma, gain, luma, 0, -_BLACK * gain)
