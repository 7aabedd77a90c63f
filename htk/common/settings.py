"""The configuration settings. The tools may share one file, so a value is judged only when needed."""

from collections.abc import Callable, Iterable
from typing import Any

from ...base.errors import UsageError, did_you_mean
from ..formats.configuration import Setting
from ..formats.strings import number_in
from ..names import TOOLS
from .output import warn

LARGEST_COUNT = 1000
LARGEST_NUMBER = 2e9

Reader = Callable[[str], Any]


def _truth(text: str) -> bool:
    if text.upper() not in ("T", "TRUE", "F", "FALSE"):
        raise ValueError("Give T or F")
    return text[0] in "Tt"


def _number(text: str) -> float:
    if (value := number_in(text)) is None or abs(value) > LARGEST_NUMBER:
        raise ValueError(f"Give a number up to {LARGEST_NUMBER:g}")
    return value


def _count(least: int, most: int = LARGEST_COUNT) -> Reader:
    def read(text: str) -> int:
        value = number_in(text)
        if value is None or not value.is_integer() or not least <= value <= most:
            raise ValueError(f"Give a whole number from {least} to {most}")
        return int(value)

    return read


def _one_of(*choices: str) -> Reader:
    def read(text: str) -> str:
        if text.upper() not in choices:
            raise ValueError(f"Give {' or '.join(choices)}")
        return text.upper()

    return read


def _sizes(text: str) -> list[int]:
    words = text.split()
    if words[:1] != ["IntVec"] or not all(word.isdecimal() and len(word) < 5 for word in words[1:]):
        raise ValueError('Give the number of blocks and their sizes, as in "IntVec 3 13 13 13"')
    return [int(word) for word in words[2:]]


def _off(text: str) -> None:
    """Of a feature that is not supported."""
    if text.upper() not in ("F", "FALSE", "0", ""):
        raise ValueError("Remove it")


def _each(names: str, reader: Reader) -> dict[str, Reader]:
    return dict.fromkeys(names.split(), reader)


_FILTERS = "HWAVE HPARM HLANGMOD HMMLIST HMMDEF HLABEL HNET HDICT".split()  # noqa: SIM905

# By the modules and tools that may prefix them.
READERS: dict[str, dict[str, Reader]] = {
    "HPARM HWAVE HAUDIO HLABEL HCOPY HLIST": {
        **_each("SOURCEKIND TARGETKIND BYTEORDER", str.upper),
        **_each("SOURCERATE TARGETRATE WINDOWSIZE PREEMCOEF LOFREQ HIFREQ ESCALE SILFLOOR", _number),
        **_each("COMPRESSFACT CEPSCALE ADDDITHER WARPFREQ WARPLCUTOFF WARPUCUTOFF", _number),
        **_each("NUMCHANS NUMCEPS DELTAWINDOW ACCWINDOW THIRDWINDOW LPCORDER", _count(1)),
        **_each("ZMEANSOURCE USEHAMMING USEPOWER RAWENERGY ENORMALISE DOUBLEFFT", _truth),
        **_each("SAVECOMPRESSED SAVEWITHCRC", _truth),
        **_each("SIMPLEDIFFS V1COMPAT USESILDET MATTRANFN SAVEASVQ", _off),
        **_each("CMEANDIR CMEANMASK CMEANPATHMASK VARSCALEDIR VARSCALEMASK VARSCALEPATHMASK VARSCALEFN", str),
        "CEPLIFTER": _count(0),
        "HEADERSIZE": _count(0, 1 << 20),
        "SOURCEFORMAT": _one_of("HTK", "WAV", "WAVE", "NIST", "TIMIT", "NOHEAD", "ALIEN"),
        "TARGETFORMAT": _one_of("HTK"),
        "STEREOMODE": _one_of("LEFT", "RIGHT"),
    },
    "HSHELL HPARM HWAVE": {
        **_each("NATURALREADORDER NATURALWRITEORDER NONUMESCAPES", _truth),
        # They would run a file's text as commands.
        **{f"{kind}{way}FILTER": _off for kind in _FILTERS for way in ("", "O")},
        "EXTENDFILENAMES": _truth,
    },
    "HLABEL": {
        "SOURCELABEL": _one_of("HTK", "TIMIT"),
        "TARGETLABEL": _one_of("HTK"),
        "STRIPTRIPHONES": _truth,
        **_each("TRANSALT TRANSLEV", _count(0)),
    },
    "HMODEL HEREST HCOMPV HADAPT": {
        **_each("SAVEBINARY KEEPDISTINCT", _truth),
        "ORPHANMACFILE": str,
        "HMMSETKIND": _one_of("PLAIN", "SHARED", "PLAINHS", "SHAREDHS"),
    },
    "HNET": _each("ALLOWCXTEXP FORCECXTEXP ALLOWXWRDEXP FORCELEFTBI FORCERIGHTBI CFWORDBOUNDARY", _truth),
    "HREC": {"FORCEOUT": _truth},
    "HFB": _each("MINFORPROB PRUNEINIT PRUNEINC PRUNELIM", _number),
    "HTRAIN": _each("MAXCLUSTITER MINCLUSTSIZE", _count(1)),
    "HMAP": _each("MAPTAU MINEGS MINVAR MIXWEIGHTFLOOR", _number),
    "HADAPT": {
        "TRANSKIND": _one_of("MLLRMEAN", "CMLLR", "SEMIT"),
        "ADAPTKIND": _one_of("BASE", "TREE"),
        **_each("BASECLASS REGTREE SEMITIEDMACRO", str),
        **_each("USEBIAS MLLRDIAGCOV KEEPXFORMDISTINCT SEMITIED2INPUTXFORM", _truth),
        **_each("MAXXFORMITER MAXSEMITIEDITER", _count(1)),
        **_each("SPLITTHRESH MLLRMEANSPLITTHRESH MLLRCOVSPLITTHRESH CMLLRSPLITTHRESH", _number),
        "BLOCKSIZE": _sizes,
        **_each("SAVESPKRMODELS NUMNUISANCEDIM", _off),
    },
    "HEREST HVITE HDECODE": {
        **_each("INXFORMMASK PAXFORMMASK", str),
        **_each("ALIGNMODELMMF ALIGNHMMLIST VARFLOORPERCENTILE", _off),
        "UPDATEMODE": _one_of("UPDATE"),
    },
    "HCOMPV": {"UPDATEMEANS": _truth, "MINVARFLOOR": _number},
    "HHED": {**_each("TREEMERGE USELEAFSTATS APPLYVFLOOR", _truth), "MMFIDMASK": str},
    "HLSTATS": {"DISCOUNT": _number},
    "HRESULTS": {
        **_each("IGNORECASE STRIPCONTEXT NISTSCORE", _truth),
        **_each("PHRASELABEL PHONELABEL SPEAKERMASK", str),
        **_each("REFLEVEL TESTLEVEL", _count(0)),
    },
    "HLM HLVLM": {"RAWMITFORMAT": _truth},
    "HDECODE HLRESCORE HLM HLAT HLVNET": {**_each("STARTWORD ENDWORD", str), "LATPRUNEBEAM": _number},
}
# No result depends on these: diagnostics, devices, ways of storing, and details of features that are off.
WITHOUT_EFFECT = """
    TRACE ABORTONERR MAXTRYOPEN PROTECTSTAKS CHKHMMDEFS ALLOWOTHERHMMS SAVEGLOBOPTS BINARYACCFORMAT
    BINARYACFORMAT SAVEREGTREE SAVEBASECLASS SAVEINPUTXFORM DISCRETELZERO LABELSQUOTE FACTORLM PDE NSAMPLES
    NSTREAMS MAXWORDLEN LINEOUT PHONESOUT SPEAKEROUT LINEIN MICIN AUDIOSIG MEASURESIL OUTSILWARN
    SPEECHTHRESH SILENERGY SPCSEQCOUNT SPCGLCHCOUNT SILSEQCOUNT SILGLCHCOUNT SILMARGIN RECOUTPREFIX
    RECOUTSUFFIX VQTABLE FIXBADLATS FORCELATOUT USEHMODEL GCFREQ
""".split()  # noqa: SIM905
_KNOWN = {name: (modules.split(), read) for modules, group in READERS.items() for name, read in group.items()}
_TOOLS = {name.upper() for name in (*TOOLS, "HMMIRest", "HQuant", "HSLab", "HSmooth")}


