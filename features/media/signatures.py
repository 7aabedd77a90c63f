"""Signatures by which a recording is known again in another file: converted, compressed or louder."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator, Mapping

import numpy as np

from ...base.arrays import Array

BITS = 256
SECONDS = 4
# A good codec keeps the phases in this band, in Hz, and two takes of one word share none of them.
BAND = (200, 3600)
MOST_BITS_DIFFERENT = 7
# Two that differ so little agree in a whole block, so not all pairs need be compared.
BLOCK_BITS = BITS // (MOST_BITS_DIFFERENT + 1)


def sound_signature(samples: Array, rate: int) -> int:
    """The signs of the real and imaginary parts of some lines of its spectrum."""
    from scipy.fft import rfft

    hertz = np.linspace(BAND[0], min(BAND[1], 0.45 * rate), BITS // 2)
    lines = rfft(samples, SECONDS * rate)[(hertz * SECONDS).astype(int)]
    return int.from_bytes(np.packbits([lines.real > 0, lines.imag > 0]).tobytes(), "big")


def exact_signature(values: Array) -> int:
    return int.from_bytes(hashlib.sha256(np.ascontiguousarray(values).data).digest(), "big")


def alike(signatures: Mapping[str, int], most_sharers: int) -> Iterator[tuple[str, str]]:
    """Pairs of names. What more than `most_sharers` have, such as a test tone, is nobody's own."""
    sharers = defaultdict(list)
    for name, signature in signatures.items():
        for shift in range(0, BITS, BLOCK_BITS):
            sharers[shift, signature >> shift & (1 << BLOCK_BITS) - 1].append(name)
    groups = (names for names in sharers.values() if 1 < len(names) <= most_sharers)
    pairs = {(a, b) for names in groups for index, a in enumerate(names) for b in names[index + 1 :]}
    return (
        (a, b) for a, b in sorted(pairs) if (signatures[a] ^ signatures[b]).bit_count() <= MOST_BITS_DIFFERENT
    )
