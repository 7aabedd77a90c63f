"""Writing macros as one model file, laid out as HTK lays it out."""

import math
import struct
from collections.abc import Iterable, Mapping

import numpy as np

from ...base.arrays import Array
from ...hmm.model.parameters import Gaussian, Hmm, State
from .macros import Definitions, Macro, Part
from .model_tokens import CODES
from .strings import quote, quoted

HTK_DECIMALS = 6

_KEYWORDS = {"u": "MEAN", "v": "VARIANCE", "w": "SWEIGHTS", "t": "TRANSP"}


def format_macros(
    options: Definitions,
    macros: Iterable[Macro],
    names: Mapping[Part, str],
    *,
    binary: bool = False,
    order: str = ">",
    decimals: int = HTK_DECIMALS,
) -> bytes:
    """names: the objects to refer to by name, whether this file or an earlier one defines them."""
    writer = _Writer(names, binary, order, f" %.{decimals}e".encode())
    writer.options(options)
    # Components, states and models come after what they may use. The others keep their order.
    for macro in sorted(macros, key=lambda macro: "msh".find(macro.letter)):
        writer.header(macro.letter, macro.name)
        writer.body(macro.letter, macro.part)
    return b"".join(writer.pieces)


class _Writer:
    def __init__(self, names: Mapping[Part, str], binary: bool, order: str, real_format: bytes) -> None:
        self.names, self.binary, self.order, self.real_format = names, binary, order, real_format
        self.line_end = b"" if binary else b"\n"
        self.pieces: list[bytes] = []

    def options(self, options: Definitions) -> None:
        self.pieces.append(b"~o\n")
        if options.identifier:
            self.pieces.append(f"<HMMSETID> {quote(options.identifier)}\n".encode())
        self._line("STREAMINFO", len(options.widths), *options.widths)
        self._keyword("VECSIZE", sum(options.widths))
        self._keyword("NULLD")
        self.pieces.append(f"<{options.kind or 'USER'}><DIAGC>".encode() + self.line_end)

    def header(self, letter: str, name: str) -> None:
        self.pieces.append(f"~{letter} {quoted(name)}".encode() + self.line_end)

    def body(self, letter: str, part: Part) -> None:
        if isinstance(part, Hmm):
            self._hmm(part)
        elif isinstance(part, State):
            self._state(part)
        elif isinstance(part, Gaussian):
            self._use("u", part.mean)
            self._use("v", part.variance)
            self._keyword("GCONST")
            variances = _as_written(part.variance.values)
            self._reals([len(variances) * math.log(2 * math.pi) + sum(map(math.log, variances))])
        else:
            self._line(_KEYWORDS[letter], len(part.values))
            for row in part.values if part.values.ndim > 1 else [part.values]:
                self._reals(row)

    def _use(self, letter: str, part: Part) -> None:
        if part in self.names:
            self.header(letter, self.names[part])
        else:
            self.body(letter, part)

    def _hmm(self, hmm: Hmm) -> None:
        self._line("BEGINHMM")
        self._line("NUMSTATES", len(hmm.states) + 2)
        for number, state in enumerate(hmm.states, start=2):
            self._line("STATE", number)
            self._use("s", state)
        self._use("t", hmm.transitions)
        self._line("ENDHMM")

    def _state(self, state: State) -> None:
        sizes = [len(mixture.gaussians) for mixture in state.mixtures]
        if max(sizes) > 1:
            self._line("NUMMIXES", *sizes)
        if state.exponents:
            self._use("w", state.exponents)
        for stream, mixture in enumerate(state.mixtures, start=1):
            if len(sizes) > 1:
                self._line("STREAM", stream)
            for index in mixture.weights.nonzero()[0].tolist():
                if len(mixture.gaussians) > 1:
                    self._keyword("MIXTURE", index + 1)
                    self._reals(mixture.weights[index : index + 1])
                self._use("m", mixture.gaussians[index])

    def _line(self, keyword: str, *integers: int) -> None:
        self._keyword(keyword, *integers)
        self.pieces.append(self.line_end)

    def _keyword(self, keyword: str, *integers: int) -> None:
        if self.binary:
            self.pieces.append(
                struct.pack(f"{self.order}cB{len(integers)}h", b":", CODES[keyword], *integers)
            )
        else:
            self.pieces.append(f"<{keyword}>".encode() + b" %d" * len(integers) % integers)

    def _reals(self, values: Array | list[float]) -> None:
        if self.binary:
            self.pieces.append(np.array(values, self.order + "f4").tobytes())
        else:
            self.pieces.append((self.real_format * len(values) + b"\n") % tuple(_as_written(values)))


def _as_written(values: Array | list[float]) -> list[float]:
    return np.array(values, np.float32).tolist()
