"""How kernels are declared and compiled. Numba is imported only for one whose machine code is not stored."""

from collections.abc import Callable, Hashable
from functools import cached_property, update_wrapper
from typing import Any, TypeVar, cast

import numpy as np

from .machine_code import MachineCode, Shelf

Function = TypeVar("Function", bound=Callable[..., Any])

_C_ORDER, _FORTRAN_ORDER, _ALIGNED, _WRITEABLE = 0x1, 0x2, 0x100, 0x400
_SCALARS = (int, float, np.number, np.bool_, type(None))


def kernel(function: Function) -> Function:
    """It takes arrays, numbers and tuples of them, by position."""
    return cast(Function, _Kernel(function))


def inlined(function: Function) -> Function:
    """A part of a kernel. It allocates nothing, so it can do without counting references, which is slow."""
    return cast(Function, _Kernel(function, forceinline=True, _nrt=False))


class _Kernel:
    def __init__(self, function: Callable[..., Any], **options: bool) -> None:
        update_wrapper(self, function)
        self._function, self._options = function, options
        self._count, self._defaults = function.__code__.co_argcount, function.__defaults__ or ()
        self._by_types: dict[Hashable, Callable[..., Any]] = {}

    def __call__(self, *arguments: Any) -> Any:
        if (missing := self._count - len(arguments)) > 0:
            arguments += self._defaults[-missing:]
        types = _types(arguments)
        if (compiled := self._by_types.get(types)) is None:
            compiled = self._by_types[types] = self._for(types, arguments)
        return compiled(*arguments)

    def _for(self, types: Hashable, arguments: tuple[Any, ...]) -> Callable[..., Any]:
        shelf = Shelf(self._function, repr(types))
        if (stored := shelf.take()) and (linked := stored.link()):
            return linked
        from numba import typeof

        dispatcher, signature = self._compiler(), tuple(map(typeof, arguments))
        dispatcher.compile(signature)
        result = dispatcher.overloads[signature]
        if not result.library.has_dynamic_globals:
            shelf.put(MachineCode.of(result))
        # The dispatcher owns the code.
        self._by_types[dispatcher] = dispatcher
        return result.entry_point

    @cached_property
    def _numba_type_(self) -> Any:
        """Numba asks for this when another kernel calls this one."""
        self._inner = self._compiler(no_cpython_wrapper=True)
        return self._inner._numba_type_

    def _compiler(self, **options: bool) -> Any:
        from numba import njit

        from . import intrinsics  # noqa: F401 (It teaches numba the vectors.)

        return njit(no_cfunc_wrapper=True, **self._options, **options)(self._function)


def _types(values: tuple[Any, ...]) -> tuple[Hashable, ...]:
    """All that numba tells apart in the values."""
    types: list[Any] = []
    for value in values:
        if isinstance(value, np.ndarray):
            flags = value.flags.num
            order = flags & _C_ORDER or flags & _FORTRAN_ORDER
            types.append((value.dtype, value.ndim, order | flags & (_ALIGNED | _WRITEABLE)))
        elif isinstance(value, _SCALARS):
            types.append(type(value))
        elif isinstance(value, tuple):
            types.append((type(value), _types(value)))
        else:
            raise TypeError(f"a kernel takes arrays, numbers and tuples, but no {type(value).__name__}")
    return tuple(types)
