"""Sixteen float32 values that kernels handle as one number.

Each operation is one LLVM vector instruction, which becomes AVX-512, AVX2, SSE or NEON code, so
inner loops do not depend on the auto-vectoriser. `+ - * /` work between lanes and with scalars.
Offsets count elements from the start of a C-contiguous array, whatever its shape, and are not
checked. Numba's cache does not see edits to this file: run `make clean` after one.
"""

import ctypes
import math
import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.core.types.containers import UniTuple
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable
from numpy.typing import DTypeLike, NDArray

WIDTH = 16
Floats = NDArray[np.float32]
LANE_NUMBERS = np.arange(WIDTH, dtype=np.float32)

_FLOAT, _INT, _LONG = ir.FloatType(), ir.IntType(32), ir.IntType(64)
_VECTOR, _INDICES, _LONGS = (ir.VectorType(kind, WIDTH) for kind in (_FLOAT, _INT, _LONG))
_FAST = ("contract", "reassoc", "nsz")
_CACHE_LINE = 64


def zeros(*shape: int, dtype: DTypeLike = np.float32) -> NDArray[Any]:
    """Zeros that start on a cache line, so that a load of sixteen lanes touches only one."""
    array = _unset(shape, np.dtype(dtype))
    array.fill(0)
    return array


def _unset(shape: tuple[int, ...], dtype: np.dtype[Any]) -> NDArray[Any]:
    raw = np.empty(math.prod(shape) * dtype.itemsize + _CACHE_LINE, np.uint8)
    return np.ndarray(shape, dtype, raw, -ctypes.addressof(ctypes.c_char.from_buffer(raw.data)) % _CACHE_LINE)


def aligned(values: NDArray[Any]) -> Floats:
    """A float32 copy that starts on a cache line."""
    return copied(values.astype(np.float32, copy=False))


def copied(values: NDArray[Any]) -> NDArray[Any]:
    """A copy of the same type that starts on a cache line."""
    copy = _unset(values.shape, values.dtype)
    copy[...] = values
    return copy


def padded(count: int) -> int:
    """`count` rounded up to whole vectors."""
    return -(-count // WIDTH) * WIDTH


class _Lanes(types.Type):
    def __init__(self) -> None:
        super().__init__("Lanes")


_LANES = _Lanes()


@register_model(_Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _VECTOR)


def _shuffle(builder: Any, first: Any, second: Any, order: Sequence[int]) -> Any:
    return builder.shuffle_vector(first, second, ir.Constant(ir.VectorType(_INT, len(order)), list(order)))


def _repeated(builder: Any, value: Any) -> Any:
    single = builder.insert_element(ir.VectorType(value.type, WIDTH)(None), value, _INT(0))
    return _shuffle(builder, single, single, [0] * WIDTH)


def _as_vector(context: Any, builder: Any, value: Any, kind: Any) -> Any:
    return value if kind == _LANES else _repeated(builder, context.cast(builder, value, kind, types.float32))


def _vectors(context: Any, builder: Any, signature: Any, values: Any) -> list[Any]:
    return [_as_vector(context, builder, *pair) for pair in zip(values, signature.args, strict=True)]


def _call(builder: Any, name: str, result: Any, *values: Any) -> Any:
    kind = ir.FunctionType(result, [value.type for value in values])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), values, fastmath=_FAST)


def _define_operator(function: Any, instruction: str) -> None:
    @type_callable(function)
    def _type(_: Any) -> Any:
        return lambda left, right: _LANES if _LANES in (left, right) else None

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return getattr(builder, instruction)(*_vectors(context, builder, signature, values), flags=_FAST)

    for operands in ((_Lanes, _Lanes), (_Lanes, types.Number), (types.Number, _Lanes)):
        lower_builtin(function, *operands)(lower)


for _name, _instruction in (("add", "fadd"), ("sub", "fsub"), ("mul", "fmul"), ("truediv", "fdiv")):
    _define_operator(getattr(operator, _name), _instruction)
    _define_operator(getattr(operator, "i" + _name), _instruction)


