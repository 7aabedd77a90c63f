"""Any video track as grey, upright pictures with square pixels, each with its time."""

import math
import struct
from collections import deque
from collections.abc import Iterator
from contextlib import suppress

import av
import av.filter
import numpy as np
from av.video.reformatter import ColorRange, VideoReformatter

from ...base.arrays import Array
from .containers import MediaFault, Source, TrackMissing, decoded, default_track, opened, still_picture
from .hdr import HLG, PQ, ordinary_greys
from .levels import Unstretched, stretched

LONGEST_SIDE = 8192
RATE_WITHOUT_TIME_STAMPS = 25.0
# In these, the first plane is the grey picture, a byte for each pixel.
_PLANAR = {"yuv420p", "yuv422p", "yuv444p", "yuvj420p", "yuvj422p", "yuvj444p", "nv12"}
_AS_STORED: tuple[int, ...] = (1, 0, 0, 1)


class Shown:
    """Turns a track's frames into the pictures that a player shows, for files and live sources alike.

    step: the usual seconds between them. to_cut: some may be `Unstretched`.
    """

    def __init__(self, track: av.VideoStream, to_cut: bool = False) -> None:
        codec = track.codec_context
        codec.thread_count = 1
        if max(codec.width, codec.height) > LONGEST_SIDE:
            raise MediaFault(
                f"its frames are {codec.width}x{codec.height}, and the limit is {LONGEST_SIDE} a side.\n"
                "Scale the video down."
            )
        self.step = 1 / float(track.guessed_rate or RATE_WITHOUT_TIME_STAMPS)
        self._stretch, self._reformatter = float(track.sample_aspect_ratio or 1), VideoReformatter()
        self._size: tuple[int, int] | None = None
        self._rotation: int | None = None
        self._matrix, self._to_cut, self._deinterlace = _AS_STORED, to_cut, _Deinterlacer()

    def __call__(self, time: float, frame: av.VideoFrame | None) -> Iterator[tuple[float, Array]]:
        """Take a frame, or None at the end, and give the pictures that are ready with their times."""
        return ((at, self._picture(whole)) for at, whole in self._deinterlace(time, frame))

    def _picture(self, frame: av.VideoFrame) -> Array:
        self._size = self._size or (min(round(frame.width * self._stretch), LONGEST_SIDE), frame.height)
        # Reading a frame's side data keeps it in memory until the next garbage collection.
        if frame.rotation != self._rotation:
            self._rotation, self._matrix = frame.rotation, _display_matrix(frame) or self._matrix
        if self._matrix == _AS_STORED:
            return _grey(frame, self._size, self._reformatter, self._to_cut)
        return _upright(_grey(frame, self._size, self._reformatter, False), *self._matrix)


def read_pictures(source: Source, to_cut: bool = False) -> Iterator[tuple[float, Array]]:
    """Decode a video's pictures as a player shows them, as pairs of seconds and (height, width) uint8.

    to_cut: the caller only cuts pieces out of them, so they may be left `Unstretched`.
    """
    with opened(source) as container:
        track = default_track(container.streams.video)
        if not track:
            raise TrackMissing("it has no picture.\nName a file that has.")
        shown, count = Shown(track, to_cut), 0
        clock = -shown.step
        for time, frame in decoded(container, track):
            clock, count = clock + shown.step if time is None else time, count + 1
            yield from shown(clock, frame)
        yield from shown(clock, None)
        if count == 1 and container.streams.audio:
            raise TrackMissing("its only picture is a still picture.\nName a video of the speaker.")
        if count == 1:
            raise still_picture()


class _Deinterlacer:
    """Gives each interlaced frame as it was at its time stamp, with the later field's lines filled in."""

    def __init__(self) -> None:
        self._form: tuple[int, int, str] | None = None
        self._times: deque[float] = deque()

    def __call__(self, time: float, frame: av.VideoFrame | None) -> Iterator[tuple[float, av.VideoFrame]]:
        """Take a frame, or None at the end, and give those that are ready. Others pass at once."""
        form = (frame.width, frame.height, frame.format.name) if frame and frame.interlaced_frame else None
        if form != self._form:
            if self._form:
                yield from self._filtered(None)
            if form:
                self._start(*form)
            self._form = form
        if form:
            self._times.append(time)
            yield from self._filtered(frame)
        elif frame:
            yield time, frame

    def _start(self, width: int, height: int, pixels: str) -> None:
        self._graph = graph = av.filter.Graph()
        graph.threads = 1
        source = graph.add("buffer", f"video_size={width}x{height}:pix_fmt={pixels}:time_base=1/1")
        graph.link_nodes(source, graph.add("bwdif", "mode=send_frame"), graph.add("buffersink")).configure()
        self._times.clear()

    def _filtered(self, frame: av.VideoFrame | None) -> Iterator[tuple[float, av.VideoFrame]]:
        self._graph.vpush(frame)
        with suppress(av.BlockingIOError, av.EOFError):
            while True:
                whole = self._graph.vpull()
                yield self._times.popleft(), whole


def _display_matrix(frame: av.VideoFrame) -> tuple[int, ...] | None:
    try:
        stored = frame.side_data.get("DISPLAYMATRIX")
    except ValueError:
        # PyAV 17 shows no side data if it does not know them all, as in a phone's spatial video.
        cosine, sine = (round(part(math.radians(frame.rotation))) for part in (math.cos, math.sin))
        return cosine, -sine, sine, cosine
    return None if stored is None else struct.unpack_from("=2i4x2i", bytes(stored))


def _upright(grey: Array, a: int, b: int, c: int, d: int) -> Array:
    """Turn or mirror a picture by its display matrix, to the nearest quarter turn.

    The pixel at (x, y) is shown at (ax + cy, bx + dy).
    """
    if abs(b) > abs(a):
        grey, a, d = grey.T, c, b
    return np.ascontiguousarray(grey[:: -1 if d < 0 else 1, :: -1 if a < 0 else 1])


def _grey(frame: av.VideoFrame, size: tuple[int, int], reformatter: VideoReformatter, to_cut: bool) -> Array:
    if frame.color_trc in (PQ, HLG):
        fine: Array = reformatter.reformat(frame, *size, format="gray16le").to_ndarray()
        return ordinary_greys(frame.color_trc).take(fine)
    if frame.format.name in _PLANAR and size == (frame.width, frame.height):
        return _first_plane(frame, to_cut)
    return np.ascontiguousarray(reformatter.reformat(frame, *size, format="gray").to_ndarray())


def _first_plane(frame: av.VideoFrame, to_cut: bool) -> Array:
    """Take a frame's luma plane as the grey picture, in a tenth of the time that the reformatter needs."""
    plane = frame.planes[0]
    luma = Unstretched((frame.height, frame.width), np.uint8, memoryview(plane), strides=(plane.line_size, 1))
    if frame.color_range == ColorRange.JPEG or "j" in frame.format.name:
        return np.array(luma)
    return luma if to_cut else stretched(luma)
