"""From live sources to blocks of a recording, each as soon as all its tracks have come."""

import math
from collections.abc import Collection, Iterator, Sequence

import numpy as np

from ..base.arrays import Array
from ..base.errors import AvfuseError
from ..features.media.arrivals import Arrival
from ..features.media.containers import MediaFault
from ..features.media.live_sources import LiveSources
from ..features.video.lips import Crop
from ..features.video.live_mouths import LiveMouths
from .face_tracker import FaceTracker
from .media_settings import MediaSettings
from .recording import Recording, Sound, Track

# In seconds: how long a track that lags is waited for, and the least error of the sound's clock that counts.
LONGEST_WAIT, SHORTEST_GAP = 1.5, 0.06


def live_blocks(
    sources: Sequence[str], media: MediaSettings, tracks: Collection[str], seconds: float
) -> Iterator[Recording]:
    """Give the sources' tracks in blocks of so many seconds, until all sources have ended."""
    blocks, live = _Blocks(media, seconds), LiveSources(sources, tracks, media.rate)
    try:
        for arrival in live:
            blocks.add(arrival)
            while blocks.is_ready(LONGEST_WAIT if live.keep_time else math.inf):
                yield blocks.next()
        while blocks.start < max(blocks.reached.values(), default=0) - 1e-6:
            yield blocks.next()
    except MediaFault as fault:
        raise AvfuseError(f"--live: {fault}") from None


class _Blocks:
    """Gathers arrivals into blocks. start: the next block's time. reached: how far each track has come."""

    def __init__(self, media: MediaSettings, seconds: float) -> None:
        self.rate, self.seconds, self.start = media.rate, seconds, 0.0
        self.reached: dict[str, float] = {}
        self._ended: set[str] = set()
        self._samples, self._pictures = np.zeros(0, np.float32), list[tuple[float, Array]]()
        tracker = FaceTracker(media.tracker.choice, live=True)
        self._mouths = LiveMouths(media.mouth, Crop(**dict(media.crop)), tracker)

    def add(self, arrival: Arrival) -> None:
        track, now, _, content = arrival
        if content is None:
            self.reached.setdefault(track, 0.0)
            self._ended |= {track} if now == math.inf else set()
        elif track == "video":
            self.reached[track] = max(now, self.reached[track])
            self._pictures += [(now, content)] * (now >= self.start)
        else:
            late = round((now - self.start) * self.rate) - len(self._samples)
            if abs(late) > SHORTEST_GAP * self.rate:
                content = np.pad(content, (late, 0)) if late > 0 else content[-late:]
            self._samples = np.concatenate([self._samples, content])
            self.reached[track] = self.start + len(self._samples) / self.rate

    def is_ready(self, longest_wait: float) -> bool:
        """Tell whether all tracks have passed the next block's end, or one has by so many seconds."""
        end, furthest = self.start + self.seconds, max(self.reached.values())
        last = min(
            (time for track, time in self.reached.items() if track not in self._ended), default=furthest
        )
        return last >= end or furthest >= end + longest_wait

    def next(self) -> Recording:
        start, end = self.start, min(self.start + self.seconds, max(self.reached.values()))
        tracks: dict[str, Track] = {}
        if "audio" in self.reached:
            count = round(end * self.rate) - round(start * self.rate)
            samples, self._samples = np.split(self._samples, [count])
            tracks["audio"] = Sound(np.pad(samples, (0, count - len(samples))), self.rate)
        if due := sorted((each for each in self._pictures if each[0] < end), key=lambda each: each[0]):
            self._pictures = [each for each in self._pictures if each[0] >= end]
            times, pictures = zip(*due, strict=True)
            if mouths := self._mouths(np.array(times), pictures):
                tracks["video"] = mouths._replace(times=mouths.times - start)
        self.start = end
        return Recording(end - start, tracks)
