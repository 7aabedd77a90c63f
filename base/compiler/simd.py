"""Vectors of LANES numbers for the kernels, since numba leaves short or branching loops scalar.

They are LLVM's own vector type, so they compile for any processor. Arrays are C-contiguous and are
indexed as if flat. The operations are written in `intrinsics`, which only the compiler loads.
"""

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
LANES = 16 if "avx512f" in PROCESSOR else 8
# The bytes of a cache line.
LINE = 64


class _Operation:
    def __init__(self, name: str) -> None:
        self.name = name

    @property
    def _numba_type_(self) -> Any:
        """Numba asks for this when it meets the operation in a kernel."""
        from numba.core.registry import cpu_target

        from . import intrinsics

        cpu_target.typing_context.refresh()
        return cpu_target.typing_context.resolve_value_type(getattr(intrinsics, self.name))

    def __call__(self, *arguments: Any) -> Any:
        raise TypeError(f"{self.name} works only inside a kernel")


load, load_whole, store, store_whole = map(_Operation, ("load", "load_whole", "store", "store_whole"))
greater_bits, to_float = map(_Operation, ("greater_bits", "to_float"))
splat, widen, total, largest = map(_Operation, ("splat", "widen", "total", "largest"))
fma, maximum, where_greater, exp, log = map(_Operation, ("fma", "maximum", "where_greater", "exp", "log"))
aligned, lowest_bit = map(_Operation, ("aligned", "lowest_bit"))
transpose, prefetch = map(_Operation, ("transpose", "prefetch"))
