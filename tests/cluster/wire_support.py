"""Messages of every declared type, for tests of the wire."""

import dataclasses
import struct
import types
import typing
import zlib

from hypothesis import strategies as st

import minispark.actors.driver_host
import minispark.deploy.launch  # noqa: F401  # These two declare every message type.
from minispark.rpc import codec

MESSAGE_TYPES = sorted(codec._MESSAGE_TYPES.values(), key=lambda cls: cls.__name__)

_PLAIN = {
    int: st.integers(-(2**63), 2**64 - 1),
    float: st.floats(allow_nan=False),
    str: st.text(max_size=8),
    bytes: st.binary(max_size=8),
    bool: st.booleans(),
    types.NoneType: st.none(),
}


def values_of(kind):
    """A strategy for the values of an annotation."""
    origin, arguments = typing.get_origin(kind), typing.get_args(kind)
    if dataclasses.is_dataclass(kind):
        return st.builds(kind, *(values_of(field.type) for field in dataclasses.fields(kind)))
    if origin is None:
        return _PLAIN[kind]
    if origin is dict:
        return st.dictionaries(*map(values_of, arguments), max_size=2)
    if origin is not tuple:
        return st.one_of(*map(values_of, arguments))
    if arguments[-1] is ...:
        return st.lists(values_of(arguments[0]), max_size=2).map(tuple)
    return st.tuples(*map(values_of, arguments))


any_message = st.one_of(*map(values_of, MESSAGE_TYPES))


def example_of(kind):
    """The plainest value of an annotation."""
    origin, arguments = typing.get_origin(kind), typing.get_args(kind)
    if dataclasses.is_dataclass(kind):
        return kind(*(example_of(field.type) for field in dataclasses.fields(kind)))
    if origin in (None, dict):
        return kind()
    if origin is not tuple:
        return example_of(arguments[0])
    return () if arguments[-1] is ... else tuple(map(example_of, arguments))


def framed(payload):
    """Any bytes in a frame that is itself sound."""
    return (
        struct.pack("<III", len(payload), len(payload) ^ 0xFFFFFFFF, zlib.crc32(payload)) + payload
    )
