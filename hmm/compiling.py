"""How kernels are compiled, and loaded again."""

import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from numba import njit
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

Function = TypeVar("Function", bound=Callable[..., Any])

# Numba watches only a kernel's own file, but kernels take parts from the files beside it.
_SOURCES = zlib.crc32(b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py"))))


class _Cache(FunctionCache):
    def load_overload(self, sig: Any, target_context: Any) -> Any:
        """Numba would first set up its whole compiler, which takes a third of a command's start-up."""
        rtsys.initialize(target_context)
        return self._load_overload(sig, target_context)

    def _index_key(self, sig: Any, codegen: Any) -> Any:
        return *super()._index_key(sig, codegen), _SOURCES


def kernel(function: Function) -> Function:
    """Numba keeps it beside the source, or in the user's cache where the installation is read-only."""
    compiled = njit(function)
    with suppress(RuntimeError):  # Neither can be written.
        compiled._cache = _Cache(function)
    return compiled


def inlined(function: Function) -> Function:
    """A part of a kernel. It allocates nothing, so it can do without counting references, which is slow."""
    return njit(forceinline=True, _nrt=False)(function)
