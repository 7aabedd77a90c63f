"""How results name a condition."""

from typing import NamedTuple

CLEAN = "clean"


class Label(NamedTuple):
    """A test condition as the results name it: its noise, its SNR in dB and its video fault."""

    noise: str = CLEAN
    snr: str = ""
    video: str = CLEAN

    def __str__(self) -> str:
        sound = f"{self.noise} {self.snr} dB" if self.snr else self.noise
        if self.video == CLEAN:
            return sound
        return f"video {self.video}" if sound == CLEAN else f"{sound}, video {self.video}"
