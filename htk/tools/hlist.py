"""HList: prints the header and the frames of data files."""

from collections.abc import Sequence

from ...base.arrays import Array
from ...base.errors import AvfuseError
from ..common.command import Call, Flag, Tool
from ..common.data import Loader
from ..common.output import show
from ..formats.conversion import FrameStructure, standard_streams
from ..formats.parameters import Kind, Parameters, stored_as
from ..formats.scripts import Source


def run(call: Call) -> None:
    """Print each data file, as the flags ask."""
    if call.has("-r") and call.number("-n", 1) > 1:
        raise call.misuse("-r with several streams (-n) is not supported", "Leave out one of the two.")
    loader = Loader(call.settings)
    for source in call.sources(0):
        stored = loader.read(source)
        _Listing(call, source, loader.convert(stored, source)).show(stored, loader.format)


class _Listing:
    def __init__(self, call: Call, source: Source, target: Parameters) -> None:
        self.call, self.source, self.target = call, source, target
        self.is_sound = target.kind.base == "WAVEFORM"
        self.per_line = min(int(call.number("-i", 10, least=1)), 10_000)
        count = int(call.number("-n", 1, least=1))
        streams = standard_streams(target.kind, target.frames.shape[1], count)
        if streams is None:
            raise AvfuseError(
                f"{source.path}: HTK has no split of {target.kind} into {count} streams.\nChange -n."
            )
        self.streams = streams

    def show(self, stored: Parameters, file_format: str) -> None:
        call = self.call
        if call.has("-h"):
            self._header(f"Source: {self.source.name}", stored, file_format)
        if call.has("-t") and not self.is_sound:
            self._header("Target", self.target, "HTK")
        if call.has("-o") and not self.is_sound:
            self._bar("Observation Structure")
            self._frame(
                "x", [f"{name:>8}" for name in _column_names(self.target.kind, self.target.frames.shape[1])]
            )
        if not call.has("-z"):
            self._samples(int(call.number("-s", 0, least=0)), int(call.number("-e", -1, least=-1)))
        if not call.has("-r"):
            self._bar("END")

    def _bar(self, title: str) -> None:
        width = (self.per_line + 1) * (7 if self.is_sound else 8)
        show(f"{f' {title} ':-^{width}}\n")

    def _header(self, title: str, parameters: Parameters, file_format: str) -> None:
        frames, period, kind = parameters
        self._bar(title)
        show(
            f"  Sample Bytes:  {frames.shape[1] * stored_as(kind).itemsize:<7}  Sample Kind:   {kind}\n"
            f"  Num Comps:     {frames.shape[1]:<7}  Sample Period: {period / 10:.1f} us\n"
            f"  Num Samples:   {len(frames):<7}  File Format:   {file_format}\n"
        )

    def _samples(self, first: int, last: int) -> None:
        frames = self.target.frames[first : None if last < 0 else last + 1]
        raw = self.call.has("-r")
        if not raw:
            self._bar(f"Samples: {first}->{first + len(frames) - 1 if self.is_sound else last}")
        if self.is_sound:
            self._sound(frames[:, 0], first, raw)
            return
        whole = self.target.kind.base == "DISCRETE"
        for number, frame in enumerate(frames.tolist(), start=first):
            if raw:
                show("".join(f"{value:.0f} " if whole else f"{value:e} " for value in frame) + "\n")
            else:
                self._frame(str(number), [f"{value:8.{0 if whole else 3}f}" for value in frame])

    def _sound(self, samples: Array, first: int, raw: bool) -> None:
        for start in range(0, len(samples), self.per_line):
            values = "".join(f"{value:7.0f}" for value in samples[start : start + self.per_line].tolist())
            show(("" if raw else f"{first + start:5}: ") + values + "\n")

    def _frame(self, label: str, cells: Sequence[str]) -> None:
        for number, columns in enumerate(self.streams, start=1):
            margin = f"{label}.{number}:" if len(self.streams) > 1 else f"{label}:"
            for start in range(0, len(columns), self.per_line):
                row = "".join(cells[column] for column in columns[start : start + self.per_line])
                show(f"{'' if start else margin:<6}{row}\n")


def _column_names(kind: Kind, width: int) -> list[str]:
    own, energies, orders = FrameStructure.of(kind, width) or FrameStructure(width, 0, 1)
    energy_names = [name for letter, name in (("0", "C0"), ("E", "E")) if kind.has(letter)][:energies]
    names = []
    for prefix in ("", "Del", "Acc", "Thd")[:orders]:
        names += [f"{prefix or kind.base[:5]}-{number}" for number in range(1, own + 1)]
        names += [prefix + name for name in energy_names if prefix or not kind.has("N")]
    return names + [""] * (width - len(names))


TOOL = Tool(
    "HList",
    "file...",
    (
        Flag("-h", "", "print the source's header"),
        Flag("-t", "", "print the header after conversion to TARGETKIND"),
        Flag("-o", "", "print the columns' names"),
        Flag("-z", "", "print no frames"),
        Flag("-r", "", "print only the values, one frame a line"),
        Flag("-s", "N", "first frame"),
        Flag("-e", "N", "last frame"),
        Flag("-i", "N", "values a line (10)"),
        Flag("-n", "N", "split into this many streams"),
    ),
    run,
    {"vector quantisation": "-d", "playback": "-p"},
)
