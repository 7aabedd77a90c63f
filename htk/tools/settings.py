"""The configuration settings that the tools obey. Any other is refused."""

from collections.abc import Callable, Iterable
from typing import Any

from ...base.errors import UsageError, did_you_mean
from ..formats.configuration import Setting
from ..formats.strings import number_in

LARGEST_COUNT = 1000
LARGEST_NUMBER = 2e9
TOOLS = {"HCOPY", "HLIST", "HCOMPV", "HINIT", "HREST", "HEREST", "HHED", "HPARSE", "HVITE", "HRESULTS"}

Reader = Callable[[str], Any]


def _truth(text: str) -> bool:
    if text not in ("T", "TRUE", "F", "FALSE"):
        raise ValueError("T or F")
    return text.startswith("T")


def _number(text: str) -> float:
    if (value := number_in(text)) is None or abs(value) > LARGEST_NUMBER:
        raise ValueError(f"a number up to {LARGEST_NUMBER:g}")
    return value


def _count(least: int) -> Reader:
    def read(text: str) -> int:
        value = number_in(text)
        if value is None or not value.is_integer() or not least <= value <= LARGEST_COUNT:
            raise ValueError(f"a whole number from {least} to {LARGEST_COUNT}")
        return int(value)

    return read


def _one_of(*choices: str) -> Reader:
    def read(text: str) -> str:
        if text not in choices and number_in(text) not in {number_in(choice) for choice in choices} - {None}:
            raise ValueError(" or ".join(choices))
        return text

    return read


def _each(names: str, reader: Reader) -> dict[str, Reader]:
    return dict.fromkeys(names.split(), reader)


_OFF, _ON = _one_of("F", "FALSE"), _one_of("T", "TRUE")

# By the modules that may prefix them. Of a feature that is not supported, only the value for "off" passes.
READERS: dict[str, dict[str, Reader]] = {
    "HPARM HWAVE": {
        **_each("SOURCEKIND TARGETKIND BYTEORDER", str),
        **_each("SOURCERATE TARGETRATE WINDOWSIZE PREEMCOEF LOFREQ HIFREQ ESCALE SILFLOOR", _number),
        **_each("NUMCHANS NUMCEPS DELTAWINDOW ACCWINDOW THIRDWINDOW LPCORDER", _count(1)),
        **_each("ZMEANSOURCE USEHAMMING USEPOWER RAWENERGY ENORMALISE SAVECOMPRESSED SAVEWITHCRC", _truth),
        **_each("SIMPLEDIFFS V1COMPAT DOUBLEFFT USESILDET MEASURESIL", _OFF),
        "CEPLIFTER": _count(0),
        "SOURCEFORMAT": _one_of("HTK", "WAV", "NIST", "NOHEAD"),
        "TARGETFORMAT": _one_of("HTK"),
        "STEREOMODE": _one_of("LEFT", "RIGHT"),
        "ADDDITHER": _one_of("0"),
        **_each("WARPFREQ CEPSCALE", _one_of("1")),
    },
    "HSHELL HPARM HWAVE": {**_each("NATURALREADORDER NATURALWRITEORDER", _OFF), "EXTENDFILENAMES": _ON},
    "HSHELL": {"NONUMESCAPES": _truth},
    "HLABEL": _each("SOURCELABEL TARGETLABEL", _one_of("HTK")),
    "HMODEL": {**_each("SAVEBINARY KEEPDISTINCT", _truth), "ALLOWOTHERHMMS": _ON},
    "HNET": {
        **_each("ALLOWCXTEXP FORCECXTEXP", _truth),
        **_each("ALLOWXWRDEXP FORCELEFTBI FORCERIGHTBI", _OFF),
    },
    "HREC": {"FORCEOUT": _OFF},
}
_KNOWN = {name: (modules.split(), read) for modules, group in READERS.items() for name, read in group.items()}


class Settings:
    """The last value holds, and one with a module's prefix goes before one without."""

    def __init__(self, tool: str, lines: Iterable[Setting]) -> None:
        self._lines = list(lines)
        self._values: dict[str, Any] = {}
        self._places: dict[str, str] = {}
        for module, name, value, place in sorted(self._lines, key=lambda line: bool(line.module)):
            # A module's TRACE asks for HTK's own diagnostics, and changes no result.
            if name == "TRACE" or module in TOOLS - {tool.upper()}:
                continue
            if name in _KNOWN and module and module not in _KNOWN[name][0]:
                raise UsageError(f"{place}: {module} has no setting {name}.\nRemove the prefix {module}:.")
            self.put(name, value, place)

    def put(self, name: str, value: str, place: str) -> None:
        if name not in _KNOWN:
            raise UsageError(
                f"{place}: the setting {name} is not supported.\n"
                f"{did_you_mean(name, _KNOWN)}Correct or remove it."
            )
        try:
            self._values[name], self._places[name] = _KNOWN[name][1](value.upper()), place
        except ValueError as error:
            raise UsageError(f"{place}: {name} = {value} is not supported.\nGive {error}.") from None

    def get(self, name: str, default: Any = None) -> Any:
        return self._values.get(name, default)

    def place(self, name: str) -> str:
        return self._places[name]

    def table(self) -> str:
        rows = [f"  {module:<16}{name:<16}{value:>16}\n" for module, name, value, _ in self._lines]
        return f"\nHTK Configuration Parameters[{len(rows)}]\n" + "".join(rows) + "\n"
