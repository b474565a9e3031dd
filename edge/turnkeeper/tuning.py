"""Numbers that were tuned to a model, as a bundle's manifest gives them."""

from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from typing import Any, TypeVar, cast, get_args, get_origin

Tuned = TypeVar("Tuned")


def tuned(kind: type[Tuned], spec: Any) -> Tuned:
    """A dataclass of numbers, of curves, of other such dataclasses, and of mappings to them."""
    made: Any
    if is_dataclass(kind):
        types: dict[str, Any] = {field.name: field.type for field in fields(kind)}
        made = kind(**{name: tuned(types[name], value) for name, value in spec.items()})
    elif get_origin(kind) is Mapping:
        made = {name: tuned(get_args(kind)[1], value) for name, value in spec.items()}
    elif kind is not float:
        made = cast(Any, kind)(spec)
    elif not abs(made := float(spec)) <= 1e6:
        raise ValueError("a tuned number must be finite")
    return made
