"""HyperLogLog, Theta and KLL sketches, in the bytes of Apache DataSketches, which Spark uses."""

import importlib.util
import math
from collections.abc import Sequence
from typing import Any

from ..errors import SparkRuntimeException, analysis_error, unsupported
from ..expressions import FALSE, Expr, Literal
from ..types import (
    BINARY,
    BOOLEAN,
    DOUBLE,
    FLOAT,
    INT,
    LONG,
    STRING,
    ArrayType,
    DataType,
    IntegralType,
)
from .aggregates import gathered
from .coercion import coerce, expect, unexpected
from .constants import constant_value
from .python_values import python_call
from .registry import Invocation, function
from .text_calls import with_defaults

_LOG_SIZE, _KLL_SIZE = Literal(12, INT), Literal(200, INT)
_KLL_TYPES: dict[str, DataType] = {"bigint": LONG, "float": FLOAT, "double": DOUBLE}
_LIMITS = {
    "hll": (4, 21, "HLL_INVALID_LG_K"),
    "theta": (4, 26, "SKETCH_INVALID_LG_NOM_ENTRIES"),
    "kll": (8, 65535, "KLL_SKETCH_K_OUT_OF_RANGE"),
}


def _library() -> Any:
    return importlib.import_module("datasketches")


def _sketch_call(
    at: Invocation, of_row: Any, args: Sequence[Expr], returns: DataType, *constants: Any
) -> Expr:
    if importlib.util.find_spec("datasketches") is None:
        message = f"`{at.name}` needs a library: pip install datasketches"
        raise analysis_error("PACKAGE_NOT_INSTALLED", message)
    nullable = "_agg" not in at.name and any(arg.nullable for arg in args)
    return python_call(at, of_row, args, returns, *constants, nullable=nullable)


def _size(at: Invocation, size: Expr) -> int:
    least, most, condition = _LIMITS[at.name.partition("_")[0]]
    value = constant_value(expect(at, size, INT), f"The size for `{at.name}`")
    if value is None or not least <= value <= most:
        message = f"The size for `{at.name}` must be from {least} to {most}, not {value}."
        raise SparkRuntimeException(condition, message)
    return int(value)


def _in_order(value: Expr) -> Expr:
    return gathered(value).changed(follows_input=True)


def _read(family: str, load: Any, data: bytes, *more: Any) -> Any:
    try:
        return load.deserialize(data, *more)
    except (ValueError, IndexError, RuntimeError):
        message = f"A value is not the bytes of a {family} sketch."
        raise SparkRuntimeException(f"{family}_INVALID_INPUT_SKETCH_BUFFER", message) from None


def _hll(data: bytes) -> Any:
    return _read("HLL", _library().hll_sketch, data)


def _theta(data: bytes) -> Any:
    return _read("THETA", _library().compact_theta_sketch, data)


def _counted(is_hll: bool, size: int, values: list[Any] | None) -> Any:
    library = _library()
    sketch = (
        library.hll_sketch(size, library.HLL_8) if is_hll else library.update_theta_sketch(size)
    )
    for value in values or ():
        sketch.update(value)
    if is_hll:
        return sketch.serialize_updatable()
    sketch.trim()
    return sketch.compact().serialize(compress=True)


@function("hll_sketch_agg", "theta_sketch_agg", text=with_defaults(None, "12"))
def count_into_sketch(at: Invocation, value: Expr, size: Expr = _LOG_SIZE) -> Expr:
    is_hll = at.name == "hll_sketch_agg"
    if value.type == BINARY or (isinstance(value.type, ArrayType) and not is_hll):
        raise unsupported(f"`{at.name}` of {value.type.simpleString()}")
    kinds = INT, LONG, STRING, *(() if is_hll else (FLOAT, DOUBLE))
    if value.type not in kinds:
        raise unexpected(at, value, *kinds)
    return _sketch_call(at, _counted, [_in_order(value)], BINARY, is_hll, _size(at, size))


