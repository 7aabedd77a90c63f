"""The order in which HTK visits and writes models, which decides what a tie over a pattern keeps."""

from collections.abc import Collection

import numpy as np

from .strings import as_bytes


def htk_ranks(names: Collection[str]) -> dict[str, int]:
    """Compute each name's place in HTK's order of models, which is a hash of the name.

    A name's bytes are the digits of a 32-bit number in base 31. A list may have 100,000 names.
    """
    spelled = list(map(as_bytes, names))
    digits, sizes = np.frombuffer(b"".join(spelled), np.uint8), np.array(list(map(len, spelled)), int)
    ends, powers = sizes.cumsum(), np.append(1, np.full(sizes.max(initial=0), 31)).cumprod(dtype=np.uint32)
    terms = digits * powers[ends.repeat(sizes) - 1 - np.arange(len(digits))]
    sums = np.append(0, terms).cumsum(dtype=np.uint32)
    return dict(zip(names, ((sums[ends] - sums[ends - sizes]) % 250_007).tolist(), strict=True))


def in_htk_order(names: Collection[str]) -> list[str]:
    """Sort models' names as HTK goes through them. Of two with the same rank, the later comes first."""
    return sorted(names, key=htk_ranks(names).__getitem__, reverse=True)[::-1]
