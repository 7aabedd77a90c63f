"""Several live sources on one clock.

A source's time stamps count from its own start, and its first pieces come late and all at once, as FFmpeg
holds them while it probes. So each is read until it has caught up, and its start is then known: it is the
time of day at which a piece arrives, less the time at which that piece ends.
"""

import math
import time
from collections.abc import Collection, Iterator, Sequence
from queue import Queue
from threading import Event, Thread

from .arrivals import Arrival, arrivals
from .containers import MediaFault

ARRIVALS_QUEUED = 50
# In seconds. A source has caught up when, for so long, no piece has come earlier than expected by this much.
STEADY, EARLY = 0.3, 0.03
# In seconds: a source that gains so much on the time of day is not live, and one silent so long fails.
MOST_BACKLOG, LONGEST_SILENCE = 10.0, 30.0


class LiveSources:
    """Gives the arrivals of all sources. Each has a thread, so a device loses nothing during recognition.

    A track ends with an arrival without content whose time is infinite.
    """

    def __init__(self, sources: Sequence[str], tracks: Collection[str], rate: int) -> None:
        self._sources, self._tracks, self._rate = sources, tracks, rate
        self._queue = Queue[list[Arrival] | Exception | None](ARRIVALS_QUEUED)
        self._starts: dict[int, float | None] = {}
        self._announced: list[Arrival] = []
        self._all_started = Event()

    @property
    def keep_time(self) -> bool:
        """Tell whether one source that lags may be left behind. Of two files, one is simply read faster."""
        return None not in self._starts.values()

    def __iter__(self) -> Iterator[Arrival]:
        for number in range(len(self._sources)):
            Thread(target=self._read, args=[number], daemon=True).start()
        for _ in self._sources:
            while (item := self._queue.get()) is not None:
                if isinstance(item, Exception):
                    raise item
                yield from item

    def _read(self, number: int) -> None:
        try:
            pieces, shift = arrivals(self._sources[number], self._tracks, self._rate), 0.0
            held = self._until_started(number, pieces) if len(self._sources) > 1 else []
            if held and self.keep_time:
                starts = {at: start or 0.0 for at, start in self._starts.items()}
                shift = starts[number] - min(starts.values())
            self._queue.put(self._announced)
            tracks = set()
            for piece in (piece for some in (held, pieces) for piece in some):
                tracks.add(piece.track)
                self._queue.put([piece._replace(time=piece.time + shift, end=piece.end + shift)])
            self._queue.put([Arrival(track, math.inf, math.inf, None) for track in tracks])
            self._queue.put(None)
        except Exception as error:
            is_fault = isinstance(error, MediaFault)
            self._queue.put(MediaFault(f"{self._sources[number]}: {error}") if is_fault else error)

    def _until_started(self, number: int, pieces: Iterator[Arrival]) -> list[Arrival]:
        """Hold a source's pieces until all starts are known. One program may be writing to all sources."""
        held, start, first, last_gain = [], math.inf, math.inf, math.inf
        for piece in pieces:
            held.append(piece)
            now = time.monotonic()
            if piece.content is None:
                self._announced.append(piece)
                continue
            first = min(first, now)
            if now - piece.end < start - EARLY:
                start, last_gain = now - piece.end, now
            if self._all_started.is_set():
                return held
            if first - start > MOST_BACKLOG:
                break
            if now - last_gain > STEADY and self._note_start(number, start):
                return held
            if now - first > LONGEST_SILENCE:
                raise _others_are_silent()
        if not (self._note_start(number, None) or self._all_started.wait(LONGEST_SILENCE)):
            raise _others_are_silent()
        return held

    def _note_start(self, number: int, start: float | None) -> bool:
        """Note when a source started, or None if it is not live. Tell whether that is now known of all."""
        if not self._all_started.is_set():
            self._starts[number] = start
        if len(self._starts) == len(self._sources):
            self._all_started.set()
        return self._all_started.is_set()


def _others_are_silent() -> MediaFault:
    return MediaFault(
        f"the other source sent nothing in {LONGEST_SILENCE:g} s.\nStart both, or give only one."
    )
