"""The one exception that a comparison raises on purpose, and helpers for its messages."""

import difflib
import importlib.util
import re
from collections.abc import Iterable

from ravine.extras import install_advice


class CompareError(ValueError):
    """The data or the settings rule out a fair comparison. The message is one line."""


def require(modules: Iterable[str], extra: str) -> None:
    """Refuse, with the command that helps, unless every one of `modules` is installed."""
    missing = [module for module in modules if importlib.util.find_spec(module) is None]
    if missing:
        raise CompareError(
            f"this needs the '{extra}' extra ({', '.join(missing)} not installed); "
            f"{install_advice(extra)}"
        )


def plain(name: str) -> str:
    """`name` without case, spaces, underscores or hyphens."""
    return re.sub(r"[\s_-]+", "", name).casefold()


def find_name(wanted: str, names: Iterable[str], kind: str) -> str:
    """The one of `names` that `wanted` means; failing that, an error with the nearest ones."""
    names = list(names)
    if wanted in names:
        return wanted
    alike = [name for name in names if plain(name) == plain(wanted)]
    if len(alike) == 1:
        return alike[0]
    names.sort(key=lambda name: -difflib.SequenceMatcher(None, plain(name), plain(wanted)).ratio())
    raise CompareError(f"no {kind} is named {wanted!r}; nearest: {listing(names[:3])}")


def listing(values: Iterable[object], limit: int = 5) -> str:
    """The first few values, quoted, so that line breaks and control characters stay text."""
    shown = [repr(str(value)[:60]) for value in values]
    more = f" and {len(shown) - limit} more" if len(shown) > limit else ""
    return ", ".join(shown[:limit]) + more
