"""A named tuple that compiled code passes by its address, and reads a field at a time.

numba passes a tuple as all its fields, and an array as seven numbers. The search's tuples come to
hundreds, which every call would copy and the compiler would have to follow.
"""

import hashlib
from typing import Any

from numba import types
from numba.core import cgutils
from numba.core.imputils import impl_ret_borrowed
from numba.core.typing.templates import AttributeTemplate
from numba.extending import (
    infer_getattr,
    lower_builtin,
    lower_getattr_generic,
    models,
    register_model,
    type_callable,
)


class Reference(types.Type):
    """The type of such an address. A field that is itself a named tuple of arrays gets one too."""

    def __init__(self, target: Any) -> None:
        self.target, self.instance_class = target, target.instance_class
        digest = hashlib.sha256(str(target).encode()).hexdigest()[:16]
        super().__init__(f"{self.instance_class.__name__}_{digest}")

    @property
    def key(self) -> Any:
        return self.target

    def field(self, name: str) -> Any:
        kind = self.target[self.target.fields.index(name)]
        is_large = isinstance(kind, types.BaseNamedTuple) and not all(map(_is_scalar, kind))
        return Reference(kind) if is_large else kind


def _is_scalar(kind: Any) -> bool:
    return isinstance(kind, types.Number | types.Boolean)


@register_model(Reference)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Reference) -> None:
        super().__init__(manager, kind, manager.lookup(kind.target).get_value_type().as_pointer())


@infer_getattr
class _Fields(AttributeTemplate):
    key = Reference

    def generic_resolve(self, kind: Reference, name: str) -> Any:
        return kind.field(name) if name in kind.target.fields else None


@lower_getattr_generic(Reference)
def _read(context: Any, builder: Any, kind: Reference, address: Any, name: str) -> Any:
    field = kind.field(name)
    address = cgutils.gep_inbounds(builder, address, 0, kind.target.fields.index(name))
    if isinstance(field, Reference):
        return address
    return impl_ret_borrowed(context, builder, field, builder.load(address))


def register(plain: Any) -> None:
    """Make compiled calls of ``plain`` copy their argument to the stack, and give its address."""
    type_callable(plain)(lambda _: lambda value: Reference(value))
    lower_builtin(plain, types.BaseNamedTuple)(
        lambda context, builder, signature, args: cgutils.alloca_once_value(builder, args[0])
    )
