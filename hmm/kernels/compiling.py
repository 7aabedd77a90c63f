"""How kernels are compiled, and loaded again."""

import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from pickle import UnpicklingError
from typing import Any, TypeVar

import llvmlite
import numpy as np
from numba import config, njit
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

from .simd import LANES

Function = TypeVar("Function", bound=Callable[..., Any])

# Numba watches only a kernel's own file, but kernels take parts from others.
_SOURCES = zlib.crc32(b"".join(path.read_bytes() for path in sorted(Path(__file__).parents[1].rglob("*.py"))))
_SETTINGS = ("OPT", "BOUNDSCHECK", "LOOP_VECTORIZE", "SLP_VECTORIZE", "ENABLE_AVX", "DISABLE_INTEL_SVML")
# Numba's own key has the processor that it compiles for, which NUMBA_CPU_NAME can part from LANES.
_MACHINE_CODE = (
    _SOURCES,
    LANES,
    llvmlite.__version__,
    np.__version__,
    *(repr(getattr(config, name)) for name in _SETTINGS),
)


class _Cache(FunctionCache):
    def load_overload(self, sig: Any, target_context: Any) -> Any:
        """Numba would first set up its whole compiler, which takes a third of a command's start-up."""
        rtsys.initialize(target_context)
        try:
            return self._load_overload(sig, target_context)
        except (OSError, EOFError, UnpicklingError):
            self._forget()
            return None

    def save_overload(self, sig: Any, data: Any) -> None:
        """The kernel is compiled, so a full disk or quota costs only the next command's time."""
        try:
            super().save_overload(sig, data)
        except (OSError, EOFError, UnpicklingError):
            self._forget()

    def _forget(self) -> None:
        """The index is written first, and may now name a file that holds older code."""
        with suppress(OSError):
            Path(self._cache_file._index_path).unlink()

    def _index_key(self, sig: Any, codegen: Any) -> Any:
        return *super()._index_key(sig, codegen), _MACHINE_CODE


def kernel(function: Function) -> Function:
    """Numba keeps it beside the source, or in the user's cache where the installation is read-only."""
    compiled = njit(function)
    with suppress(RuntimeError):  # Neither can be written.
        compiled._cache = _Cache(function)
    return compiled


def inlined(function: Function) -> Function:
    """A part of a kernel. It allocates nothing, so it can do without counting references, which is slow."""
    return njit(forceinline=True, _nrt=False)(function)
