"""The decorators that make kernels: functions that numba compiles when they are first called.

Importing numba takes most of a short command, so a kernel's machine code is stored and linked without it.
That needs numba's private parts. Where they are not as expected, a kernel is a plain `njit(cache=True)`.
"""

from collections.abc import Callable, Hashable, Iterator
from contextlib import suppress
from functools import cached_property, update_wrapper
from operator import attrgetter
from types import CodeType, FunctionType
from typing import Any, TypeVar, cast

import numpy as np

from .machine_code import CodeCache, MachineCode, can_link, sources_digest
from .simd import Operation

Function = TypeVar("Function", bound=Callable[..., Any])

_C_ORDER, _FORTRAN_ORDER, _ALIGNED, _WRITEABLE = 0x1, 0x2, 0x100, 0x400
_IN_ROWS, _OTHERWISE = _C_ORDER | _ALIGNED | _WRITEABLE, _FORTRAN_ORDER | _ALIGNED | _WRITEABLE
_ARRAY, _OF_AN_ARRAY = np.ndarray, attrgetter("dtype", "ndim", "flags.num")
_SCALARS = (int, float, np.number, np.bool_, type(None))


def kernel(function: Function) -> Function:
    """Make a function a kernel. It takes arrays, numbers and tuples of them, by position.

    It is compiled again when a file in its folder changes, so it may use constants and other kernels only
    from that folder and from this one.
    """
    return cast(Function, _Kernel(function, is_inlined=False))


def inlined(function: Function) -> Function:
    """Make a function that is compiled into the kernels that call it. It must allocate no array."""
    return cast(Function, _Kernel(function, is_inlined=True))


class _Kernel:
    def __init__(self, function: Any, is_inlined: bool) -> None:
        update_wrapper(self, function)
        self._function, self._is_inlined = function, is_inlined
        self._count, self._defaults = function.__code__.co_argcount, function.__defaults__ or ()
        self._by_types: dict[Hashable, Callable[..., Any]] = {}
        self._last: tuple[list[Any] | None, Callable[..., Any]] = None, function

    def __call__(self, *arguments: Any) -> Any:
        if (missing := self._count - len(arguments)) > 0:
            arguments += self._defaults[-missing:]
        traits, (last_traits, compiled) = _traits(arguments, []), self._last
        if traits != last_traits:
            if (types := _types(traits)) not in self._by_types:
                self._by_types[types] = self._linked(types, arguments) or self._plain
            self._last = traits, (compiled := self._by_types[types])
        return compiled(*arguments)

    def _linked(self, types: Hashable, arguments: tuple[Any, ...]) -> Callable[..., Any] | None:
        """Link the stored code, which is made first if need be. Returns None if that fails."""
        # A private part that has changed may raise anything. A fault in the kernel is raised by `_plain` too.
        with suppress(Exception):
            if can_link():
                cache = CodeCache(self._function, repr(types))
                if not (code := cache.load()):
                    cache.save(code := MachineCode.compile(self._njit(no_cfunc_wrapper=True), arguments))
                return code.link()
        return None

    @cached_property
    def _plain(self) -> Any:
        dispatcher = self._njit()
        # This is `cache=True`, which fails where no folder can be written.
        with suppress(RuntimeError):
            dispatcher = self._njit(cache=True)
        return dispatcher

    @cached_property
    def _for_kernels(self) -> Any:
        return self._njit(**_if_known(no_cpython_wrapper=True, no_cfunc_wrapper=True))

    def _njit(self, **options: bool) -> Any:
        """Give numba a copy of the function, in which kernels and vector operations are numba's own kind."""
        from numba import njit

        from . import intrinsics

        function, scope = self._function, dict(self._function.__globals__)
        for name in {*_names_used(function.__code__)} & scope.keys():
            if isinstance(value := scope[name], _Kernel):
                scope[name] = value._for_kernels
            elif isinstance(value, Operation):
                scope[name] = getattr(intrinsics, value.name)
        copy = FunctionType(function.__code__, scope, None, function.__defaults__, function.__closure__)
        # Numba's cache watches only the function's own file, but finds its code by this name.
        copy.__qualname__ = f"{function.__name__}_{sources_digest(function):08x}"
        if self._is_inlined:
            # Counting references is slow, and needless where nothing is allocated.
            options |= _if_known(forceinline=True, _nrt=False)
        return njit(**options)(copy)


def _names_used(code: CodeType) -> Iterator[str]:
    """List the global names and the attributes that code uses, also in its comprehensions."""
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names_used(constant)


def _if_known(**options: bool) -> dict[str, bool]:
    """Keep those of the options, which only add speed, that this numba has."""
    try:
        from numba.core.cpu import CPUTargetOptions
    except ImportError:
        return {}
    return {name: value for name, value in options.items() if hasattr(CPUTargetOptions, name)}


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
