"""Reading one model file, text or binary, into the definitions so far."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NoReturn

import numpy as np

from ...base.errors import AvfuseError, did_you_mean
from ...hmm.model.parameters import Gaussian, Hmm, Mixture, Parameter, State
from .macros import Definitions, Macro
from .model_scanner import END, LEAST_VARIANCE, Scanner
from .parameters import BASES, Kind

MOST_STREAMS = 32
MOST_COLUMNS = 8191
MOST_STATES = 1000
MOST_COMPONENTS = 4096
SUM_TOLERANCE = 0.01

_UNSUPPORTED = {
    symbol: feature
    for feature, symbols in {
        "full covariances": "FULLC INVCOVAR LLTC LLTCOVAR ~i ~c",
        "inverse variances": "INVDIAGC",
        "transforms within models": "XFORMC XFORM PROJSIZE ~x ~a ~j ~f ~g ~y",
        "regression classes within models": "RCLASS ~r ~b",
        "duration models": "POISSOND GAMMAD RELD GEND DURATION ~d",
        "tied-mixture systems": "TMIX",
        "discrete models": "DPROB DISCRETE",
        "multi-space distributions": "MSDINFO",
        "shared streams": "~p",
        "HTK 1 macros": "USE",
    }.items()
    for symbol in symbols.split()
}


def read_definitions(path: Path, into: Definitions, name: str | None = None) -> list[Hmm]:
    """Add a model file's options and macros to the definitions, and return the file's models.

    A model without a ~h line takes `name`, or else the file's name.
    """
    return _Reader(path, into).read(name or path.name)


class _Reader:
    def __init__(self, path: Path, definitions: Definitions) -> None:
        self.scanner = Scanner(path)
        self.definitions = definitions

    def read(self, default_name: str) -> list[Hmm]:
        scanner = self.scanner
        readers: dict[str, Callable[[], Any]] = {
            **{"~h": self._hmm, "~s": self._state, "~m": self._gaussian, "~t": self._transitions},
            **{"~u": self._mean, "~v": self._variance, "~w": self._exponents},
        }
        hmms = []
        while (symbol := scanner.peek()) != END:
            if scanner.take_if("~o"):
                self._options()
                continue
            if symbol == "BEGINHMM":
                symbol, name = "~h", default_name
            elif symbol in readers:
                scanner.take()
                name = scanner.name()
            else:
                self._unexpected("a macro such as ~h")
            # As in HTK, a model may be defined again, which scripts use to replace one.
            if symbol != "~h" and (earlier := self.definitions.macros.get((symbol[1], name))):
                scanner.fail(
                    f'{symbol} "{name}" is already defined in {earlier.file}', "Keep one of the two."
                )
            if scanner.peek() == symbol:
                self._unexpected("the macro's definition")
            part = readers[symbol]()
            self.definitions.add(Macro(symbol[1], name, part, scanner.path))
            if symbol == "~h":
                hmms.append(part)
        return hmms

    def _options(self) -> int | None:
        """Returns <NUMSTATES>, which may stand among the options of a model."""
        scanner, known = self.scanner, self.definitions
        size = states = None
        widths: tuple[int, ...] = ()
        while True:
            if scanner.take_if("VECSIZE"):
                size = scanner.integer("the vector size", 1, MOST_COLUMNS)
            elif scanner.take_if("STREAMINFO"):
                streams = scanner.integer("the number of streams", 1, MOST_STREAMS)
                widths = tuple(scanner.integer("a stream's width", 1, MOST_COLUMNS) for _ in range(streams))
            elif scanner.take_if("NUMSTATES"):
                states = scanner.integer("the number of states", 3, MOST_STATES)
            elif scanner.take_if("HMMSETID"):
                known.identifier = scanner.name()
            elif scanner.take_if("PARENTXFORM"):
                scanner.expect("~a")
                known.parent = scanner.name()
            elif scanner.take_if("INPUTXFORM"):
                self._input_transform(sum(widths or known.widths) or size)
            elif scanner.peek() in _UNSUPPORTED:
                self._unexpected("an option")
            elif scanner.peek().split("_")[0] in BASES:
                self._kind()
            elif not (scanner.take_if("DIAGC") or scanner.take_if("NULLD")):
                break
        widths = widths or known.widths or ((size,) if size else ())
        if size and size != sum(widths):
            scanner.fail(
                f"the vector size is {size}, but the streams have {sum(widths)} columns", "Make them agree."
            )
        if known.widths and widths != known.widths:
            scanner.fail(f"the streams have widths {widths}, but earlier {known.widths}", "Make them agree.")
        known.widths = widths
        return states

    def _input_transform(self, size: int | None) -> None:
        from .transforms import read_affine  # It imports this module.

        scanner = self.scanner
        self._expect("MMFIDMASK")
        scanner.word()
        self._kind()
        scanner.expect("LINXFORM")
        self.definitions.input_transform = affine = read_affine(scanner)
        if len(affine.matrix) != size:
            scanner.fail(f"the input transform's size is not the vector size, {size}", "Make them agree.")

    def _kind(self) -> None:
        text, known = self.scanner.take(), self.definitions
        try:
            kind = Kind.parse(text).minus("CK")
        except AvfuseError:
            self.scanner.fail(f"<{text}> is not a parameter kind", "Write one such as <MFCC_E_D_A>.")
        if known.kind not in (None, kind):
            self.scanner.fail(f"the parameter kind is {kind}, but earlier {known.kind}", "Make them agree.")
        known.kind = kind

    def _hmm(self) -> Hmm:
        scanner = self.scanner
        self._expect("BEGINHMM")
        scanner.take_if("~o")
        size = self._options()
        if size is None:
            self._unexpected("<NUMSTATES>")
        states = {}
        while scanner.take_if("STATE"):
            number = scanner.integer("the state's number", 2, size - 1)
            if number in states:
                scanner.fail(f"state {number} is defined twice", "Keep one of the two.")
            states[number] = self._state()
        if len(states) < size - 2:
            self._unexpected(f"<STATE> {min(set(range(2, size)) - states.keys())}")
        transitions = self._transitions()
        if len(transitions.values) != size:
            scanner.fail(
                f"the model has {size} states, but its matrix {len(transitions.values)}", "Make them agree."
            )
        self._expect("ENDHMM")
        return Hmm("", [states[number] for number in sorted(states)], transitions)

    def _state(self) -> State:
        scanner, widths = self.scanner, self.definitions.widths
        if scanner.take_if("~s"):
            return self._defined("s")
        if not widths:
            scanner.fail("no <VECSIZE> comes before this state", "Load the file with the ~o options first.")
        sizes = [1] * len(widths)
        if scanner.take_if("NUMMIXES"):
            sizes = [scanner.integer("the number of components", 1, MOST_COMPONENTS) for _ in widths]
        exponents = self._exponents() if scanner.peek() in ("SWEIGHTS", "~w") else None
        if exponents and len(exponents.values) != len(widths):
            scanner.fail(
                f"{len(exponents.values)} weights are given for {len(widths)} streams", "Give one each."
            )
        mixtures: dict[int, Mixture] = {}
        for _ in widths:
            stream = 0
            if len(widths) > 1 or scanner.peek() == "STREAM":
                self._expect("STREAM")
                stream = scanner.integer("the stream's number", 1, len(widths)) - 1
            if stream in mixtures:
                scanner.fail(f"stream {stream + 1} is defined twice", "Keep one of the two.")
            mixtures[stream] = self._mixture(sizes[stream], widths[stream])
        return State([mixtures[stream] for stream in sorted(mixtures)], exponents)

    def _mixture(self, size: int, width: int) -> Mixture:
        scanner = self.scanner
        if size == 1 and scanner.peek() != "MIXTURE":
            return Mixture(np.ones(1), [self._gaussian_of(width)])
        weights = np.zeros(size)
        gaussians: dict[int, Gaussian] = {}
        while (plain := scanner.plain_component(size)) or not gaussians or scanner.peek() == "MIXTURE":
            number, weight = plain or self._component(size)
            if number - 1 in gaussians:
                scanner.fail(f"component {number} is defined twice", "Keep one of the two.")
            weights[number - 1], gaussians[number - 1] = weight, self._gaussian_of(width)
        if weights.min() < 0 or abs(weights.sum() - 1) > SUM_TOLERANCE:
            scanner.fail(
                f"the mixture weights sum to {weights.sum():g}", "They must be positive and sum to 1."
            )
        # HTK leaves out components that have lost their weight; a stand-in keeps the others' numbers.
        some = next(iter(gaussians.values()))
        defunct = Gaussian(Parameter(some.mean.values), Parameter(some.variance.values))
        return Mixture(weights, [gaussians.get(index, defunct) for index in range(size)])

    def _component(self, most: int) -> tuple[int, float]:
        self._expect("MIXTURE")
        return self.scanner.integer("the component's number", 1, most), self.scanner.reals(1)[0]

    def _gaussian_of(self, width: int) -> Gaussian:
        gaussian = self._gaussian()
        if (size := len(gaussian.mean.values)) != width:
            self.scanner.fail(
                f"the vector size is {size}, but the stream has {width} columns", "Make them agree."
            )
        return gaussian

    def _gaussian(self) -> Gaussian:
        scanner = self.scanner
        if plain := scanner.plain_gaussian():
            return Gaussian(Parameter(plain[0]), Parameter(plain[1]))
        if scanner.take_if("~m"):
            return self._defined("m")
        mean, variance = self._mean(), self._variance()
        if len(mean.values) != len(variance.values):
            scanner.fail("the mean and the variance differ in vector size", "Make them agree.")
        if self.definitions.is_prototype:
            variance.values[variance.values == 0] = 1
        if variance.values.min() < LEAST_VARIANCE:
            scanner.fail("a variance is not above zero", "Train the model again, with a variance floor.")
        if scanner.take_if("GCONST"):
            scanner.reals(1)
        return Gaussian(mean, variance)

    def _mean(self) -> Parameter:
        return self._vector("u", "MEAN")

    def _variance(self) -> Parameter:
        return self._vector("v", "VARIANCE")

    def _exponents(self) -> Parameter:
        return self._vector("w", "SWEIGHTS")

    def _vector(self, letter: str, keyword: str) -> Parameter:
        if self.scanner.take_if("~" + letter):
            return self._defined(letter)
        self._expect(keyword)
        return Parameter(self.scanner.reals(self.scanner.integer("the vector size", 1, MOST_COLUMNS)))

    def _transitions(self) -> Parameter:
        scanner = self.scanner
        if scanner.take_if("~t"):
            return self._defined("t")
        self._expect("TRANSP")
        size = scanner.integer("the matrix's size", 3, MOST_STATES)
        matrix = scanner.reals(size * size).reshape(size, size)
        for number, row in enumerate(matrix[:-1].tolist(), start=1):
            if min(row) < 0 or row[0] > 0 or abs(sum(row) - 1) > SUM_TOLERANCE:
                scanner.fail(
                    f"row {number} of the transition matrix is wrong (it sums to {sum(row):g})",
                    "Each row but the last holds probabilities that sum to 1, and none leads to state 1.",
                )
        matrix[-1] = 0
        return Parameter(matrix)

    def _defined(self, letter: str) -> Any:
        name = self.scanner.name()
        if (letter, name) not in self.definitions.macros:
            self.scanner.fail(
                f'the macro ~{letter} "{name}" is undefined',
                did_you_mean(name, self.definitions.of_type(letter))
                + "Define it before its use, or load its file first with -H.",
            )
        return self.definitions.macros[letter, name].part

    def _expect(self, keyword: str) -> None:
        if not self.scanner.take_if(keyword):
            self._unexpected(f"<{keyword}>")

    def _unexpected(self, wanted: str) -> NoReturn:
        symbol = self.scanner.peek()
        if symbol not in _UNSUPPORTED:
            self.scanner.unexpected(wanted)
        self.scanner.take()
        self.scanner.fail(
            f"{_UNSUPPORTED[symbol]} ({symbol if symbol[0] == '~' else f'<{symbol}>'}) are not supported",
            "Use Gaussian mixtures with diagonal covariances.",
        )
