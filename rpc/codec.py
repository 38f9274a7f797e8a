"""Typed messages, and their msgpack form. Only declared types can be decoded."""

import dataclasses
import functools
import types
import typing
from collections.abc import Callable
from typing import Any, TypeVar, dataclass_transform

import msgpack

from ..errors import ProtocolError

T = TypeVar("T")

_MESSAGE_TYPES: dict[bytes, type] = {}


@dataclass_transform(frozen_default=True)
def message(cls: type[T]) -> type[T]:
    """Declare a frozen dataclass that can cross the wire. Its class name is its tag."""
    tag = cls.__name__.encode()
    if tag in _MESSAGE_TYPES:
        raise TypeError(f"two message types are called {cls.__name__}")
    _MESSAGE_TYPES[tag] = dataclasses.dataclass(frozen=True)(cls)
    return cls


def encode(msg: object) -> bytes:
    """The bytes of a message."""
    # File names and error texts may hold lone surrogates.
    packed: bytes = msgpack.packb(msg, default=_flatten, unicode_errors="surrogatepass")
    return packed


def decode(data: bytes | bytearray) -> object:
    """The message in `data`, with the type of each field checked."""
    try:
        msg = msgpack.unpackb(
            data,
            object_hook=_build,
            use_list=False,
            strict_map_key=False,
            unicode_errors="surrogatepass",
        )
    except (ValueError, TypeError, KeyError, msgpack.UnpackException) as error:
        raise ProtocolError(f"not a valid message: {error!r:.200}") from None
    if not dataclasses.is_dataclass(msg):
        raise ProtocolError("not a valid message: it has no type")
    return msg


def _flatten(msg: object) -> dict[bytes, tuple[object, ...]]:
    return {type(msg).__name__.encode(): tuple(vars(msg).values())}


def _build(mapping: dict[Any, Any]) -> object:
    # A map with one bytes key is a message; no field is a map with such keys.
    if len(mapping) != 1 or type(tag := next(iter(mapping))) is not bytes:
        return mapping
    cls, values = _MESSAGE_TYPES[tag], mapping[tag]
    for check, value in zip(_field_checks(cls), values, strict=True):
        if not check(value):
            raise TypeError(f"a field of {cls.__name__} has the wrong type")
    return cls(*values)


@functools.cache
def _field_checks(cls: type) -> list[Callable[[Any], bool]]:
    return [_check_for(field.type) for field in dataclasses.fields(cls)]


def _check_for(annotation: Any) -> Callable[[Any], bool]:
    origin, arguments = typing.get_origin(annotation), typing.get_args(annotation)
    if origin is None:
        accepted = (int, float) if annotation is float else annotation
        return lambda value: isinstance(value, accepted)
    inner = [_check_for(argument) for argument in arguments if argument is not ...]
    if origin in (types.UnionType, typing.Union):
        return lambda value: any(check(value) for check in inner)
    if origin is dict:
        return lambda value: (
            type(value) is dict and all(map(inner[0], value)) and all(map(inner[1], value.values()))
        )
    if arguments[-1] is ...:
        return lambda value: type(value) is tuple and all(map(inner[0], value))
    return lambda value: (
        type(value) is tuple
        and len(value) == len(inner)
        and all(check(item) for check, item in zip(inner, value, strict=True))
    )