def _operation(emit: Callable[..., Any], result: Any = _LANES) -> Any:
    """An intrinsic whose arguments, lanes or scalars, reach `emit(builder, ...)` as vectors."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return emit(builder, *_vectors(context, builder, signature, values))

    by_argument_count = {
        1: lambda _, a: (result(a), lower),
        2: lambda _, a, b: (result(a, b), lower),
        4: lambda _, a, b, c, d: (result(a, b, c, d), lower),
    }
    return intrinsic(by_argument_count[emit.__code__.co_argcount - 1])


def _if_less(builder: Any, left: Any, right: Any, then: Any, otherwise: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", left, right), then, otherwise)


def _running_total(builder: Any, value: Any) -> Any:
    for shift in (1, 2, 4, 8):
        earlier = _shuffle(builder, _VECTOR(None), value, range(WIDTH - shift, 2 * WIDTH - shift))
        value = builder.fadd(value, earlier)
    return value


def _pair_totals(builder: Any, first: Any, second: Any) -> Any:
    even, odd = (_shuffle(builder, first, second, range(start, 2 * WIDTH, 2)) for start in (0, 1))
    return builder.fadd(even, odd)


def _lowest(builder: Any, value: Any) -> Any:
    for shift in (8, 4, 2, 1):
        other = _shuffle(builder, value, value, [lane ^ shift for lane in range(WIDTH)])
        value = _if_less(builder, value, other, value, other)
    return builder.extract_element(value, _INT(0))


splat = _operation(lambda _, value: value)
minimum = _operation(lambda builder, a, b: _if_less(builder, a, b, a, b))
maximum = _operation(lambda builder, a, b: _if_less(builder, b, a, a, b))
if_less = _operation(_if_less)
absolute = _operation(lambda builder, a: _call(builder, "llvm.fabs.v16f32", _VECTOR, a))
sqrt = _operation(lambda builder, a: _call(builder, "llvm.sqrt.v16f32", _VECTOR, a))
floor = _operation(lambda builder, a: _call(builder, "llvm.floor.v16f32", _VECTOR, a))
swap_halves = _operation(lambda builder, a: _shuffle(builder, a, a, [lane ^ 8 for lane in range(WIDTH)]))
last = _operation(lambda builder, a: _shuffle(builder, a, a, [WIDTH - 1] * WIDTH))
running_total = _operation(_running_total)
pair_totals = _operation(_pair_totals)  # the sums of neighbours among 32 values
lowest = _operation(_lowest, types.float32)
total = _operation(
    lambda builder, a: _call(builder, "llvm.vector.reduce.fadd.v16f32", _FLOAT, _FLOAT(0), a), types.float32
)


def _address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, values[0]).data
    return builder.gep(data, [context.cast(builder, values[1], signature.args[1], types.intp)])


def _read(builder: Any, address: Any, kind: Any = _VECTOR) -> Any:
    return builder.load(builder.bitcast(address, kind.as_pointer()), align=1)


def _holds_lanes(array: Any) -> bool:
    return array.dtype in (types.float32, types.int32) and bool(array.layout == "C")


def _is_floats(array: Any) -> bool:
    return bool(array.dtype == types.float32 and array.layout == "C")


@intrinsic
def load(_: Any, array: Any, offset: Any) -> Any:
    """The sixteen values from `offset` on."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        address = _address(context, builder, signature, values)
        if array.dtype == types.int32:
            return builder.sitofp(_read(builder, address, _INDICES), _VECTOR)
        return _read(builder, address)

    return (_LANES(array, offset), lower) if _holds_lanes(array) else None


@intrinsic
def load_one(_: Any, array: Any, offset: Any) -> Any:
    """The value at `offset`, without the test for a negative index that `array[offset]` pays for."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, signature, values))

    return (array.dtype(array, offset), lower) if array.layout == "C" else None


@intrinsic
def prefetch(_: Any, array: Any, offset: Any) -> Any:
    """Start fetching the value at `offset` into the cache. Any offset is safe."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        address = builder.bitcast(_address(context, builder, signature, values), ir.IntType(8).as_pointer())
        kind = ir.FunctionType(ir.VoidType(), [address.type, _INT, _INT, _INT])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, _INT(0), _INT(3), _INT(1)])

    return types.void(array, offset), lower


