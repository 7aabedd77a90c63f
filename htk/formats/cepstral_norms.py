"""The files of a speaker's mean and variance that HCompV -c writes, and that of the variances to scale to."""

from collections.abc import Mapping
from pathlib import Path

from ...base.arrays import Array
from .model_reader import MOST_COLUMNS
from .model_scanner import Scanner
from .parameters import Kind

_VECTORS = ("MEAN", "VARIANCE", "VARSCALE")


def format_norms(kind: Kind, frames: int | None, vectors: Mapping[str, Array]) -> str:
    """Write the text of a file of a speaker's vectors, which are given by keyword, such as MEAN."""
    lines = [f"<CEPSNORM> <{kind}>", *([] if frames is None else [f"<NFRAMES> {frames}"])]
    for keyword, values in vectors.items():
        lines += [f"<{keyword}> {len(values)}", "".join(f" {value:e}" for value in values)]
    return "".join(line + "\n" for line in lines)


def read_norm(path: Path, keyword: str) -> Array:
    """Read the vector after one of the keywords MEAN, VARIANCE and VARSCALE."""
    scanner = Scanner(path)
    if scanner.take_if("CEPSNORM"):
        scanner.take()
    if scanner.take_if("NFRAMES"):
        scanner.integer("the number of frames", 0, 10**9)
    while (symbol := scanner.peek()) in _VECTORS:
        scanner.take()
        values = scanner.reals(scanner.integer("the vector size", 1, MOST_COLUMNS))
        if symbol != "MEAN" and values.min() <= 0:
            scanner.fail("a variance is not above zero", "Estimate it from more data.")
        if symbol == keyword:
            return values
    scanner.unexpected(f"<{keyword}>")
