"""How Ravine compiles its loops. No other part of Ravine imports numba.

Where numba is not installed, as in a browser, every decorator leaves its function as plain Python.
"""

import logging
import sys
from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar, cast, overload

try:
    import numba
except ModuleNotFoundError as error:
    if error.name != "numba":  # numba is there, but broken
        raise
    HAS_NUMBA = False
    if sys.platform != "emscripten":
        logging.getLogger("ravine").warning(
            "numba is not installed, so Ravine runs its loops as plain Python, which is far "
            "slower. To compile them, run: pip install numba"
        )
else:
    import numba.extending

    from ravine.compiled import internals
    from ravine.compiled.divisions import share_divisions

    HAS_NUMBA = True

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
_LINK_ONLY = internals.link_only() if HAS_NUMBA else {}
_INNER = {**_OPTIONS, **_LINK_ONLY, "_nrt": False}
_SPECIALISED: dict[Any, Any] = {}


@overload
def compiled(function: Function, /) -> Function: ...
@overload
def compiled(**options: Any) -> Callable[[Function], Function]: ...
def compiled(function: Any = None, /, **options: Any) -> Any:
    """Compile a function to machine code on first use; ``options`` go to ``numba.njit``.

    Division by zero gives inf or NaN, as in NumPy. ``NUMBA_DISABLE_JIT=1`` leaves the
    function as plain Python.
    """
    if function is None:
        return partial(compiled, **options)
    return _compile(function, "LinkOnly", options)


def kernel(function: Function) -> Function:
    """Compile a hot loop that allocates nothing, without reference counting.

    Counting references to arrays takes an atomic write, which threads would queue for. A kernel
    is optimised alone and again with its caller: it can take both rounds to unroll a loop.
    """
    return _compile(function, "OptimiseOnly", {"_nrt": False})


def _compile(function: Any, as_callee: str, options: dict[str, Any]) -> Any:
    """Python and compiled code each call a version of their own, made when first needed."""
    if not HAS_NUMBA:
        return function
    options = {"fastmath": False, **options}  # or its first caller would decide
    jit = partial(numba.njit, function, **_OPTIONS, **options)
    dispatcher = jit(**internals.pipeline("ForPython"))
    if dispatcher is function:
        return function
    callee = jit(**internals.pipeline(as_callee), no_cpython_wrapper=True)
    internals.divert_compiled_calls(dispatcher, callee)
    if function.__module__.startswith("ravine."):
        internals.cache_on_disk(dispatcher, function)
        internals.pause_collector_while_compiling(dispatcher)
    return dispatcher


def small_kernel(function: Function) -> Function:
    """A kernel that often has so little to do that calling it would cost more: always inline it."""
    return compiled(_nrt=False, forceinline=True)(function)


def task_kernel(function: Function) -> Function:
    """A kernel that compiled code calls by its address. It is cached only as part of its caller."""
    if not HAS_NUMBA:
        return function
    # Without forceinline=False, an inlined caller would have all that it calls inlined too.
    options = {**_INNER, "no_cpython_wrapper": True, "forceinline": False}
    return cast(Function, numba.njit(function, **options))


def inner(function: Function, **options: Any) -> Function:
    """A kernel that only compiled code calls. Called from Python, it runs as plain Python.

    Doing without the code that unpacks Python's arguments shortens the wait for the first fit.
    """
    if not HAS_NUMBA:
        return function
    return cast(Function, numba.extending.register_jitable(**_INNER, **options)(function))


def small_inner(function: Function) -> Function:
    return inner(function, forceinline=True)


def quick_division(function: Function) -> Function:
    """An ``inner`` function whose compiled form shares one division between two fractions."""
    if HAS_NUMBA:
        replace = numba.extending.overload(function, strict=False, jit_options=_INNER)
        replace(lambda *_: share_divisions(function))
    return function


def inlined(function: Function) -> Function:
    """Paste a function into its compiled callers.

    numba optimises a function anew together with each of its callers, and with theirs. A thin
    layer above much other code is therefore far quicker to compile when it is pasted in.
    """
    return compiled(inline="always")(function)


def uncompiled(function: Callable[..., Any]) -> Callable[..., Any]:
    """Return a compiled function's source as plain Python. The kernels it calls stay compiled."""
    return getattr(function, "py_func", function)


def specialised(function: Function, *args: Any) -> Function:
    """Return a compiled function for arguments of exactly these types, which it does not check.

    Working out the types of large tuples can take longer than the call itself.
    """
    if uncompiled(function) is function:
        return function
    key = function, internals.type_key(args)
    if key not in _SPECIALISED:
        _SPECIALISED[key] = cast(Any, function).compile(tuple(map(numba.typeof, args)))
    return cast(Function, _SPECIALISED[key])


def by_type(functions: dict[type, Any]) -> Callable[..., Any]:
    """Return a function that calls the ``inner`` one listed for its first argument's type.

    Compiled code makes the choice while compiling, so it never compiles the others.
    """

    def dispatch(*args: Any) -> Any:
        return functions[type(args[0])](*args)

    if HAS_NUMBA:
        choose = numba.extending.overload(dispatch, strict=False, jit_options=_INNER)
        choose(lambda *types: functions[types[0].instance_class])
    return dispatch


def instruction(plain: Function) -> Function:
    """Make compiled code call the faster function of the same name in ``instructions``."""
    if HAS_NUMBA:
        from ravine.compiled.instructions import REGISTER

        REGISTER[plain.__name__](plain)
    return plain
