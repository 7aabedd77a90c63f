"""The flag -t: a beam, and the wider ones to try where it loses every path."""

import math
from collections.abc import Sequence

from .command import Call, Flag

MOST_TRIES = 10_000
BEAM_FLAG = Flag("-t", "F [F F]", "beam; then its step and limit for further tries")


def beams(call: Call, default: Sequence[float] = ()) -> list[float]:
    """List the beams to try in turn, from -t or else the default. Without a beam the list is [inf]."""
    given = [float(value) for value in call.given["-t"][-1]] if call.has("-t") else default
    first, step, limit = [*given, 0.0, 0.0, 0.0][:3]
    if min(first, step) < 0 or (step and limit - first > step * MOST_TRIES):
        raise call.misuse(
            "-t is out of range", f"Give a positive beam that widens at most {MOST_TRIES:,} times."
        )
    if first == 0:
        return [math.inf]
    return [first + step * number for number in range(1 + (int(max(limit - first, 0) / step) if step else 0))]
