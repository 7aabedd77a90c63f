"""The vector operations of `simd`, as LLVM's instructions."""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_jitable, register_model

from .simd import LANES, LINE

_INT32 = ir.IntType(32)
# By the bits of a float: those of its mantissa, its exponent's bias, and the terms that a series needs.
_FLOATS = {32: (23, 127, 7), 64: (52, 1023, 12)}


class Vector(types.Type):
    """Numba's type for LANES numbers of one dtype, which are held in a vector register."""

    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"Vector({dtype})")


@register_model(Vector)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        super().__init__(manager, vector, ir.VectorType(manager.lookup(vector.dtype).get_value_type(), LANES))


class _Code:
    """The arguments of one call, and ways to write its instructions."""

    def __init__(self, context: Any, builder: Any, signature: Any, values: Any) -> None:
        self.context, self.b, self.types, self.values = context, builder, signature.args, values
        self.vector = next((t for t in (signature.return_type, *self.types) if isinstance(t, Vector)), None)
        self.type = context.get_value_type(self.vector)

    def scalar(self, index: int, dtype: Any) -> Any:
        return self.context.cast(self.b, self.values[index], self.types[index], dtype)

    def lanes(self, index: int) -> Any:
        """An argument as a vector: a scalar goes into every lane."""
        assert self.vector
        is_vector = isinstance(self.types[index], Vector)
        return self.values[index] if is_vector else self.splat(self.scalar(index, self.vector.dtype))

    def splat(self, value: Any) -> Any:
        one = self.b.insert_element(ir.VectorType(value.type, LANES)(ir.Undefined), value, _INT32(0))
        return self.b.shuffle_vector(one, one, ir.VectorType(_INT32, LANES)(None))

    def address(self) -> Any:
        array = self.context.make_array(self.types[0])(self.context, self.b, self.values[0])
        return self.b.bitcast(self.b.gep(array.data, [self.scalar(1, types.intp)]), self.type.as_pointer())

    def mask(self) -> tuple[Any, Any]:
        """Whether all lanes lie before the end, and which do."""
        left = self.b.sub(self.scalar(2, types.intp), self.scalar(1, types.intp))
        inside = self.b.icmp_signed(
            "<", ir.VectorType(_INT32, LANES)(list(range(LANES))), self.splat(self.b.trunc(left, _INT32))
        )
        return self.b.icmp_signed(">=", left, left.type(LANES)), inside

    def call(self, name: str, returns: Any, *arguments: Any) -> Any:
        signature = ir.FunctionType(returns, [argument.type for argument in arguments])
        name = name.format(f"v{LANES}{self.type.element.intrinsic_name}")
        return self.b.call(cgutils.get_or_insert_function(self.b.module, signature, name), arguments)

    def fma(self, a: Any, b: Any, c: Any) -> Any:
        return self.call("llvm.fmuladd.{}", self.type, a, b, c)

    def maximum(self, a: Any, b: Any) -> Any:
        return self.b.select(self.b.fcmp_ordered(">", a, b), a, b)

    def series(self, x: Any, coefficients: list[float]) -> Any:
        """By Estrin's scheme, which joins terms in pairs, so that few steps wait for each other."""
        terms = [self.type(coefficient) for coefficient in coefficients]
        while len(terms) > 1:
            pairs = zip(terms[::2], terms[1::2], strict=False)
            terms = [self.fma(odd, x, even) for even, odd in pairs] + terms[len(terms) // 2 * 2 :]
            x = self.b.fmul(x, x)
        return terms[0]

    def fold(self, combine: Callable[[Any, Any], Any]) -> Any:
        vector = self.values[0]
        for half in (LANES >> step for step in range(1, LANES.bit_length())):
            swapped = ir.VectorType(_INT32, LANES)([lane ^ half for lane in range(LANES)])
            vector = combine(vector, self.b.shuffle_vector(vector, vector, swapped))
        return self.b.extract_element(vector, _INT32(0))


def _typed(signature: Any, write: Callable[[_Code], Any]) -> Any:
    return signature, lambda *call: write(_Code(*call))


@intrinsic
def load_whole(_: Any, array: Any, at: Any) -> Any:
    """Load a vector from a flat index of an array. All its lanes must lie inside the array."""
    return _typed(Vector(array.dtype)(array, at), lambda c: c.b.load(c.address(), align=1))


@intrinsic
def store_whole(_: Any, array: Any, at: Any, vector: Any) -> Any:
    """Store a vector at a flat index of an array. All its lanes must lie inside the array."""

    def write(c: _Code) -> None:
        c.b.store(c.values[2], c.address(), align=1)

    return _typed(types.void(array, at, vector), write) if vector == Vector(array.dtype) else None


@intrinsic
def load(_: Any, array: Any, at: Any, end: Any, fill: Any) -> Any:
    """Load a vector from a flat index of an array. The lanes from index `end` on get `fill`."""

    def write(c: _Code) -> Any:
        (whole, inside), address, result = c.mask(), c.address(), cgutils.alloca_once(c.b, c.type)
        with c.b.if_else(whole, likely=True) as (usual, last):
            with usual:
                c.b.store(c.b.load(address, align=1), result)
            with last:
                part = c.call("llvm.masked.load.{0}.p0{0}", c.type, address, _INT32(1), inside, c.lanes(3))
                c.b.store(part, result)
        return c.b.load(result)

    return _typed(Vector(array.dtype)(array, at, end, fill), write)


@intrinsic
def store(_: Any, array: Any, at: Any, end: Any, vector: Any) -> Any:
    """Store a vector at a flat index of an array, without the lanes from index `end` on."""

    def write(c: _Code) -> None:
        (whole, inside), address, value = c.mask(), c.address(), c.values[3]
        with c.b.if_else(whole, likely=True) as (usual, last):
            with usual:
                c.b.store(value, address, align=1)
            with last:
                c.call("llvm.masked.store.{0}.p0{0}", ir.VoidType(), value, address, _INT32(1), inside)

    return _typed(types.void(array, at, end, vector), write) if vector == Vector(array.dtype) else None


@intrinsic
def splat(_: Any, like: Any, value: Any) -> Any:
    """Make a vector with one value in every lane, in the dtype of the array `like`."""
    return _typed(Vector(like.dtype)(like, value), lambda c: c.lanes(1))


@intrinsic
def widen(_: Any, vector: Any) -> Any:
    """Convert a float32 vector to float64."""
    return _typed(Vector(types.float64)(vector), lambda c: c.b.fpext(c.values[0], c.type))


@intrinsic
def fma(_: Any, vector: Any, factor: Any, added: Any) -> Any:
    """Compute vector * factor + added in each lane. The last two may be scalars."""
    return _typed(vector(vector, factor, added), lambda c: c.fma(*map(c.lanes, range(3))))


@intrinsic
def maximum(_: Any, vector: Any, other: Any) -> Any:
    """Take the larger value in each lane, or `other` where the vector is NaN."""
    return _typed(vector(vector, other), lambda c: c.maximum(c.lanes(0), c.lanes(1)))


@intrinsic
def where_greater(_: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    """Take `then` in the lanes where a > b, and `otherwise` in the rest."""

    def write(c: _Code) -> Any:
        return c.b.select(c.b.fcmp_ordered(">", *c.values[:2]), c.lanes(2), c.lanes(3))

    return _typed(otherwise(a, b, then, otherwise), write)


@intrinsic
def greater_bits(_: Any, a: Any, b: Any) -> Any:
    """Compare two vectors. Bit k of the result is set if a > b in lane k."""

    def write(c: _Code) -> Any:
        bits = c.b.bitcast(c.b.fcmp_ordered(">", *c.values), ir.IntType(LANES))
        return c.b.zext(bits, ir.IntType(16))

    return _typed(types.uint16(a, b), write)


@intrinsic
def total(_: Any, vector: Any) -> Any:
    """Sum a vector's lanes."""
    return _typed(vector.dtype(vector), lambda c: c.fold(c.b.fadd))


@intrinsic
def largest(_: Any, vector: Any) -> Any:
    """Find the largest of a vector's lanes."""
    return _typed(vector.dtype(vector), lambda c: c.fold(c.maximum))


@intrinsic
def exp(_: Any, vector: Any) -> Any:
    """Compute exp of values between -80 and 80, as a power of two times a series for the remainder."""
    mantissa, _, terms = _FLOATS[vector.dtype.bitwidth]

    def write(c: _Code) -> Any:
        x, bits = c.values[0], ir.VectorType(ir.IntType(vector.dtype.bitwidth), LANES)
        # Adding this rounds to a whole number, which then stands in the lowest bits.
        rounder = c.type(1.5 * 2**mantissa)
        shifted = c.fma(x, c.type(1 / math.log(2)), rounder)
        power = c.b.fsub(shifted, rounder)
        rest = c.fma(power, c.type(0.6875 - math.log(2)), c.fma(power, c.type(-0.6875), x))
        series = c.series(rest, [1 / math.factorial(k) for k in range(terms)])
        scale = c.b.shl(c.b.bitcast(shifted, bits), bits(mantissa))
        return c.b.bitcast(c.b.add(c.b.bitcast(series, bits), scale), c.type)

    return _typed(vector(vector), write)


@intrinsic
def log(_: Any, vector: Any) -> Any:
    """Compute the logarithm of positive values, from the exponent and a series for the mantissa."""
    mantissa, bias, terms = _FLOATS[vector.dtype.bitwidth]

    def write(c: _Code) -> Any:
        bits = ir.VectorType(ir.IntType(vector.dtype.bitwidth), LANES)
        x = c.b.bitcast(c.values[0], bits)
        power = c.b.ashr(c.b.sub(x, bits(round((bias - 2 + math.sqrt(2)) * 2**mantissa))), bits(mantissa))
        near_one = c.b.bitcast(c.b.sub(x, c.b.shl(power, bits(mantissa))), c.type)
        s = c.b.fdiv(c.b.fsub(near_one, c.type(1.0)), c.b.fadd(near_one, c.type(1.0)))
        series = c.series(c.b.fmul(s, s), [2 / (2 * k + 1) for k in range(terms - 3)])
        return c.fma(c.b.sitofp(power, c.type), c.type(math.log(2)), c.b.fmul(s, series))

    return _typed(vector(vector), write)


@intrinsic
def transpose(_: Any, square: Any, at: Any) -> Any:
    """Transpose in place the square of LANES vectors that begins at a flat index of an array."""

    def write(context: Any, b: Any, _: Any, values: Any) -> None:
        data, half = context.make_array(square)(context, b, values[0]).data, LANES // 2
        first = b.bitcast(b.gep(data, [values[1]]), context.get_value_type(Vector(square.dtype)).as_pointer())
        places = [b.gep(first, [_INT32(row)]) for row in range(LANES)]
        rows = [b.load(place, align=1) for place in places]
        orders = [[start + lane // 2 + lane % 2 * LANES for lane in range(LANES)] for start in (0, half)]
        for _ in range(half.bit_length()):
            rows = [
                b.shuffle_vector(rows[row], rows[half + row], ir.VectorType(_INT32, LANES)(order))
                for row in range(half)
                for order in orders
            ]
        for row, place in zip(rows, places, strict=True):
            b.store(row, place, align=1)

    return types.void(square, types.intp), write


@intrinsic
def prefetch(_: Any, array: Any, at: Any) -> Any:
    """Tell the processor that a flat index of an array will soon be read. It may lie beyond the array."""

    def write(context: Any, b: Any, _: Any, values: Any) -> None:
        data = context.make_array(array)(context, b, values[0]).data
        arguments = b.bitcast(b.gep(data, [values[1]]), cgutils.voidptr_t), _INT32(0), _INT32(3), _INT32(1)
        signature = ir.FunctionType(ir.VoidType(), [argument.type for argument in arguments])
        b.call(cgutils.get_or_insert_function(b.module, signature, "llvm.prefetch.p0i8"), arguments)

    return types.void(array, at), write


@intrinsic
def lowest_bit(_: Any, bits: Any) -> Any:
    """Find the position of the lowest set bit of a 64-bit number."""
    return types.int64(bits), lambda _, builder, __, values: builder.cttz(values[0], cgutils.true_bit)


@register_jitable
def aligned(room: Any) -> Any:
    """Drop up to LINE bytes from a flat array, so that it starts a cache line. Loads across two are slow."""
    return room[-np.int64(room.ctypes.data) % LINE // room.itemsize :]


def _define(function: Any, of_floats: str, of_integers: str) -> None:
    @intrinsic
    def apply(_: Any, a: Any, b: Any) -> Any:
        instruction = of_floats if isinstance(a.dtype, types.Float) else of_integers
        return _typed(a(a, b), lambda c: getattr(c.b, instruction)(c.lanes(0), c.lanes(1)))

    @overload(function)
    def choose(a, b):  # type: ignore[no-untyped-def]
        return (lambda a, b: apply(a, b)) if isinstance(a, Vector) else None


_define(operator.add, "fadd", "add")
_define(operator.sub, "fsub", "sub")
_define(operator.mul, "fmul", "mul")
_define(operator.truediv, "fdiv", "sdiv")
