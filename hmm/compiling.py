"""How kernels are compiled."""

from collections.abc import Callable
from typing import Any, TypeVar

from numba import njit

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Numba keeps it beside the source, or in the user's cache where the installation is read-only."""
    try:
        return njit(cache=True)(function)
    except RuntimeError:  # Neither can be written.
        return njit(function)


def inlined(function: Function) -> Function:
    """A part of a kernel. It allocates nothing, so it can do without counting references, which is slow."""
    return njit(forceinline=True, _nrt=False)(function)
