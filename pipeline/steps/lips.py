"""Learning the video front end from one training side: which coefficients, and the LDA."""

from pathlib import Path
from typing import Any

import numpy as np

from ...base.arrays import Array
from ...features.lda import fit_lda
from ...features.lips import Mouths, strongest_coefficients
from ..front_end import LIPS_FILE, FrontEnd, lip_coder
from ..front_end_settings import FrontEndSettings
from ..inputs import Transcript
from ..packs import Packs
from ..training_set import TrainingSet


def learn_lips(into: Path, front_end: FrontEndSettings, alignment: Path | None, **side: Any) -> None:
    """The LDA's classes are the states of the alignment, or without one, even shares of each word."""
    video, data = front_end.lips, TrainingSet(front_end=front_end, **side)
    assert video
    recordings = (data.recording(transcript, ["video"]) for transcript in data)
    clips = (Mouths(recording["video.times"], recording["video"]) for recording in recordings)
    learned = {"coefficients": strongest_coefficients(clips, video.coefficients, video.remove_mean)}
    unreduced = FrontEnd(front_end, lip_coder(front_end, learned["coefficients"]))
    aligned = Packs([alignment]) if alignment else None

    def labelled(transcript: Transcript) -> tuple[Array, Array]:
        states = aligned.read(transcript.id)["states"] if aligned else data.even_states(transcript)
        return unreduced.features(data.recording(transcript, ["video"]), ["video"])[0], states

    if video.lda:
        classes = sum(data.design.states.values())
        learned["projection"] = fit_lda(map(labelled, data), classes, video.lda, video.shrinkage)
    np.savez(into / LIPS_FILE, allow_pickle=False, **learned)
