"""The flag -t: a beam, and the wider ones to try where it loses every path."""

import math

from .command import Call, Flag

MOST_TRIES = 100
BEAM_FLAG = Flag("-t", "F [F F]", "beam; then its step and limit for further tries")


def beams(call: Call) -> list[float]:
    first, *widening = (float(value) for value in call.given.get("-t", [["0"]])[-1])
    step, limit = widening or (0.0, first)
    if min(first, step) < 0 or (step and limit - first > step * MOST_TRIES):
        raise call.misuse(
            "-t is out of range", f"Give a positive beam that widens at most {MOST_TRIES} times."
        )
    if first == 0:
        return [math.inf]
    return [first + step * number for number in range(1 + (int(max(limit - first, 0) / step) if step else 0))]
