"""Reading one model file, text or binary, into the definitions so far."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NoReturn

import numpy as np

from ...base.errors import AvfuseError, did_you_mean
from ...hmm.model.parameters import Gaussian, Hmm, Mixture, Parameter, State
from .macros import Definitions, Macro
from .model_tokens import END, LEAST_VARIANCE, Tokens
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
        "transforms within models": "XFORMC XFORM INPUTXFORM PARENTXFORM PROJSIZE ~x ~a ~j ~f ~g ~y",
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
    """Returns the file's models. One without a ~h line takes `name`, or else the file's name."""
    return _Reader(path, into).read(name or path.name)


class _Reader:
    def __init__(self, path: Path, definitions: Definitions) -> None:
        self.tokens = Tokens(path)
        self.definitions = definitions

    def read(self, default_name: str) -> list[Hmm]:
        tokens = self.tokens
        readers: dict[str, Callable[[], Any]] = {
            **{"~h": self._hmm, "~s": self._state, "~m": self._gaussian, "~t": self._transitions},
            **{"~u": self._mean, "~v": self._variance, "~w": self._exponents},
        }
        hmms = []
        while (symbol := tokens.peek()) != END:
            if tokens.take_if("~o"):
                self._options()
                continue
            if symbol == "BEGINHMM":
                symbol, name = "~h", default_name
            elif symbol in readers:
                tokens.take()
                name = tokens.name()
            else:
                self._unexpected("a macro such as ~h")
            # As in HTK, a model may be defined again, which scripts use to replace one.
            if symbol != "~h" and (earlier := self.definitions.macros.get((symbol[1], name))):
                tokens.fail(f'{symbol} "{name}" is already defined in {earlier.file}', "Keep one of the two.")
            if tokens.peek() == symbol:
                self._unexpected("the macro's definition")
            part = readers[symbol]()
            self.definitions.add(Macro(symbol[1], name, part, tokens.path))
            if symbol == "~h":
                hmms.append(part)
        return hmms

    def _options(self) -> int | None:
        """Returns <NUMSTATES>, which may stand among the options of a model."""
        tokens, known = self.tokens, self.definitions
        size = states = None
        widths: tuple[int, ...] = ()
        while True:
            if tokens.take_if("VECSIZE"):
                size = tokens.integer("the vector size", 1, MOST_COLUMNS)
            elif tokens.take_if("STREAMINFO"):
                streams = tokens.integer("the number of streams", 1, MOST_STREAMS)
                widths = tuple(tokens.integer("a stream's width", 1, MOST_COLUMNS) for _ in range(streams))
            elif tokens.take_if("NUMSTATES"):
                states = tokens.integer("the number of states", 3, MOST_STATES)
            elif tokens.take_if("HMMSETID"):
                known.identifier = tokens.name()
            elif tokens.peek() in _UNSUPPORTED:
                self._unexpected("an option")
            elif tokens.peek().split("_")[0] in BASES:
                self._kind()
            elif not (tokens.take_if("DIAGC") or tokens.take_if("NULLD")):
                break
        widths = widths or known.widths or ((size,) if size else ())
        if size and size != sum(widths):
            tokens.fail(
                f"the vector size is {size}, but the streams have {sum(widths)} columns", "Make them agree."
            )
        if known.widths and widths != known.widths:
            tokens.fail(f"the streams have widths {widths}, but earlier {known.widths}", "Make them agree.")
        known.widths = widths
        return states

    def _kind(self) -> None:
        text, known = self.tokens.take(), self.definitions
        try:
            kind = Kind.parse(text).minus("CK")
        except AvfuseError:
            self.tokens.fail(f"<{text}> is not a parameter kind", "Write one such as <MFCC_E_D_A>.")
        if known.kind not in (None, kind):
            self.tokens.fail(f"the parameter kind is {kind}, but earlier {known.kind}", "Make them agree.")
        known.kind = kind

    def _hmm(self) -> Hmm:
        tokens = self.tokens
        self._expect("BEGINHMM")
        tokens.take_if("~o")
        size = self._options()
        if size is None:
            self._unexpected("<NUMSTATES>")
        states = {}
        while tokens.take_if("STATE"):
            number = tokens.integer("the state's number", 2, size - 1)
            if number in states:
                tokens.fail(f"state {number} is defined twice", "Keep one of the two.")
            states[number] = self._state()
        if len(states) < size - 2:
            self._unexpected(f"<STATE> {min(set(range(2, size)) - states.keys())}")
        transitions = self._transitions()
        if len(transitions.values) != size:
            tokens.fail(
                f"the model has {size} states, but its matrix {len(transitions.values)}", "Make them agree."
            )
        self._expect("ENDHMM")
        return Hmm("", [states[number] for number in sorted(states)], transitions)

    def _state(self) -> State:
        tokens, widths = self.tokens, self.definitions.widths
        if tokens.take_if("~s"):
            return self._defined("s")
        if not widths:
            tokens.fail("no <VECSIZE> comes before this state", "Load the file with the ~o options first.")
        sizes = [1] * len(widths)
        if tokens.take_if("NUMMIXES"):
            sizes = [tokens.integer("the number of components", 1, MOST_COMPONENTS) for _ in widths]
        exponents = self._exponents() if tokens.peek() in ("SWEIGHTS", "~w") else None
        if exponents and len(exponents.values) != len(widths):
            tokens.fail(
                f"{len(exponents.values)} weights are given for {len(widths)} streams", "Give one each."
            )
        mixtures: dict[int, Mixture] = {}
        for _ in widths:
            stream = 0
            if len(widths) > 1 or tokens.peek() == "STREAM":
                self._expect("STREAM")
                stream = tokens.integer("the stream's number", 1, len(widths)) - 1
            if stream in mixtures:
                tokens.fail(f"stream {stream + 1} is defined twice", "Keep one of the two.")
            mixtures[stream] = self._mixture(sizes[stream], widths[stream])
        return State([mixtures[stream] for stream in sorted(mixtures)], exponents)

    def _mixture(self, size: int, width: int) -> Mixture:
        tokens = self.tokens
        if size == 1 and tokens.peek() != "MIXTURE":
            return Mixture(np.ones(1), [self._gaussian_of(width)])
        weights = np.zeros(size)
        gaussians: dict[int, Gaussian] = {}
        while not gaussians or tokens.peek() == "MIXTURE":
            self._expect("MIXTURE")
            index = tokens.integer("the component's number", 1, size) - 1
            if index in gaussians:
                tokens.fail(f"component {index + 1} is defined twice", "Keep one of the two.")
            weights[index] = tokens.reals(1)[0]
            gaussians[index] = self._gaussian_of(width)
        if weights.min() < 0 or abs(weights.sum() - 1) > SUM_TOLERANCE:
            tokens.fail(
                f"the mixture weights sum to {weights.sum():g}", "They must be positive and sum to 1."
            )
        # HTK leaves out components that have lost their weight; a stand-in keeps the others' numbers.
        some = next(iter(gaussians.values()))
        defunct = Gaussian(Parameter(some.mean.values), Parameter(some.variance.values))
        return Mixture(weights, [gaussians.get(index, defunct) for index in range(size)])

    def _gaussian_of(self, width: int) -> Gaussian:
        gaussian = self._gaussian()
        if (size := len(gaussian.mean.values)) != width:
            self.tokens.fail(
                f"the vector size is {size}, but the stream has {width} columns", "Make them agree."
            )
        return gaussian

    def _gaussian(self) -> Gaussian:
        tokens = self.tokens
        if plain := tokens.plain_gaussian():
            return Gaussian(Parameter(plain[0]), Parameter(plain[1]))
        if tokens.take_if("~m"):
            return self._defined("m")
        mean, variance = self._mean(), self._variance()
        if len(mean.values) != len(variance.values):
            tokens.fail("the mean and the variance differ in vector size", "Make them agree.")
        if self.definitions.is_prototype:
            variance.values[variance.values == 0] = 1
        if variance.values.min() < LEAST_VARIANCE:
            tokens.fail("a variance is not above zero", "Train the model again, with a variance floor.")
        if tokens.take_if("GCONST"):
            tokens.reals(1)
        return Gaussian(mean, variance)

    def _mean(self) -> Parameter:
        return self._vector("u", "MEAN")

    def _variance(self) -> Parameter:
        return self._vector("v", "VARIANCE")

    def _exponents(self) -> Parameter:
        return self._vector("w", "SWEIGHTS")

    def _vector(self, letter: str, keyword: str) -> Parameter:
        if self.tokens.take_if("~" + letter):
            return self._defined(letter)
        self._expect(keyword)
        return Parameter(self.tokens.reals(self.tokens.integer("the vector size", 1, MOST_COLUMNS)))

    def _transitions(self) -> Parameter:
        tokens = self.tokens
        if tokens.take_if("~t"):
            return self._defined("t")
        self._expect("TRANSP")
        size = tokens.integer("the matrix's size", 3, MOST_STATES)
        matrix = tokens.reals(size * size).reshape(size, size)
        for number, row in enumerate(matrix[:-1].tolist(), start=1):
            if min(row) < 0 or row[0] > 0 or abs(sum(row) - 1) > SUM_TOLERANCE:
                tokens.fail(
                    f"row {number} of the transition matrix is wrong (it sums to {sum(row):g})",
                    "Each row but the last holds probabilities that sum to 1, and none leads to state 1.",
                )
        matrix[-1] = 0
        return Parameter(matrix)

    def _defined(self, letter: str) -> Any:
        name = self.tokens.name()
        if (letter, name) not in self.definitions.macros:
            self.tokens.fail(
                f'the macro ~{letter} "{name}" is undefined',
                did_you_mean(name, self.definitions.of_type(letter))
                + "Define it before its use, or load its file first with -H.",
            )
        return self.definitions.macros[letter, name].part

    def _expect(self, keyword: str) -> None:
        if not self.tokens.take_if(keyword):
            self._unexpected(f"<{keyword}>")

    def _unexpected(self, wanted: str) -> NoReturn:
        symbol = self.tokens.peek()
        if symbol not in _UNSUPPORTED:
            self.tokens.unexpected(wanted)
        self.tokens.take()
        self.tokens.fail(
            f"{_UNSUPPORTED[symbol]} ({symbol if symbol[0] == '~' else f'<{symbol}>'}) are not supported",
            "Use Gaussian mixtures with diagonal covariances.",
        )