def _estimate(load: Any, data: bytes | None) -> int | None:
    return None if data is None else math.floor(load(data).get_estimate() + 0.5)


@function("hll_sketch_estimate", "theta_sketch_estimate")
def estimate(at: Invocation, sketch: Expr) -> Expr:
    load = _hll if at.name == "hll_sketch_estimate" else _theta
    return _sketch_call(at, _estimate, [expect(at, sketch, BINARY)], LONG, load)


def _hll_union(mixes: bool, all_data: list[bytes] | None) -> Any:
    sketches = list(map(_hll, all_data or ()))
    sizes = {sketch.lg_config_k for sketch in sketches}
    if len(sizes) > 1 and not mixes:
        message = f"The sketches have the sizes {sorted(sizes)}. A last argument of true allows it."
        raise SparkRuntimeException("HLL_UNION_DIFFERENT_LG_K", message)
    union = _library().hll_union(min(sizes, default=_LOG_SIZE.value))
    for sketch in sketches:
        union.update(sketch)
    return union.get_result(_library().HLL_8).serialize_updatable()


def _theta_union(size: int, all_data: list[bytes] | None) -> Any:
    union = _library().theta_union(size)
    for data in all_data or ():
        union.update(_theta(data))
    return union.get_result().serialize(compress=True)


def _theta_intersection(all_data: list[bytes] | None) -> Any:
    intersection = _library().theta_intersection()
    for data in all_data or ():
        intersection.update(_theta(data))
    return (
        intersection.get_result().serialize(compress=True) if all_data else _counted(False, 5, [])
    )


def _theta_difference(both: list[bytes]) -> Any:
    return _library().theta_a_not_b().compute(*map(_theta, both)).serialize(compress=True)


def _of_pair(combine: Any, constants: tuple[Any, ...], *both: bytes | None) -> Any:
    return None if None in both else combine(*constants, both)


def _combined(at: Invocation, combine: Any, sketches: Sequence[Expr], *constants: Any) -> Expr:
    """Two sketches as one, or with one argument, those of a group."""
    args = [expect(at, sketch, BINARY) for sketch in sketches]
    if len(args) == 1:
        return _sketch_call(at, combine, [_in_order(args[0])], BINARY, *constants)
    return _sketch_call(at, _of_pair, args, BINARY, combine, constants)


def _mixes(at: Invocation, allowed: Expr) -> bool:
    return bool(constant_value(expect(at, allowed, BOOLEAN), "Whether sizes may differ"))


@function("hll_union", text=with_defaults(None, None, "false"))
def hll_union(at: Invocation, left: Expr, right: Expr, allowed: Expr = FALSE) -> Expr:
    return _combined(at, _hll_union, (left, right), _mixes(at, allowed))


@function("hll_union_agg", text=with_defaults(None, "false"))
def hll_union_agg(at: Invocation, sketch: Expr, allowed: Expr = FALSE) -> Expr:
    return _combined(at, _hll_union, (sketch,), _mixes(at, allowed))


@function("theta_union", text=with_defaults(None, None, "12"))
def theta_union(at: Invocation, left: Expr, right: Expr, size: Expr = _LOG_SIZE) -> Expr:
    return _combined(at, _theta_union, (left, right), _size(at, size))


@function("theta_union_agg", text=with_defaults(None, "12"))
def theta_union_agg(at: Invocation, sketch: Expr, size: Expr = _LOG_SIZE) -> Expr:
    return _combined(at, _theta_union, (sketch,), _size(at, size))


@function("theta_intersection", "theta_difference")
def theta_of_two(at: Invocation, left: Expr, right: Expr) -> Expr:
    combine = _theta_difference if at.name == "theta_difference" else _theta_intersection
    return _combined(at, combine, (left, right))


@function("theta_intersection_agg")
def theta_intersection_agg(at: Invocation, sketch: Expr) -> Expr:
    return _combined(at, _theta_intersection, (sketch,))


