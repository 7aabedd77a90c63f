"""How kernels are declared and compiled. Numba is imported only for one whose machine code is not stored."""

from collections.abc import Callable, Hashable
from functools import cached_property, update_wrapper
from operator import attrgetter
from typing import Any, TypeVar, cast

import numpy as np

from .machine_code import MachineCode, Shelf

Function = TypeVar("Function", bound=Callable[..., Any])

_C_ORDER, _FORTRAN_ORDER, _ALIGNED, _WRITEABLE = 0x1, 0x2, 0x100, 0x400
_IN_ROWS, _OTHERWISE = _C_ORDER | _ALIGNED | _WRITEABLE, _FORTRAN_ORDER | _ALIGNED | _WRITEABLE
_ARRAY, _OF_AN_ARRAY = np.ndarray, attrgetter("dtype", "ndim", "flags.num")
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
        self._last: tuple[list[Any] | None, Callable[..., Any]] = None, function

    def __call__(self, *arguments: Any) -> Any:
        if (missing := self._count - len(arguments)) > 0:
            arguments += self._defaults[-missing:]
        traits, (last_traits, compiled) = _traits(arguments, []), self._last
        if traits != last_traits:
            if (types := _types(traits)) not in self._by_types:
                self._by_types[types] = self._for(types, arguments)
            self._last = traits, (compiled := self._by_types[types])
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


def _traits(values: tuple[Any, ...], found: list[Any]) -> list[Any]:
    """Adds all that numba may tell apart in the values. Every call needs this, so it is kept lean."""
    for value in values:
        kind = type(value)
        if kind is _ARRAY:
            found.append(_OF_AN_ARRAY(value))
        elif kind is int or kind is float:
            found.append(kind)
        elif isinstance(value, tuple):
            found += kind, len(value)
            _traits(value, found)
        elif isinstance(value, _ARRAY):
            found.append(_OF_AN_ARRAY(value))
        elif isinstance(value, _SCALARS):
            found.append(kind)
        else:
            raise TypeError(f"a kernel takes arrays, numbers and tuples, but no {kind.__name__}")
    return found


def _types(traits: list[Any]) -> tuple[Any, ...]:
    """Without the arrays' flags that make no difference."""
    return tuple(
        (*each[:2], each[2] & (_IN_ROWS if each[2] & _C_ORDER else _OTHERWISE))
        if type(each) is tuple
        else each
        for each in traits
    )
