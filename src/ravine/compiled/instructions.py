"""What compiled code runs in place of each function in ``ravine.intrinsics``."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, overload, type_callable
from numpy.typing import NDArray

from ravine.compiled.internals import call_directly, link_only
from ravine.compiled.lanes import LANES
from ravine.compiled.pool import MAILBOX
from ravine.compiled.references import register as _register_by_reference

_INT32, _INT64 = ir.IntType(32), ir.IntType(64)
_TASK = ir.FunctionType(ir.VoidType(), [_INT64] * 3)  # thread, n_threads, where the arguments are


def _address(context: Any, builder: Any, array_type: Any, array: Any, index: Any) -> Any:
    return builder.gep(context.make_array(array_type)(context, builder, array).data, [index])


@intrinsic
def _prefetch(_: Any, array: Any, index: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        address = builder.bitcast(_address(context, builder, array, *args), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [address.type, _INT32, _INT32, _INT32])
        hint = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(hint, [address, _INT32(0), _INT32(3), _INT32(1)])  # read, keep, data

    return types.void(array, types.intp), emit


@intrinsic
def _add_pair(_: Any, pairs: Any, index: Any, first: Any, second: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        vector = ir.VectorType(_INT64, 2)
        address = _address(context, builder, pairs, args[0], builder.shl(args[1], _INT64(1)))
        address = builder.bitcast(address, vector.as_pointer())
        pair = builder.insert_element(vector(ir.Undefined), args[2], _INT32(0))
        pair = builder.insert_element(pair, args[3], _INT32(1))
        builder.store(builder.add(builder.load(address, align=8), pair), address, align=8)

    return types.void(pairs, types.intp, types.int64, types.int64), emit


@intrinsic
def _accumulate_fours(_: Any, pairs: Any, running: Any, n_fours: Any, clear: Any) -> Any:
    """Add to four pairs a copy of them moved along by one, then by two, then all before them."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        four, places = ir.VectorType(_INT64, 8), ir.VectorType(_INT32, 8)
        zero = four(None)
        before = cgutils.alloca_once_value(builder, zero)
        with cgutils.for_range(builder, args[2]) as loop:
            index = builder.shl(loop.index, _INT64(3))
            source, target = (
                builder.bitcast(_address(context, builder, kind, array, index), four.as_pointer())
                for kind, array in ((pairs, args[0]), (running, args[1]))
            )
            sums, carried = builder.load(source, align=8), builder.load(before)
            with builder.if_then(args[3]):
                builder.store(zero, source, align=8)
            for first in (6, 4):
                moved = builder.shuffle_vector(zero, sums, places([*range(first, first + 8)]))
                sums = builder.add(sums, moved)
            builder.store(builder.add(sums, carried), target, align=8)
            last = builder.shuffle_vector(sums, sums, places([6, 7] * 4))
            builder.store(builder.add(carried, last), before)

    return types.void(pairs, running, types.intp, types.boolean), emit


def _accumulate(pairs: NDArray[np.int64], running: NDArray[np.int64], clear: bool) -> None:
    done = len(pairs) & ~7
    _accumulate_fours(pairs, running, done >> 3, clear)
    first, second = (running[done - 2], running[done - 1]) if done else (0, 0)
    for k in range(3):
        i = np.uint64(done + 2 * k)
        if done + 2 * k < len(pairs):
            first, second = first + pairs[i], second + pairs[1:][i]
            running[i], running[1:][i] = first, second
            if clear:
                pairs[i] = pairs[1:][i] = 0


