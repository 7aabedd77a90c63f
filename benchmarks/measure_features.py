"""Clean features from video files, against only decoding those files with PyAV."""

from pathlib import Path

import av
from stopwatch import heading, in_turns, slower
from workload import Workload

from avfuse.pipeline.inputs import Clip
from avfuse.pipeline.recordings import read_recordings

CLIPS = 60
# Where speaker 1's mouth is.
STILL_MOUTH = (122, 178, 88, 66)


def measure(work: Workload, corpus: Path) -> None:
    paths, front_end = sorted(corpus.rglob("*.mp4"))[:CLIPS], work.recogniser(1).front_end

    def decode() -> None:
        for path in paths:
            with av.open(str(path)) as container:
                container.streams.video[0].codec_context.thread_count = 1
                sum(1 for _ in container.decode())

    def features(mouth: object) -> None:
        clips = [Clip(path.stem, {"audio": path, "video": path}) for path in paths]
        for recording, _ in read_recordings(
            clips, front_end.settings.media.model_copy(update={"mouth": mouth})
        ):
            front_end.features(recording)

    heading(f"{CLIPS} clips, CPU seconds")
    theirs, still, moving = in_turns(decode, lambda: features(STILL_MOUTH), lambda: features("detect"))
    slower("features with a given mouth box, against decoding", still.seconds, theirs.seconds, 1.5)
    slower("the same, finding and following the face", moving.seconds, theirs.seconds)
