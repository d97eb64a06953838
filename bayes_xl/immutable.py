"""Frozen dataclasses that are quick to define.

`dataclass(frozen=True)` compiles six methods for each class, which took a fifth of the time to a session's
first answer. Here only `__init__` is compiled, and it is mypy that refuses an assignment to a field.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, fields
from operator import attrgetter
from typing import Any, TypeVar, dataclass_transform, overload

C = TypeVar("C", bound=type)


@overload
def immutable(cls: C, /) -> C: ...
@overload
def immutable(*, eq: bool = True, kw_only: bool = False) -> Callable[[C], C]: ...
@dataclass_transform(frozen_default=True, field_specifiers=(field,))
def immutable(cls: Any = None, /, *, eq: bool = True, kw_only: bool = False) -> Any:
    """Make a class a dataclass whose fields never change. Without `eq`, an instance equals only itself."""

    def define(cls: Any) -> Any:
        dataclass(cls, repr=False, eq=False, kw_only=kw_only)
        for name, method in {"__repr__": _repr, **(_comparisons(cls) if eq else {})}.items():
            if vars(cls).get(name) is None:
                setattr(cls, name, method)
        return cls

    return define(cls) if cls else define


def _repr(self: Any) -> str:
    shown = (f"{each.name}={getattr(self, each.name)!r}" for each in fields(self) if each.repr)
    return f"{type(self).__qualname__}({', '.join(shown)})"


def _comparisons(cls: type) -> dict[str, Callable[..., Any]]:
    names = [each.name for each in fields(cls) if each.compare] or ["__class__"]
    values = attrgetter(names[0], *names)  # a tuple, even of one field

    def equal(self: Any, other: Any) -> Any:
        return values(self) == values(other) if type(other) is type(self) else NotImplemented

    return {"__eq__": equal, "__hash__": lambda self: hash(values(self))}
