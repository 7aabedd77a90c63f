"""From a file's parameter kind to the one that TARGETKIND asks for, and from frames to streams."""

from dataclasses import replace
from typing import Any, NamedTuple, NoReturn, cast, get_args

import numpy as np

from ...base.arrays import Array
from ...base.errors import AvfuseError
from ...features.audio.htk_mfcc import (
    TICKS_PER_SECOND,
    Base,
    HtkCoding,
    cepstra,
    htk_features,
    with_derivatives,
    without_static_energy,
)
from .parameters import Kind, Parameters

# Each can be made from sound, and from those before it.
CODED_BASES = ("MELSPEC", "FBANK", "MFCC")
DERIVATIVES = "DAT"


class FrameStructure(NamedTuple):
    """How a frame's columns divide into `orders` blocks: the statics, and then each derivative.

    A block holds the base kind's `own` columns, and then `energies` columns for c0 and the energy.
    """

    own: int
    energies: int
    orders: int

    @classmethod
    def of(cls, kind: Kind, width: int) -> "FrameStructure | None":
        """Work out the structure of frames of this kind and width. Returns None if they do not fit."""
        energies, orders = kind.has("0") + kind.has("E"), 1 + sum(map(kind.has, DERIVATIVES))
        block, left_over = divmod(width + kind.has("N"), orders)
        return None if left_over or block < energies else cls(block - energies, energies, orders)


class Converter:
    """Converts parameters from one kind to another, and codes sound.

    Neither kind has _C or _K, which belong to files. The coding's own kind is ignored. origin: the first file
    to be converted, for messages.
    """

    def __init__(self, kind: Kind, target: Kind, coding: HtkCoding, origin: object) -> None:
        self.kind, self.target = kind, target
        derivatives = sum(map(target.has, DERIVATIVES))
        options = {"c0": target.has("0"), "energy": target.has("E"), "zero_mean": target.has("Z")}
        self.coding = replace(coding, base=cast(Any, target.base), derivatives=derivatives, **options)
        if kind != target and (reason := self._obstacle()):
            self._refuse(reason, origin)

    def _obstacle(self) -> str | None:
        kind, target = self.kind, self.target
        if not all(map(target.has, DERIVATIVES[: self.coding.derivatives])):
            return "_A needs _D, and _T needs _A"
        if target.has("N") and not (target.has("D") and target.has("E") != target.has("0")):
            return "_N needs _D, and one of _E and _0"
        if target.has("V"):
            return "vector quantisation (_V) is not supported"
        if kind.base == "WAVEFORM":
            if target.base not in get_args(Base) or (target.has("0") and target.base not in ("MFCC", "PLP")):
                return f"sound is coded as {', '.join(get_args(Base))}, and with _0 only as MFCC or PLP"
        elif kind.has("N") or any(target.has(letter) and not kind.has(letter) for letter in "E0"):
            return "the file lacks the energy or c0"
        elif kind.base != target.base and not (
            target.base in CODED_BASES and kind.base in CODED_BASES[: CODED_BASES.index(target.base)]
        ):
            return f"{target.base} cannot be made from {kind.base}"
        return None

    def _refuse(self, reason: str, origin: object) -> NoReturn:
        raise AvfuseError(
            f"{origin}: {self.kind} cannot be converted to {self.target}: {reason}.\nChange TARGETKIND."
        )

    def __call__(self, source: Parameters, origin: object) -> Parameters:
        frames, period, _ = source
        if self.kind == self.target:
            return Parameters(frames, period, self.target)
        if self.kind.base == "WAVEFORM":
            frames, period = self._coded(source, origin), self.coding.targetrate
        elif structure := FrameStructure.of(self.kind, frames.shape[1]):
            frames = self._reshaped(frames, structure)
        else:
            self._refuse(f"{frames.shape[1]} columns do not fit the file's kind", origin)
        if self.target.has("N"):
            frames = without_static_energy(frames, self.coding.derivatives)
        return Parameters(frames, period, self.target)

    def _coded(self, source: Parameters, origin: object) -> Array:
        try:
            frames = htk_features(source.frames[:, 0], TICKS_PER_SECOND / source.period, self.coding)
        except AvfuseError as error:
            raise AvfuseError(f"{origin}: {error}") from None
        if not len(frames):
            raise AvfuseError(f"{origin}: the sound is shorter than one window.\nLeave it out.")
        return frames

    def _reshaped(self, frames: Array, structure: FrameStructure) -> Array:
        """As in HTK, the file's derivatives are kept unless the target needs more of them."""
        kind, target, coding = self.kind, self.target, self.coding
        energies = [letter for letter in "0E" if kind.has(letter)]
        kept = [
            *range(structure.own),
            *(structure.own + at for at, name in enumerate(energies) if target.has(name)),
        ]
        size, count = structure.own + structure.energies, min(structure.orders, 1 + coding.derivatives)
        orders = [frames[:, at * size : (at + 1) * size] for at in range(count)]
        orders = [block.take(kept, axis=1) if len(kept) < size else block for block in orders]
        if kind.base != target.base:
            own, energy = np.hsplit(orders[0].astype(np.float64), [structure.own])
            if kind.base == "MELSPEC":
                own = np.log(own.clip(min=1.0))
            if target.base == "MFCC":
                own = cepstra(own, np.arange(1, coding.numceps + 1), coding.ceplifter)
            orders = [np.hstack([own, energy])]
        if target.has("Z") and not kind.has("Z") and len(frames):
            orders[0] = orders[0].copy()
            spectral = orders[0][:, : orders[0].shape[1] - target.has("E")]
            spectral -= spectral.mean(axis=0, dtype=np.float64)
        if len(orders) <= coding.derivatives:
            return with_derivatives(orders[0], coding.derivative_windows).astype(np.float32, copy=False)
        return np.hstack(orders, dtype=np.float32)


def standard_streams(kind: Kind, width: int, count: int) -> list[Array] | None:
    """Give each stream's columns where HTK has a standard split into `count` streams, or else None."""
    structure = FrameStructure.of(kind, width)
    if count == 1 or structure is None:
        return [np.arange(width)] if count == 1 else None
    blocks = np.arange(width + kind.has("N")).reshape(structure.orders, -1)
    # With _N, the static energy is missing and all later columns move down.
    missing = blocks[0, -1] if kind.has("N") else blocks.size
    has_energy = structure.energies > 0
    if has_energy and count == 2:
        streams = [blocks[:, :-1].ravel(), blocks[:, -1]]
    elif has_energy and count == structure.orders + 1:
        streams = [*blocks[:, :-1], blocks[:, -1]]
    elif count == structure.orders:
        streams = list(blocks)
    else:
        return None
    return [(columns - (columns > missing))[columns != missing] for columns in streams]


def stream_columns(kind: Kind, widths: tuple[int, ...]) -> list[Array | slice]:
    """Give each stream's columns: in order, except that HTK's standard widths gather the energies."""
    standard = standard_streams(kind, sum(widths), len(widths))
    if len(widths) > 1 and standard and tuple(map(len, standard)) == widths:
        return list(standard)
    ends = np.cumsum(widths).tolist()
    return [slice(end - width, end) for width, end in zip(widths, ends, strict=True)]
