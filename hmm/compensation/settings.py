"""The settings of noise compensation. A model stores them; docs/noise.md explains each."""

from pydantic import Field

from ...base.settings import Positive, Section


class Compensation(Section):
    """How the noise is estimated, and when the Gaussians are compensated for it.

    power: of the spectra that are taken to add. gaussians, rounds: of the estimate.

    channel, gain: the prior's deviations of each filter's log power, and of all together.
    least_gain: in nats a frame, what a noise must explain, and then a second.
    stretch, steady, switch: in seconds, what shares one estimate, the shortest noise, and a change's reach.
    """

    power: float = Field(default=0.35, gt=0, le=1)
    gaussians: int = Field(default=32, ge=2, le=1024)
    rounds: int = Field(default=4, ge=0, le=50)
    channel: Positive = 0.45
    gain: Positive = 2.2
    least_gain: tuple[float, float] = (1.5, 4.0)
    stretch: float = Field(default=4.0, ge=1)
    steady: float = Field(default=0.3, gt=0, le=10)
    switch: float = Field(default=0.06, ge=0, le=1)
    # The recording's end counts as a switch of noises.
    ends_in_a_switch: bool = True
    # A state keeps its clean score in a frame where that is the higher.
    keeps_clean: bool = True
