"""Numbers as C's %e spells them, many at a time, since one by one they are most of a short command."""

import numpy as np

from ...base.arrays import Array


def spelled(values: Array, decimals: int) -> tuple[bytes, Array]:
    """Spell finite float32 values, each after a space. Returns the text, and where each value ends in it."""
    sizes = np.abs(values, dtype=np.float64)
    exponents = np.floor(np.log10(sizes, out=np.zeros_like(sizes), where=sizes > 0)).astype(np.int32)
    # Small powers of ten are exact and their inverses are not, which matters to a value that lies halfway.
    shifts, powers = decimals - exponents, 10.0 ** np.arange(64)
    digits = np.rint(sizes * powers[shifts.clip(min=0)] / powers[(-shifts).clip(min=0)]).astype(np.uint32)
    carries = digits == 10 ** (decimals + 1)
    digits[carries] //= 10
    exponents += carries

    text = np.empty((len(values), decimals + 8), np.uint8)
    text[:] = np.frombuffer(b" -0." + b"0" * decimals + b"e+00", np.uint8)
    for number, places in ((np.abs(exponents), (-1, -2)), (digits, (*range(decimals + 3, 3, -1), 2))):
        for place in places:
            higher = number // 10
            text[:, place], number = number - 10 * higher + ord("0"), higher
    text[exponents < 0, -3] = ord("-")
    is_negative = np.signbit(values)
    text[~is_negative, 1] = 0
    return text.tobytes().replace(b"\0", b""), np.cumsum(decimals + 7 + is_negative)