@intrinsic
def gather_pixels(_: Any, array: Any, columns: Any, rows: Any, row_bytes: Any, pixel_bytes: Any) -> Any:
    """Blue, green and red of sixteen 8-bit pixels, and then of their right neighbours.

    `array` is flat, and at least eight bytes long. A pixel of one byte is grey.
    """

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        def spread(value: Any, kind: Any = _INT) -> Any:
            return _repeated(builder, builder.trunc(value, kind))

        flat = context.make_array(signature.args[0])(context, builder, values[0])
        x, y = (builder.fptosi(value, _INDICES) for value in values[1:3])
        wanted = builder.add(builder.mul(x, spread(values[4])), builder.mul(y, spread(values[3])))
        # Eight bytes hold both pixels. The last of them are read from further back, and shifted.
        limit = spread(builder.sub(flat.nitems, _LONG(8)))
        offsets = builder.select(builder.icmp_signed("<", wanted, limit), wanted, limit)
        pairs = _LONGS(None)
        for lane in map(_INT, range(WIDTH)):
            address = builder.gep(flat.data, [builder.zext(builder.extract_element(offsets, lane), _LONG)])
            pairs = builder.insert_element(pairs, _read(builder, address, _LONG), lane)
        pairs = builder.lshr(pairs, builder.zext(builder.mul(builder.sub(wanted, offsets), _INDICES(8)), _LONGS))
        pixels = pairs, builder.lshr(pairs, spread(builder.mul(values[4], _LONG(8)), _LONG))
        bits = builder.select(builder.icmp_signed("==", values[4], _LONG(1)), _LONG(0), _LONG(8))
        words = [
            builder.lshr(builder.trunc(pixel, _INDICES), spread(builder.mul(bits, _LONG(channel))))
            for pixel in pixels
            for channel in range(3)
        ]
        channels = [builder.sitofp(builder.and_(word, _INDICES(255)), _VECTOR) for word in words]
        return context.make_tuple(builder, signature.return_type, channels)

    return UniTuple(_LANES, 6)(array, columns, rows, types.int64, types.int64), lower


@intrinsic
def store(_: Any, array: Any, offset: Any, lanes: Any) -> Any:
    """Write sixteen values from `offset` on; an int32 array receives them truncated."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        value = values[2] if array.dtype == types.float32 else builder.fptosi(values[2], _INDICES)
        address = _address(context, builder, signature, values)
        builder.store(value, builder.bitcast(address, value.type.as_pointer()), align=1)

    return (types.void(array, offset, lanes), lower) if _holds_lanes(array) and lanes == _LANES else None


@intrinsic
def gather(_: Any, array: Any, offset: Any, lanes: Any) -> Any:
    """The values at `offset + lanes`."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        start, indices = _address(context, builder, signature, values), builder.fptosi(values[2], _INDICES)
        result = _VECTOR(None)
        for lane in map(_INT, range(WIDTH)):
            value = builder.load(builder.gep(start, [builder.extract_element(indices, lane)]))
            result = builder.insert_element(result, value, lane)
        return result

    return (_LANES(array, offset, lanes), lower) if _is_floats(array) else None


@intrinsic
def gather_pairs(_: Any, array: Any, offset: Any, indices: Any, first: Any) -> Any:
    """The values at `offset + indices[first : first + 16]`, and the values after them."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        start = _address(context, builder, signature, values)
        where = _address(context, builder, types.void(*signature.args[2:]), values[2:])
        pairs = ir.VectorType(ir.DoubleType(), WIDTH)(None)
        for lane in map(_INT, range(WIDTH)):
            address = builder.gep(start, [builder.load(builder.gep(where, [lane]))])
            pairs = builder.insert_element(pairs, _read(builder, address, ir.DoubleType()), lane)
        both = builder.bitcast(pairs, ir.VectorType(_FLOAT, 2 * WIDTH))
        halves = [_shuffle(builder, both, both, range(parity, 2 * WIDTH, 2)) for parity in (0, 1)]
        return context.make_tuple(builder, signature.return_type, halves)

    return (UniTuple(_LANES, 2)(array, offset, indices, first), lower) if _is_floats(array) else None


@intrinsic
def row_totals(_: Any, array: Any, offset: Any) -> Any:
    """The sum of each of the sixteen rows of sixteen values from `offset` on."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        start = _address(context, builder, signature, values)
        rows = [_read(builder, builder.gep(start, [_INT(row * WIDTH)])) for row in range(WIDTH)]
        while len(rows) > 1:
            rows = [_pair_totals(builder, *rows[index : index + 2]) for index in range(0, len(rows), 2)]
        return rows[0]

    return (_LANES(array, offset), lower) if _is_floats(array) else None
