"""How Ravine compiles its loops: numba, with a disk cache that cannot go stale."""

import hashlib
import logging
import re
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import Any, TypeVar, cast, overload

import numba
import numba.extending
from numba.core.caching import FunctionCache

Function = TypeVar("Function", bound=Callable[..., Any])

_IMPORT = re.compile(r"^from (ravine\.[\w.]+) import", re.MULTILINE)
_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
_INNER = {**_OPTIONS, "_nrt": False}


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
    dispatcher = numba.njit(function, **_OPTIONS, **options)
    if dispatcher is not function and function.__module__.startswith("ravine."):
        with suppress(RuntimeError):  # no folder can be written to: compile in every process
            dispatcher._cache = _DiskCache(function)
    return dispatcher


def kernel(function: Function, **options: Any) -> Function:
    """Compile a function that allocates nothing, without reference counting.

    Counting references to arrays takes an atomic write, which threads would queue for.
    """
    dispatcher: Any = compiled(_nrt=False, **options)(function)
    if dispatcher is not function:
        # numba would compile it again for each constant that another function passes it.
        resolve = dispatcher.get_call_template
        dispatcher.get_call_template = lambda args, named: resolve(
            tuple(map(numba.types.unliteral, args)), named
        )
    return dispatcher


def small_kernel(function: Function) -> Function:
    """A kernel that often has so little to do that calling it would cost more: always inline it."""
    return kernel(function, forceinline=True)


def inner(function: Function, **options: Any) -> Function:
    """A kernel that only compiled code calls. Called from Python, it runs as plain Python.

    Doing without the code that unpacks Python's arguments shortens the wait for the first fit.
    """
    return cast(Function, numba.extending.register_jitable(**_INNER, **options)(function))


def small_inner(function: Function) -> Function:
    return inner(function, forceinline=True)


def inlined(function: Function) -> Function:
    """Paste a function into its compiled callers.

    numba optimises a function anew together with each of its callers, and with theirs. A thin
    layer above much other code is therefore far quicker to compile when it is pasted in.
    """
    return compiled(inline="always")(function)


def by_type(functions: dict[type, Any]) -> Callable[..., Any]:
    """Return a function that calls the ``inner`` one listed for its first argument's type.

    Compiled code makes the choice while compiling, so it never compiles the others.
    """

    def dispatch(*args: Any) -> Any:
        return functions[type(args[0])](*args)

    @numba.extending.overload(dispatch, strict=False, jit_options=_INNER)
    def _(*types: Any) -> Any:
        return functions[types[0].instance_class]

    return dispatch


class _DiskCache(FunctionCache):
    """numba's cache, mended for functions that call each other across files."""

    def __init__(self, function: Any) -> None:
        super().__init__(function)
        # numba dates cached code by the function's own file alone, so an edited formula
        # would live on inside its callers from other files.
        self._cache_file._source_stamp = _fingerprint(function.__module__)

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            found = super().load_overload(signature, context)
        except (AttributeError, ImportError):  # the index names a type from older source
            self.flush()
            found = None
        if found is None:
            _announce_compiling()
        else:
            # numba forgets that loaded code needs its threads started. A caller compiled now
            # would be cached without that need, and would crash a later process.
            found.library._reload_init.update(found.reload_init or ())
        return found


@cache
def _announce_compiling() -> None:
    logging.getLogger("ravine").warning(
        "Ravine is compiling its loops for this machine, which can take 20 seconds. "
        "Later runs will reuse them."
    )


@cache
def _fingerprint(module: str) -> str:
    """Hash a module's source together with that of every Ravine module that it imports."""
    source = Path(cast(str, sys.modules[module].__file__)).read_text(encoding="utf-8")
    imported = [_fingerprint(name) for name in _IMPORT.findall(source)]
    return hashlib.sha256("".join([source, *imported]).encode()).hexdigest()
