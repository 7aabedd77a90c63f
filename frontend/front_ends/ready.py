"""Features that another program has made."""

from ..front_end import front_end
from ..recording import Frames


@front_end("ready", reads="features", steps={"features": {"remove_mean": False, "deltas": False}})
def ready(frames: Frames, first_time: float) -> Frames:
    """Pass on features from files, with their first frame at the sound's first, as where HCopy made both."""
    return Frames(first_time + frames.times, frames.values)
