"""Runs of values that a kernel holds in vector registers, which numba does not do for a loop's own results.

LLVM splits a run over as many registers as the processor needs, so nothing here depends on an instruction set.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir  # type: ignore[import-untyped]
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

from ballast.arrays import Array
from ballast.kernels.jit import inlined

CACHE_LINE = 64
LANES = 32
BYTE_LANES = 256
"""The length of a run of bytes. Any other run has LANES values."""


class Lanes(types.Type):
    def __init__(self, element: Any) -> None:
        self.element, self.count = element, BYTE_LANES if element == types.uint8 else LANES
        super().__init__(name=f"lanes of {element}")


@register_model(Lanes)
class LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        vector = ir.VectorType(manager.lookup(lanes.element).get_value_type(), lanes.count)
        super().__init__(manager, lanes, vector)  # type: ignore[no-untyped-call]


@inlined
def to_cache_line(array: Array) -> int:
    """The items before the first cache line starts. A vector load that straddles two takes twice as long."""
    return int(-np.int64(array.ctypes.data) % CACHE_LINE // array.itemsize)


def _instruction(define: Callable[..., Any]) -> Any:
    """`define` is given the types of a call's arguments, and returns its signature and what builds its code."""
    return intrinsic(define)


def _on_values(build: Callable[..., Any]) -> Any:
    """For code that needs only the builder and the arguments."""
    return lambda context, builder, signature, arguments: build(builder, *arguments)


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    vector = context.get_value_type(Lanes(signature.args[0].dtype))
    return builder.bitcast(builder.gep(array.data, [arguments[1]]), vector.as_pointer())


def _repeated(builder: Any, value: Any, count: int = LANES) -> Any:
    first = builder.insert_element(ir.VectorType(value.type, count)(None), value, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), count)(None))


def _call(builder: Any, name: str, *operands: Any) -> Any:
    kind = ir.FunctionType(operands[0].type, [own.type for own in operands])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v{LANES}f32"), operands)


@_instruction
def load(typing: Any, array: Any, start: Any) -> Any:
    """From a contiguous array, read as flat."""
    return Lanes(array.dtype)(array, types.int64), lambda context, builder, signature, arguments: builder.load(
        _address(context, builder, signature, arguments), align=1
    )


@_instruction
def store(typing: Any, array: Any, start: Any, values: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(context, builder, signature, arguments), align=1)

    return types.void(array, types.int64, Lanes(array.dtype)), build


# Floats


@_instruction
def repeat(typing: Any, value: Any) -> Any:
    return Lanes(types.float32)(types.float32), _on_values(_repeated)


@_instruction
def negated(typing: Any, values: Any) -> Any:
    return values(values), _on_values(lambda builder, values: builder.fneg(values))


@_instruction
def add_square(typing: Any, total: Any, first: Any, second: Any) -> Any:
    """total + (first - second)^2"""

    def build(builder: Any, total: Any, first: Any, second: Any) -> Any:
        gap = builder.fsub(first, second)
        return _call(builder, "fmuladd", gap, gap, total)

    return total(total, total, total), _on_values(build)


@_instruction
def add_gap(typing: Any, total: Any, first: Any, second: Any) -> Any:
    """total + |first - second|"""

    def build(builder: Any, total: Any, first: Any, second: Any) -> Any:
        return builder.fadd(total, _call(builder, "fabs", builder.fsub(first, second)))

    return total(total, total, total), _on_values(build)


@_instruction
def add_mismatch(typing: Any, total: Any, first: Any, second: Any, cost: Any) -> Any:
    """total + cost * (first != second)"""

    def build(builder: Any, total: Any, first: Any, second: Any, cost: Any) -> Any:
        return builder.select(builder.fcmp_ordered("!=", first, second), builder.fadd(total, cost), total)

    return total(total, total, total, total), _on_values(build)


@_instruction
def add_times(typing: Any, total: Any, counts: Any, weight: Any) -> Any:
    """total + counts * weight, for unsigned counts"""

    def build(builder: Any, total: Any, counts: Any, weight: Any) -> Any:
        return builder.fadd(total, builder.fmul(builder.uitofp(counts, total.type), _repeated(builder, weight)))

    return total(total, counts, total.element), _on_values(build)


@_instruction
def below(typing: Any, first: Any, second: Any) -> Any:
    """An integer with a bit set for each lane in which first < second."""

    def build(builder: Any, first: Any, second: Any) -> Any:
        bits = builder.bitcast(builder.fcmp_ordered("<", first, second), ir.IntType(LANES))
        return builder.zext(bits, ir.IntType(64))

    return types.int64(first, first), _on_values(build)


# Unsigned integers


@_instruction
def repeat_byte(typing: Any, value: Any) -> Any:
    return Lanes(types.uint8)(types.uint8), _on_values(lambda builder, value: _repeated(builder, value, BYTE_LANES))


def _of_two(build: Callable[[Any, Any, Any], Any]) -> Any:
    def define(typing: Any, first: Any, second: Any) -> Any:
        return first(first, first), _on_values(build)

    return _instruction(define)


lesser = _of_two(lambda builder, a, b: builder.select(builder.icmp_unsigned("<", a, b), a, b))
greater = _of_two(lambda builder, a, b: builder.select(builder.icmp_unsigned(">", a, b), a, b))
minus = _of_two(lambda builder, a, b: builder.sub(a, b))
plus = _of_two(lambda builder, a, b: builder.add(a, b))
either = _of_two(lambda builder, a, b: builder.or_(a, b))
both = _of_two(lambda builder, a, b: builder.and_(a, b))
# These two give all ones, which is -1, where they hold.
same = _of_two(lambda builder, a, b: builder.sext(builder.icmp_unsigned("==", a, b), a.type))
under = _of_two(lambda builder, a, b: builder.sext(builder.icmp_unsigned("<", a, b), a.type))


def _zipped(start: int) -> Any:
    order = ir.VectorType(ir.IntType(32), LANES)([start + i // 2 + i % 2 * LANES for i in range(LANES)])
    return _of_two(lambda builder, a, b: builder.shuffle_vector(a, b, order))


# a[0], b[0], a[1], b[1] and so on: the first half of that, and the second.
zip_starts, zip_ends = _zipped(0), _zipped(LANES // 2)


@_instruction
def where(typing: Any, holds: Any, first: Any, second: Any) -> Any:
    """first in the lanes where `holds` is not 0, and second in the others."""

    def build(builder: Any, holds: Any, first: Any, second: Any) -> Any:
        return builder.select(builder.icmp_unsigned("!=", holds, holds.type(None)), first, second)

    return first(holds, first, first), _on_values(build)


@_instruction
def bit_of(typing: Any, codes: Any) -> Any:
    """1 << (code % 16)"""

    def build(builder: Any, codes: Any) -> Any:
        return builder.shl(codes.type([1] * LANES), builder.and_(codes, codes.type([15] * LANES)))

    return codes(codes), _on_values(build)
