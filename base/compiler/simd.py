"""Vectors of LANES numbers for the kernels, since numba leaves short or branching loops scalar.

They are LLVM's own vector type, so they compile for any processor. Arrays are C-contiguous and are
indexed as if flat. The operations are written in `intrinsics`, which only the compiler loads.
"""

import os
from contextlib import suppress
from itertools import takewhile
from pathlib import Path
from typing import Any


def _processor() -> list[str]:
    """Its name and features. Linux tells them quicker than LLVM can be loaded."""
    with suppress(OSError), Path("/proc/cpuinfo").open() as file:
        lines = [
            line for line in takewhile(str.strip, file) if line.startswith(("model", "cpu family", "flags"))
        ]
        if any(line.startswith("flags") for line in lines):
            return "".join(lines).split()
    from llvmlite import binding

    return [
        binding.get_host_cpu_name(),
        *(name for name, has in binding.get_host_cpu_features().items() if has),
    ]


PROCESSOR = _processor()
# As many float32 as one register holds, so that the product's sums stay in registers.
LANES = 16 if "avx512f" in PROCESSOR and os.environ.get("NUMBA_CPU_NAME") != "generic" else 8
# The bytes of a cache line.
LINE = 64


class Operation:
    """A stand-in for the function of this name in `intrinsics`, which cannot be imported without numba."""

    def __init__(self, name: str) -> None:
        self.name = name

    def __call__(self, *arguments: Any) -> Any:
        raise TypeError(f"{self.name} works only inside a kernel")


load, load_whole, store, store_whole = map(Operation, ("load", "load_whole", "store", "store_whole"))
splat, widen, total, largest = map(Operation, ("splat", "widen", "total", "largest"))
fma, maximum, where_greater, exp, log = map(Operation, ("fma", "maximum", "where_greater", "exp", "log"))
aligned, greater_bits, lowest_bit = map(Operation, ("aligned", "greater_bits", "lowest_bit"))
transpose, prefetch = map(Operation, ("transpose", "prefetch"))
