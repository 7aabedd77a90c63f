"""Vectors of LANES numbers for the kernels, since numba leaves short or branching loops scalar.

They are LLVM's own vector type, so they compile for any processor. Arrays are C-contiguous and are
indexed as if flat. The operations are written in `intrinsics`, which only the compiler loads.
"""

from typing import Any

from llvmlite import binding

FEATURES = binding.get_host_cpu_features()
# As many float32 as one register holds, so that the product's sums stay in registers.
LANES = 16 if FEATURES.get("avx512f") else 8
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
splat, widen, total, largest = map(_Operation, ("splat", "widen", "total", "largest"))
fma, maximum, where_greater, exp, log = map(_Operation, ("fma", "maximum", "where_greater", "exp", "log"))
aligned, lowest_bit = map(_Operation, ("aligned", "lowest_bit"))
