"""Signatures by which a recording is known again in another file: converted, compressed, trimmed or louder.

A signature is a few hundred evenly spaced lines of the whole recording's spectrum. Trimming the quiet ends
leaves their magnitudes as they are, so these find the likeliest partners. It turns the phases only by a
ramp, while two takes of the same words share no phases, so these decide.
"""

from collections import Counter
from collections.abc import Mapping

import numpy as np

from ...base.arrays import Array

# The spectrum's lines are one over this many seconds apart.
SECONDS = 4
# Of sound: the first line, the step and the number. They span 200 to 3,266 Hz, which codecs keep best.
FIRST_LINE, LINE_STEP, SOUND_LINES = 800, 24, 512
# Of pictures: the blocks down and across, and the lines from 1.5 to 9.25 Hz.
BLOCKS, PICTURE_LINES = (4, 4), np.arange(6, 38)
# Magnitudes are compared this many lines apart, where they are independent even in a short word.
LINES_APART = 4
PARTNERS_TRIED, ROWS_AT_ONCE = 3, 1000
# Where the phases turn smoothly, as those of a click do, any two recordings cohere. So the coherence that
# makes a copy rises with the smoothness, along a line that lies above all pairs of different recordings
# in GRID, AVLetters and FSDD.
LEAST_COHERENCE, PER_SMOOTHNESS, MOST_DEMANDED = 0.42, 0.66, 0.97
# What this many others share, such as a test tone or a placeholder, is no copy of anyone's speech.
MOST_COPIES = 12


def sound_signature(samples: Array, rate: int) -> Array:
    """Give the lines (1, lines) of a sound's spectrum, as complex64."""
    from scipy.fft import rfft  # Slow to import.

    # Folding a long sound onto itself keeps these lines of its spectrum exactly.
    period = SECONDS * rate
    folded, mean = np.zeros(period, samples.dtype), samples.mean()
    for part in np.split(samples, range(period, len(samples), period)):
        folded[: len(part)] += part - mean
    return rfft(folded)[None, FIRST_LINE::LINE_STEP][:, :SOUND_LINES].astype(np.complex64)


def picture_signature(times: Array, images: Array) -> Array:
    """Give, for each block of the pictures (frames, rows, columns), the lines of its brightness over time."""
    rows, columns = (size // count for size, count in zip(images.shape[1:], BLOCKS, strict=True))
    blocks = images[:, : rows * BLOCKS[0], : columns * BLOCKS[1]].reshape(
        -1, BLOCKS[0], rows, BLOCKS[1], columns
    )
    brightness = blocks.sum(axis=2, dtype=np.uint16).sum(axis=3, dtype=np.float32).reshape(len(images), -1)
    return frames_signature(times, brightness)


def frames_signature(times: Array, values: Array) -> Array:
    """Give the lines (columns, lines) of the changes in the first columns of frames (frames, columns)."""
    changes = np.diff(values[:, : BLOCKS[0] * BLOCKS[1]], axis=0)
    waves = np.exp(-2j * np.pi * np.outer(times[1:], PICTURE_LINES / SECONDS))
    return (changes.T @ waves).astype(np.complex64)


def coherence(first: Array, second: Array) -> Array:
    """Measure, from 0 to 1, how well the phases of signatures (pairs, rows, lines) agree at any delay.

    The worst quarter of the rows counts. Two takes may move alike at the lips, but not in their corners.
    """
    turns = first * second.conj()
    by_delay = np.fft.fft(turns / np.maximum(np.abs(turns), 1e-30), 4 * turns.shape[2]) / turns.shape[2]
    best = np.abs(by_delay.sum(axis=1)).argmax(axis=1)
    by_row = np.sort(np.abs(by_delay[np.arange(len(best)), :, best]))
    # A row that never changes has no phases, and says nothing.
    by_row = np.sort(np.where(by_row > 0, by_row, by_row[:, -1:]))
    return by_row[:, : max(1, turns.shape[1] // 4)].mean(axis=1)


def smoothness(lines: Array) -> Array:
    """Measure, from 0 to 1, how evenly the phases of signatures (count, rows, lines) turn along the lines."""
    return np.abs(np.exp(1j * np.diff(np.angle(lines), 2)).mean(axis=(1, 2)))


def alike(signatures: Mapping[str, Array], least: float = 0.0) -> list[tuple[str, str]]:
    """Give the pairs of names whose signatures, all of one shape, are those of one recording.

    least: a coherence to demand in any case.
    """
    names, lines = list(signatures), np.array(list(signatures.values()))
    if len(names) < 2:
        return []
    sizes = np.abs(lines).reshape(len(names), -1, 2, LINES_APART)
    bits = np.sign(sizes[:, :, 0] - sizes[:, :, 1]).reshape(len(names), -1)
    needed = np.clip(LEAST_COHERENCE + PER_SMOOTHNESS * smoothness(lines), None, MOST_DEMANDED).clip(least)
    pairs = set()
    for first in range(0, len(names), ROWS_AT_ONCE):
        likeness = bits[first : first + ROWS_AT_ONCE] @ bits.T
        own = np.arange(len(likeness))
        likeness[own, first + own] = -np.inf
        for _ in range(min(PARTNERS_TRIED, len(names) - 1)):
            other = likeness.argmax(axis=1)
            likeness[own, other] = -np.inf
            is_copy = coherence(lines[first + own], lines[other]) >= needed[first + own].clip(needed[other])
            pairs |= {
                (min(pair), max(pair)) for pair in zip(first + own[is_copy], other[is_copy], strict=True)
            }
    sharers = Counter(at for pair in pairs for at in pair)
    common = {at for at, count in sharers.items() if count >= MOST_COPIES}
    return [(names[a], names[b]) for a, b in sorted(pairs) if not common & {a, b}]
