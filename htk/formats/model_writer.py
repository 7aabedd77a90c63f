"""Writing macros as one model file, laid out as HTK lays it out."""

import math
import struct
from collections.abc import Iterable, Mapping
from functools import cache
from itertools import pairwise

import numpy as np

from ...base.arrays import Array
from ...base.errors import AvfuseError
from ...hmm.model.parameters import Gaussian, Hmm, State
from .macros import Definitions, Macro, Part
from .model_scanner import CODES
from .reals import spelled
from .strings import quote, quoted

HTK_DECIMALS = 6
ROWS_AT_ONCE = 256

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
    """Write the global options and these macros as the bytes of one model file.

    names: the parts to refer to by name, whether this file or an earlier one defines them.
    """
    writer = _Writer(
        names,
        binary,
        order,
    )
    writer.options(options)
    # Components, states and models come after what they may use. The others keep their order.
    for macro in sorted(macros, key=lambda macro: "msh".find(macro.letter)):
        writer.header(macro.letter, macro.name)
        writer.body(macro.letter, macro.part)
    return writer.content(decimals)


class _Writer:
    def __init__(self, names: Mapping[Part, str], binary: bool, order: str) -> None:
        self.names, self.binary, self.order = names, binary, order
        self.line_end = b"" if binary else b"\n"
        self.pieces: list[bytes] = []
        # Rows of numbers by their place among the pieces. They are all spelled at the end.
        self._rows: dict[int, Array] = {}

    def content(self, decimals: int) -> bytes:
        rows = list(self._rows.items())
        for at in range(0, len(rows), ROWS_AT_ONCE):
            places, some = zip(*rows[at : at + ROWS_AT_ONCE], strict=True)
            with np.errstate(over="ignore"):
                values = np.concatenate(some, dtype=np.float32)
            if not np.isfinite(values).all():
                raise AvfuseError(
                    "the models are not written, as a value is infinite or not a number.\nCheck the data."
                )
            counts = np.cumsum([len(row) for row in some])
            if self.binary:
                text, ends = values.astype(self.order + "f4").tobytes(), 4 * counts
            else:
                text, ends = spelled(values, decimals)
                ends = ends[counts - 1]
            for place, (begin, end) in zip(places, pairwise([0, *ends.tolist()]), strict=True):
                self.pieces[place] = text[begin:end]
        return b"".join(self.pieces)

    def options(self, options: Definitions) -> None:
        self.pieces.append(b"~o\n")
        if options.identifier:
            self.pieces.append(f"<HMMSETID> {quote(options.identifier)}\n".encode())
        self._line("STREAMINFO", len(options.widths), *options.widths)
        self._keyword("VECSIZE", sum(options.widths))
        self._keyword("NULLD")
        self.pieces.append(f"<{options.kind or 'USER'}><DIAGC>".encode() + self.line_end)
        if options.parent:
            self.pieces.append(f"<PARENTXFORM>~a {quoted(options.parent)}\n".encode())
        if options.input_transform:
            from .transforms import format_input_transform

            self.pieces.append(f"<INPUTXFORM>{format_input_transform(options)}".encode())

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
            logs = np.log(part.variance.values.astype(np.float32), dtype=np.float64)
            self._reals(np.array([len(logs) * math.log(2 * math.pi) + sum(logs.tolist())]))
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
        self.pieces.append(_keyword(keyword, integers, self.binary, self.order) + self.line_end)

    def _keyword(self, keyword: str, *integers: int) -> None:
        self.pieces.append(_keyword(keyword, integers, self.binary, self.order))

    def _reals(self, values: Array) -> None:
        self._rows[len(self.pieces)] = values
        self.pieces += b"", self.line_end


@cache
def _keyword(keyword: str, integers: tuple[int, ...], binary: bool, order: str) -> bytes:
    if binary:
        return struct.pack(f"{order}cB{len(integers)}h", b":", CODES[keyword], *integers)
    return f"<{keyword}>".encode() + b" %d" * len(integers) % integers