@intrinsic
def _lowest_bit(_: Any, word: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.cttz(args[0], cgutils.true_bit)

    return types.int64(types.int64), emit


@intrinsic
def _count_smaller(_: Any, keys: Any, start: Any, counts: Any) -> Any:
    """Compare one key at a time with all the lanes, so that no vector has to be added up."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        lanes, all_first = ir.VectorType(_INT64, LANES), ir.VectorType(_INT32, LANES)(None)
        source, target = (
            builder.bitcast(_address(context, builder, kind, array, args[1]), lanes.as_pointer())
            for kind, array in ((keys, args[0]), (counts, args[2]))
        )
        own, total = builder.load(source, align=8), cgutils.alloca_once_value(builder, lanes(None))
        n_keys = context.make_array(keys)(context, builder, args[0]).nitems
        with cgutils.for_range(builder, n_keys) as loop:
            key = builder.load(_address(context, builder, keys, args[0], loop.index))
            key = builder.insert_element(lanes(ir.Undefined), key, _INT32(0))
            is_smaller = builder.icmp_signed("<", builder.shuffle_vector(key, key, all_first), own)
            builder.store(builder.add(builder.load(total), builder.zext(is_smaller, lanes)), total)
        builder.store(builder.load(total), target, align=8)

    return types.void(keys, types.intp, counts), emit


def _bind(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    task, args = signature.args
    stored = cgutils.alloca_once_value(builder, values[1])
    entry = ir.Function(builder.module, _TASK, builder.module.get_unique_name("task"))
    entry.linkage = "internal"
    inside = ir.IRBuilder(entry.append_basic_block())
    loaded = inside.load(inside.inttoptr(entry.args[2], stored.type))
    passed = [*entry.args[:2], *cgutils.unpack_tuple(inside, loaded, len(args))]
    call_directly(context, inside, task, (types.int64, types.int64, *args), passed)
    inside.ret_void()
    addresses = [builder.ptrtoint(pointer, _INT64) for pointer in (entry, stored)]
    return context.make_tuple(builder, signature.return_type, addresses)


@intrinsic
def _call(_: Any, bound: Any, thread: Any, n_threads: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        entry, stored = cgutils.unpack_tuple(builder, values[0], 2)
        builder.call(builder.inttoptr(entry, _TASK.as_pointer()), [*values[1:], stored])

    return types.void(bound, types.int64, types.int64), emit


def _own_mailboxes(context: Any, builder: Any, signature: Any, _: Any) -> Any:
    module, pointer = builder.module, _INT64.as_pointer()
    key = module.globals.get("ravine_thread_key")
    key = key or ir.GlobalVariable(module, _INT64, "ravine_thread_key")
    getter = ir.FunctionType(pointer, [pointer])
    get = cgutils.get_or_insert_function(module, getter, "ravine_thread_value")
    memory, n = builder.call(get, [key]), cgutils.alloca_once_value(builder, _INT64(0))
    with builder.if_then(cgutils.is_not_null(builder, memory)):
        builder.store(builder.load(memory), n)
    array, width = context.make_array(signature.return_type)(context, builder), _INT64(MAILBOX)
    shape, strides = [builder.load(n), width], [_INT64(8 * MAILBOX), _INT64(8)]
    data = builder.gep(memory, [width])
    context.populate_array(array, data=data, shape=shape, strides=strides, itemsize=8, meminfo=None)
    return array._getvalue()


@intrinsic
def _publish(_: Any, mailbox: Any, state: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        address = _address(context, builder, mailbox, args[0], _INT64(0))
        builder.store_atomic(args[1], address, "release", 8)

    return types.void(mailbox, types.int64), emit


@intrinsic
def _observe(_: Any, mailbox: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        address = _address(context, builder, mailbox, args[0], _INT64(0))
        return builder.load_atomic(address, "acquire", 8)

    return types.int64(mailbox), emit


@intrinsic
def _exchange(_: Any, mailbox: Any, old: Any, new: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        address = _address(context, builder, mailbox, args[0], _INT64(0))
        return builder.extract_value(builder.cmpxchg(address, *args[1:], "acq_rel", "acquire"), 1)

    return types.boolean(mailbox, types.int64, types.int64), emit


@intrinsic
def _larger(_: Any, a: Any, b: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        kind = ir.FunctionType(ir.DoubleType(), [ir.DoubleType()] * 2)
        maximum = cgutils.get_or_insert_function(builder.module, kind, "llvm.maxnum.f64")
        return builder.call(maximum, args, fastmath=("nnan", "nsz"))

    return types.float64(types.float64, types.float64), emit


_LOG2_E = 1 / math.log(2)
_LN2_HIGH = math.floor(math.log(2) * 2**32) / 2**32  # short enough for k times it to be exact
_LN2_LOW = 1.9082149292705877e-10  # the rest of ln 2
_ROUNDER = 1.5 * 2**52  # adding this rounds to an integer, left in the lowest bits
_TAYLOR = tuple(1 / math.factorial(k) for k in range(14))


def _exp(x: float) -> float:
    """Write x as k ln 2 + r with r small; then e^x is 2^k times a short series in r."""
    x = -708.0 if x < -708.0 else x
    x = 708.0 if x > 708.0 else x
    rounded = x * _LOG2_E + _ROUNDER
    k = rounded - _ROUNDER
    r = x - k * _LN2_HIGH - k * _LN2_LOW
    c, r2 = _TAYLOR, r * r
    r4 = r2 * r2
    high = c[8] + c[9] * r + (c[10] + c[11] * r) * r2 + (c[12] + c[13] * r) * r4
    middle = c[4] + c[5] * r + (c[6] + c[7] * r) * r2
    series = 1.0 + (r + (c[2] + c[3] * r) * r2 + (middle + high * r4) * r4)
    exponent_bits = (np.float64(rounded).view(np.int64) + 1023) << 52
    return series * np.int64(exponent_bits).view(np.float64)


_N_REMEMBERED = 4096


@intrinsic
def _remembered(_: Any) -> Any:
    """Point to floats that begin as 0, and last as long as the machine code does."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        kind = ir.ArrayType(ir.DoubleType(), _N_REMEMBERED)
        memory = cgutils.add_global_variable(builder.module, kind, "remembered")
        memory.linkage, memory.initializer = "internal", kind(None)
        return builder.bitcast(memory, kind.element.as_pointer())

    return types.CPointer(types.float64)(), emit


def _log_factorial(n: int) -> float:
    """Threads that meet here write the same number."""
    if not 1 < n < _N_REMEMBERED:
        return 0.0 if 0 <= n <= 1 else math.lgamma(n + 1)
    known = _remembered()
    if known[n] == 0:
        known[n] = math.lgamma(n + 1)
    return float(known[n])


def _register_bind(plain: Any) -> None:
    type_callable(plain)(lambda _: lambda task, args: types.UniTuple(types.int64, 2))
    lower_builtin(plain, types.Dispatcher, types.BaseTuple)(_bind)


def _register_own_mailboxes(plain: Any) -> None:
    type_callable(plain)(lambda _: lambda: types.Array(types.int64, 2, "C"))
    lower_builtin(plain)(_own_mailboxes)


def _use(fast: Any, **options: Any) -> Callable[[Any], Any]:
    """Return a function that makes compiled code call ``fast`` in place of its argument."""
    options = {"_nrt": False, **link_only(), **options}
    return lambda plain: overload(plain, strict=False, jit_options=options)(lambda *_: fast)


REGISTER: dict[str, Callable[[Any], Any]] = {
    "prefetch": _use(lambda array, index: _prefetch(array, index)),
    "add_pair": _use(lambda pairs, index, first, second: _add_pair(pairs, index, first, second)),
    "accumulate": _use(_accumulate, forceinline=True),
    "lowest_bit": _use(lambda word: _lowest_bit(word)),
    "count_smaller": _use(lambda keys, start, counts: _count_smaller(keys, start, counts)),
    "by_reference": _register_by_reference,
    "bind": _register_bind,
    "call": _use(lambda bound, thread, n_threads: _call(bound, thread, n_threads)),
    "own_mailboxes": _register_own_mailboxes,
    "publish": _use(lambda mailbox, state: _publish(mailbox, state)),
    "observe": _use(lambda mailbox: _observe(mailbox)),
    "exchange": _use(lambda mailbox, old, new: _exchange(mailbox, old, new)),
    "larger": _use(lambda a, b: _larger(a, b)),
    "log_factorial": _use(_log_factorial),
    "exp": _use(_exp, fastmath={"contract"}, forceinline=True),
}
