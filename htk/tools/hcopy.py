"""HCopy: codes sound, converts between kinds, and cuts and joins files."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from ...base.errors import AvfuseError
from ..common.command import Call, Flag, Tool
from ..common.cores import by_shards
from ..common.data import Loader
from ..common.transcriptions import LabelFinder, LabelWriter
from ..formats.labels import Label
from ..formats.parameters import Parameters, write_parameters
from ..formats.scripts import Source


def run(call: Call) -> None:
    """Copy each source to its target, converted as the configuration asks."""
    if sum((call.has("-s") or call.has("-e"), call.has("-n"), call.has("-x"))) > 1:
        raise call.misuse("-s and -e, -n and -x each choose the part to copy", "Give one of them.")
    loader = Loader(call.settings)
    labelled = any(map(call.has, ("-i", "-l", "-n", "-x", "-I", "-L", "-X")))
    finder = LabelFinder(call) if labelled else None
    writer = LabelWriter(call, call.text("-X") or "lab", quote_numbers=True)
    jobs = list(_jobs(call))

    def copy(some: Sequence[tuple[list[Source], str]]) -> list[tuple[str, list[Label]]]:
        return [(target, _copy(call, loader, finder, sources, target)) for sources, target in some]

    # Where a line reads or replaces what another writes, the order matters.
    targets = {Path(target) for _, target in jobs}
    in_order = len(targets) < len(jobs) or any(
        Path(s.path) in targets for sources, _ in jobs for s in sources
    )
    for copied in [copy(jobs)] if in_order else by_shards(copy, jobs):
        for target, labels in copied if finder else ():
            writer.add(target, labels)
    writer.finish()


def _copy(
    call: Call, loader: Loader, finder: LabelFinder | None, sources: list[Source], target: str
) -> list[Label]:
    """Returns the target's labels."""
    pieces: list[Parameters] = []
    labels: list[Label] = []
    for source in sources:
        piece = loader.load(source)
        own = finder.find(source.name).labels if finder else []
        if call.has("-n") or call.has("-x"):
            own = _chosen(call, source, own)
        start, end = _span(call, source, piece, own)
        labels += _moved(own, start, end, sum(len(p.frames) * p.period for p in pieces))
        pieces.append(
            piece._replace(frames=piece.frames[int(start / piece.period) : int(end / piece.period)])
        )
    write_parameters(
        Path(target), _as_stored(call, loader, _joined(pieces, sources)), call.settings.byte_order
    )
    call.trace(f"{' + '.join(source.name for source in sources)} -> {target} ")
    return labels


def _jobs(call: Call) -> Iterator[tuple[list[Source], str]]:
    operands = iter(call.operands)
    for first in operands:
        names, target = [first], next(operands, "")
        while target == "+":
            names.append(next(operands, ""))
            target = next(operands, "")
        if not target:
            raise call.misuse(f"{first} has no target", "Give a source and its target, pair after pair.")
        yield [Source.parse(name) for name in names], target


def _chosen(call: Call, source: Source, labels: list[Label]) -> list[Label]:
    numbers = call.given["-n"][-1] if call.has("-n") else call.given["-x"][-1][1:] or ["1"]
    first, last = int(float(numbers[0])), int(float(numbers[-1]))
    labels = [label for label in labels if call.has("-n") or label.name == call.text("-x")]
    if not 1 <= first <= last <= len(labels) or labels[first - 1].end is None or labels[last - 1].end is None:
        raise AvfuseError(
            f"{source.name}: the label to extract is missing, or has no times.\nCheck its labels."
        )
    return labels[first - 1 : last]


def _span(call: Call, source: Source, piece: Parameters, chosen: list[Label]) -> tuple[float, float]:
    """The times to copy from and up to."""
    # A trifle more, so that rounding cannot lose the last frame.
    length = (len(piece.frames) + 1e-6) * piece.period
    if call.has("-n") or call.has("-x"):
        margin = call.number("-m", 0, least=0)
        start, end = max((chosen[0].start or 0) - margin, 0), (chosen[-1].end or 0) + margin
    else:
        start, end = call.number("-s", 0, least=0), call.number("-e", 0)
        end += length if end <= 0 else 0
    if start >= min(end, length):
        raise AvfuseError(f"{source.name}: the part to copy is empty.\nIts times are in units of 100 ns.")
    return start, min(end, length)


def _moved(labels: list[Label], start: float, end: float, offset: float) -> Iterator[Label]:
    """The labels within the span, cut to it, at the times that they have in the target."""
    for label in labels:
        if label.start is None or label.end is None:
            yield label
        elif label.start < end and (label.end > start or label.start >= start):
            first, last = max(label.start, start), min(label.end, end)
            yield label._replace(start=round(first - start + offset), end=round(last - start + offset))


def _joined(pieces: list[Parameters], sources: list[Source]) -> Parameters:
    first = pieces[0]
    for piece, source in zip(pieces, sources, strict=True):
        if (piece.kind, piece.period, piece.frames.shape[1]) != (
            first.kind,
            first.period,
            first.frames.shape[1],
        ):
            raise AvfuseError(
                f"{source.path}: its kind, period or vector size differs from that of {sources[0].path}.\n"
                "Join only files that agree in all three."
            )
    return first._replace(frames=np.concatenate([piece.frames for piece in pieces]))


def _as_stored(call: Call, loader: Loader, parameters: Parameters) -> Parameters:
    kind, asked = parameters.kind, loader.target_kind(parameters.kind)
    if kind.base == "WAVEFORM":
        return parameters
    if kind.base not in ("IREFC", "DISCRETE") and (call.settings.get("SAVECOMPRESSED") or asked.has("C")):
        kind = kind.plus("C")
    if call.settings.get("SAVEWITHCRC", True) or asked.has("K"):
        kind = kind.plus("K")
    return parameters._replace(kind=kind)


TOOL = Tool(
    "HCopy",
    "source target...",
    (
        Flag("-s", "F", "copy from this time, in 100 ns"),
        Flag("-e", "F", "copy up to this time; a negative one counts from the end"),
        Flag("-n", "N [N]", "copy the span of these labels, counted from 1"),
        Flag("-x", "LABEL [N]", "copy the span of this label's first or Nth occurrence"),
        Flag("-m", "F", "margin around the span of -n or -x"),
        Flag("-i", "MLF", "write the targets' labels to this file"),
        Flag("-l", "FOLDER", "folder of the targets' label files"),
        Flag("-t", "N", "has no effect: the trace's lines are not wrapped"),
        Flag("-O", "FORMAT", "format of the targets: HTK"),
        Flag("-P", "FORMAT", "format of their labels: HTK"),
    ),
    run,
    {"label levels": "-a"},
)
