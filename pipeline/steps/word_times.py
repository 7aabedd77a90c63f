"""Giving word times to a training side that lacks them."""

import shutil
from pathlib import Path
from typing import Any

from ...base.files import write_json
from ..front_end import FrontEnd
from ..front_end_settings import FrontEndSettings
from ..packs import Packs, write_pack
from ..schema import Train
from ..training_set import TIMES_FILE, TrainingSet
from ..word_times import LEAST_INFORMATION, WordTimer


def find_word_times(into: Path, front_end: FrontEndSettings, train: Train, **side: Any) -> None:
    """By the first stream that holds speech; or else by the first."""
    data, streams, timers = TrainingSet(front_end=front_end, **side), list(front_end.all_streams()), []
    for stream in streams:
        (scratch := into / "features" / stream).mkdir(parents=True)
        unreduced = FrontEnd(front_end, {stream: data.unreduced(stream)})
        write_pack(scratch, ((t.id, {stream: data.features(t, unreduced, stream)}) for t in data))
        timers.append(_timer(data, Packs([scratch]), stream, train))
        if len(streams) == 1 or timers[-1].information() >= LEAST_INFORMATION:
            timers.reverse()
            break
    write_json(into / TIMES_FILE, {transcript.id: transcript.words for transcript in timers[0].timed()}, None)
    shutil.rmtree(into / "features")


def _timer(data: TrainingSet, features: Packs, stream: str, train: Train) -> WordTimer:
    return WordTimer(data, lambda transcript: features.read(transcript.id)[stream], train)
