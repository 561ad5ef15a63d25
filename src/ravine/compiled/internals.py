"""Every use of numba's private interface, with ``instructions``, ``pipelines`` and its imports.

If numba renames a part of its cache, Ravine compiles in every process, and says so.
"""

import gc
import logging
from contextlib import suppress
from functools import cache
from typing import Any

from numba import typeof, types

from ravine.compiled.fingerprint import fingerprint

_RENAMED = (AttributeError, ImportError, TypeError)
_MANY_OBJECTS = 10_000


def cache_on_disk(dispatcher: Any, function: Any) -> None:
    try:
        dispatcher._cache = _DiskCache(function)
    except RuntimeError:  # no folder can be written to: compile in every process
        pass
    except _RENAMED:
        _say_once("This version of numba cannot keep Ravine's compiled loops for later runs.")


def pause_collector_while_compiling(dispatcher: Any) -> None:
    """numba makes so many objects that looking for garbage among them takes a tenth of its time."""
    compile_one = dispatcher.compile

    def compile(signature: Any) -> Any:
        with global_compiler_lock:  # so that threads put the threshold back in order
            before = gc.get_threshold()
            gc.set_threshold(0)
            try:
                return compile_one(signature)
            finally:
                if gc.get_count()[0] > _MANY_OBJECTS and not gc.get_freeze_count():
                    gc.freeze()  # there and back, which leaves them all for a full collection
                    gc.unfreeze()
                gc.set_threshold(*before)

    with suppress(*_RENAMED):
        from numba.core.compiler_lock import global_compiler_lock

        dispatcher.compile = compile


def link_only() -> dict[str, Any]:
    """Return the options under which a function is left for its callers to optimise."""
    return pipeline("LinkOnly")


def pipeline(name: str) -> dict[str, Any]:
    """Return the options that choose one of the compilers in ``pipelines``, if it can be had."""
    try:
        from ravine.compiled import pipelines
    except _RENAMED:
        return {}
    return {"pipeline_class": getattr(pipelines, name)}


def divert_compiled_calls(dispatcher: Any, callee: Any) -> None:
    """Have compiled code call ``callee`` instead, in one version whatever constants it passes."""
    with suppress(*_RENAMED):
        resolve, dispatcher.get_overload = callee.get_call_template, callee.get_overload
        dispatcher.get_call_template = lambda args, named: resolve(
            tuple(map(types.unliteral, args)), named
        )


def type_key(values: tuple[Any, ...]) -> Any:
    """Return something that differs whenever the values' types do, far sooner than ``typeof``."""
    try:
        from numba._dispatcher import compute_fingerprint
    except _RENAMED:
        return typeof(values)
    return compute_fingerprint(values)


def call_directly(context: Any, builder: Any, function: Any, kinds: Any, values: Any) -> None:
    """Emit a call to a compiled function from code that cannot pass on an exception."""
    signature = function.get_call_type(context.typing_context, kinds, {})
    result = function.dispatcher.overloads[signature.args]
    context.add_linking_libs([result.library])
    context.call_internal_no_propagate(builder, result.fndesc, signature, values)


class _DiskCache:
    """numba's cache, mended for calls across files. A failure of the cache never stops a fit."""

    def __init__(self, function: Any) -> None:
        from numba.core.caching import FunctionCache

        self._cache = FunctionCache(function)
        # numba dates cached code by the function's own file alone, so an edited formula
        # would live on inside its callers from other files.
        index = self._cache._cache_file
        del index._source_stamp  # raises if it has been renamed
        index._source_stamp = fingerprint(function.__module__)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._cache, name)

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            if (found := self._cache.load_overload(signature, context)) is not None:
                return found
        except Exception:  # unpickling a cut file, or one from older source, can raise anything
            with suppress(OSError):
                self._cache.flush()
        _say_once(
            "Ravine is compiling its loops for this machine, which can take 30 seconds. "
            "Later runs will reuse them."
        )
        return None

    def save_overload(self, signature: Any, result: Any) -> None:
        try:
            self._cache.save_overload(signature, result)
        except Exception as error:  # a full disk, or a damaged index that cannot be replaced
            cause = getattr(error, "strerror", None) or type(error).__name__
            _say_once(f"Ravine cannot keep its compiled loops for later runs: {cause}.")


@cache
def _say_once(message: str) -> None:
    logging.getLogger("ravine").warning(message)
