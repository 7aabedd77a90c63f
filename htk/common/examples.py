"""What the tools for one model share: its examples, whole or cut at a label, and writing it back."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ...base.arrays import Array
from ...base.errors import AvfuseError
from ...hmm.model.parameters import ModelSet
from ..formats.strings import place_of
from .command import Call, Flag
from .data import StreamLoader
from .model_files import BINARY_FLAG, ModelFiles
from .output import warn, write_files
from .transcriptions import LabelFinder

EXAMPLE_FLAGS = (Flag("-l", "LABEL", "use only the segments with this label"), BINARY_FLAG)
RENAME_FLAG = Flag("-o", "NAME", "write the model under this name")
ITERATION_FLAGS = (
    Flag("-i", "N", "most iterations (20)"),
    Flag("-e", "F", "stop when the mean log likelihood changes by less (0.0001)"),
    Flag("-m", "N", "fewest examples (3)"),
)


class Segment(NamedTuple):
    """One example of a model: its name for messages, and each stream's frames (frames, width)."""

    name: str
    streams: list[Array]


def examples(call: Call, files: ModelFiles) -> Iterator[Segment]:
    """Yield the data files whole, or with -l each of their segments that has the label."""
    loader, wanted = StreamLoader(call.settings, files.definitions), call.text("-l")
    finder = LabelFinder(call)
    for source in call.sources(1):
        if wanted is None:
            yield Segment(source.name, loader.load(source)[0])
            continue
        labels, path, line = finder.find(source.name)
        if not (labels := [label for label in labels if label.name == wanted]):
            continue
        streams, period = loader.load(source)
        for _, start, end, *_ in labels:
            if start is None or end is None or not 0 <= start <= end:
                raise AvfuseError(
                    f'{place_of(wanted, path, line)}: "{wanted}" lacks times that run forwards.\n'
                    "-l needs a start and an end before each such label."
                )
            # As in HTK, the frame at the end time belongs to the segment too.
            span = slice(int(start / period), int(end / period) + 1)
            yield Segment(f"{source.name} at {start}", [frames[span].copy() for frames in streams])


def long_enough(call: Call, files: ModelFiles, fewest_frames: int) -> list[Segment]:
    """List the examples that have enough frames, and warn of the others."""
    kept = []
    for example in examples(call, files):
        if (frames := len(example.streams[0])) >= fewest_frames:
            kept.append(example)
        else:
            warn(f"{example.name}: left out, as it has {frames} frames and needs {fewest_frames}.")
    check_enough(call, len(kept))
    return kept


def check_enough(call: Call, count: int) -> None:
    """Raise an error if there are fewer examples than -m asks for."""
    if count < (fewest := max(call.number("-m", 3), 1)):
        raise AvfuseError(
            f"{call.operands[0]}: {count} usable examples are too few, as {fewest:g} are needed.\n"
            "Give more data, check the label of -l, or lower -m."
        )


def write_model(
    call: Call, files: ModelFiles, models: ModelSet, also: dict[Path, bytes] | None = None
) -> None:
    """Write the model, under the name of -o if that is given, together with the files in `also`."""
    if name := call.text("-o"):
        files.rename(models.hmms()[0], Path(name).name)
    write_files({**files.contents(models, distinct_files=True), **(also or {})})
    call.trace(f"Output written to directory {files.folder()}")
