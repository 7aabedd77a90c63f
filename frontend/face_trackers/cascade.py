"""The built-in face tracker: OpenCV's cascade finds the faces, and optical flow follows them in between."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

from ...base.arrays import Array
from ...features.video.tracker_settings import TrackerSettings
from ..face_tracker import face_tracker


@face_tracker("cascade")
class Cascade(TrackerSettings):
    """Tracks the faces of one video, batch after batch. Live, it tracks only the largest face."""

    def __call__(self, pictures: Sequence[Array], times: Array, live: bool) -> dict[int, Array]:
        return self._followers[live](pictures, times)

    @cached_property
    def _followers(self) -> tuple[Any, Any]:
        from ...features.video.live_tracking import LiveFollower  # OpenCV is slow to import.
        from ...features.video.tracking import Follower

        return Follower(self), LiveFollower(self)