def _kll_form(kind: DataType) -> tuple[Any, tuple[Any, ...]]:
    """The class of a sketch, and what its `serialize` and `deserialize` take."""
    library = _library()
    if kind == LONG:
        return library.kll_items_sketch, (library.PyLongsSerDe(),)
    return library.kll_floats_sketch if kind == FLOAT else library.kll_doubles_sketch, ()


def _kll(kind: DataType, data: bytes) -> Any:
    form, codec = _kll_form(kind)
    return _read("KLL", form, data, *codec)


def _ranked(kind: DataType, size: int, values: list[Any] | None) -> Any:
    form, codec = _kll_form(kind)
    sketch = form(size)
    for value in values or ():
        sketch.update(value)
    return sketch.serialize(*codec)


def _kll_merged(kind: DataType, size: int | None, all_data: list[bytes] | None) -> Any:
    form, codec = _kll_form(kind)
    sketches = [_kll(kind, data) for data in all_data or ()]
    merged = form(size or (sketches[0].k if sketches else _KLL_SIZE.value))
    for sketch in sketches:
        merged.merge(sketch)
    return merged.serialize(*codec)


def _kll_answer(kind: DataType, method: str, data: bytes | None, asked: Any) -> Any:
    if data is None or asked is None:
        return None
    if isinstance(asked, list):
        return [_kll_answer(kind, method, data, each) for each in asked]
    sketch = _kll(kind, data)
    if sketch.is_empty():
        raise SparkRuntimeException("KLL_INVALID_INPUT_SKETCH_BUFFER", "The sketch is empty.")
    if method == "get_quantile" and not 0 <= asked <= 1:
        message = f"A quantile's rank is from 0 to 1, not {asked}."
        raise SparkRuntimeException("KLL_SKETCH_INVALID_QUANTILE_RANGE", message)
    return getattr(sketch, method)(asked, inclusive=True)


def _kll_count(kind: DataType, data: bytes | None) -> Any:
    return None if data is None else _kll(kind, data).n


def _kll_names(stem: str) -> list[str]:
    return [f"kll_{stem}_{name}" for name in _KLL_TYPES]


def _kll_type(at: Invocation) -> DataType:
    return _KLL_TYPES[at.name.rpartition("_")[2]]


@function(*_kll_names("sketch_agg"))
def kll_sketch_agg(at: Invocation, value: Expr, size: Expr = _KLL_SIZE) -> Expr:
    kind = _kll_type(at)
    if not (isinstance(value.type, IntegralType) if kind == LONG else value.type in (FLOAT, kind)):
        raise unexpected(at, value, kind)
    values = _in_order(coerce(at.context, value, kind))
    return _sketch_call(at, _ranked, [values], BINARY, kind, _size(at, size))


@function(*_kll_names("merge_agg"))
def kll_merge_agg(at: Invocation, sketch: Expr, size: Expr | None = None) -> Expr:
    return _combined(at, _kll_merged, (sketch,), _kll_type(at), size and _size(at, size))


@function(*_kll_names("sketch_merge"))
def kll_sketch_merge(at: Invocation, left: Expr, right: Expr) -> Expr:
    return _combined(at, _kll_merged, (left, right), _kll_type(at), None)


@function(*_kll_names("sketch_get_n"))
def kll_sketch_get_n(at: Invocation, sketch: Expr) -> Expr:
    return _sketch_call(at, _kll_count, [expect(at, sketch, BINARY)], LONG, _kll_type(at))


@function(*_kll_names("sketch_get_quantile"), *_kll_names("sketch_get_rank"))
def kll_sketch_get(at: Invocation, sketch: Expr, asked: Expr) -> Expr:
    kind = _kll_type(at)
    method = at.name.removeprefix("kll_sketch_").rpartition("_")[0]
    takes, gives = (DOUBLE, kind) if method == "get_quantile" else (kind, DOUBLE)
    if isinstance(asked.type, ArrayType):
        takes, gives = ArrayType(takes), ArrayType(gives, False)
    args = [expect(at, sketch, BINARY), expect(at, asked, takes)]
    return _sketch_call(at, _kll_answer, args, gives, kind, method)