class Settings:
    """A tool's configuration. The last value holds, but one with a module's prefix goes first."""

    def __init__(self, tool: str, lines: Iterable[Setting]) -> None:
        self._lines = list(lines)
        self._given: dict[str, tuple[str, str]] = {}
        self._values: dict[str, Any] = {}
        for module, name, value, place in sorted(self._lines, key=lambda line: bool(line.module)):
            if name in WITHOUT_EFFECT or module in _TOOLS - {tool.upper()}:
                continue
            if name not in _KNOWN:
                hint = did_you_mean(name, _KNOWN)
                warn(f"{place}: the setting {name} is unknown, and has no effect. {hint}".strip())
            elif module and module not in _KNOWN[name][0]:
                warn(f"{place}: {module} has no setting {name}, so the line has no effect.")
            else:
                self.put(name, value, place)
        self.check(name for name in self._given if name.endswith("FILTER"))

    def put(self, name: str, value: str, place: str) -> None:
        """Set a value as text, with the place that gave it."""
        self._given[name] = value, place

    def get(self, name: str, default: Any = None) -> Any:
        """Give a setting's checked value in its own type, or the default if it is not set."""
        if name not in self._given:
            return default
        if name not in self._values:
            value, place = self._given[name]
            try:
                self._values[name] = _KNOWN[name][1](value)
            except ValueError as error:
                raise UsageError(f"{place}: {name} = {value} is not supported.\n{error}.") from None
        return self._values[name]

    def check(self, names: Iterable[str]) -> None:
        """Raise an error if any of these settings asks for what is not supported."""
        for name in names:
            self.get(name)

    @property
    def byte_order(self) -> str:
        """The byte order of the binary files to write, as `struct` spells it."""
        return "=" if self.get("NATURALWRITEORDER") else ">"

    def place(self, name: str) -> str:
        """Give the file and line, or the flag, that set a value."""
        return self._given[name][1]

    def table(self) -> str:
        """Make the table of all settings that -D prints."""
        rows = [f"  {module:<16}{name:<16}{value:>16}\n" for module, name, value, _ in reversed(self._lines)]
        if not rows:
            return "\nNo HTK Configuration Parameters Set\n\n"
        heading = f"\nHTK Configuration Parameters[{len(rows)}]\n"
        heading += "  Module/Tool     Parameter                  Value\n"
        return heading + "".join(rows) + "\n"
