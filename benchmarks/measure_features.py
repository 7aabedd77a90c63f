"""Clean features from video files, against only decoding those files with PyAV."""

from pathlib import Path

import av
from stopwatch import heading, in_turns, slower
from workload import Workload

CLIPS = 60
# Where speaker 1's mouth is.
STILL_MOUTH = (122, 178, 88, 66)


def measure(work: Workload, corpus: Path) -> None:
    paths, recogniser = sorted(corpus.rglob("*.mp4"))[:CLIPS], work.recogniser(1)

    def decode() -> None:
        for path in paths:
            with av.open(str(path)) as container:
                container.streams.video[0].codec_context.thread_count = 1
                sum(1 for _ in container.decode())

    def features(mouth: object) -> None:
        for path in paths:
            recogniser.features(recogniser.read(path, mouth=mouth))

    heading(f"{CLIPS} clips, CPU seconds")
    theirs, still, moving = in_turns(decode, lambda: features(STILL_MOUTH), lambda: features("detect"))
    slower("features with a given mouth box, against decoding", still.seconds, theirs.seconds, 1.3)
    slower("the same, finding and following the face", moving.seconds, theirs.seconds, 1.8)
