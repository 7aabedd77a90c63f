"""The settings of one training of the joint network. Planning needs them, and must not load PyTorch."""

from dataclasses import dataclass


@dataclass(frozen=True)
class JointTraining:
    """How the joint network is trained.

    width: of its layers. sound_rate: in Hz.
    new_speakers: it will meet voices and faces that it has not learned.
    """

    epochs: float
    width: int
    sound_rate: int
    new_speakers: bool
