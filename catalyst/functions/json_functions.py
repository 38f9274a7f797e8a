"""`from_json`, `to_json` and `schema_of_json`."""

import functools
from collections.abc import Sequence
from typing import Any

from .. import types as t
from ..errors import SparkRuntimeException, analysis_error, unsupported
from ..expressions import Expr, Literal
from .building import kernel_call
from .casts import type_sql
from .coercion import expect
from .constants import constant_value
from .format_arguments import constant_options, constant_schema
from .json_batches import BatchReader
from .json_options import DROP_MALFORMED, FAIL_FAST, JsonOptions, json_options
from .json_records import RecordReader, has_other_keys
from .json_shapes import final_type, shape_of
from .json_text import is_blank, parse
from .json_writing import JsonWriter
from .nested import is_nested, mismatch
from .registry import Invocation, function


def _options(at: Invocation, given: Expr | None) -> JsonOptions:
    return json_options(at.context, constant_options(at, given))


@function("schema_of_json", text="schema_of_json({0})")
def _schema_of_json(at: Invocation, text: Expr, given: Expr | None = None) -> Expr:
    options = _options(at, given)
    sample = constant_value(expect(at, text, t.STRING), "The JSON of `schema_of_json`")
    if sample is None:
        raise mismatch(at, "UNEXPECTED_NULL", "needs JSON text, not NULL")
    try:
        value = None if is_blank(sample, options.syntax) else parse(sample, options.syntax)[0]
    except ValueError as error:
        message = f"{text.text} is not JSON: {error}."
        raise analysis_error("INVALID_JSON_ROOT_FIELD", message) from None
    shape = shape_of(value, options)
    kind = final_type(shape, options)
    if kind is None:
        empty: dict[object, t.DataType] = {list: t.ArrayType(t.StructType()), dict: t.StructType()}
        kind = empty.get(type(shape), t.STRING)
    return Literal(type_sql(kind), t.STRING)


def _schema(at: Invocation, schema: Expr) -> t.DataType:
    kind = constant_schema(at, schema)
    if not is_nested(kind) and kind != t.VARIANT:
        raise mismatch(at, "INVALID_JSON_SCHEMA", "needs a struct, an array or a map as its schema")
    if has_other_keys(kind):
        raise mismatch(at, "INVALID_JSON_MAP_KEY_TYPE", "can read only strings as keys of a map")
    if t.contains(kind, t.CalendarIntervalType):
        raise unsupported("calendar intervals in `from_json`", at.origin)
    return t.as_nullable(kind)


@functools.lru_cache(maxsize=64)
def _reader(kind: t.DataType, options: JsonOptions) -> BatchReader:
    return BatchReader(RecordReader(kind, options))


def _read_column(kind: t.DataType, options: JsonOptions, column: Any) -> Any:
    reader, texts = _reader(kind, options), column.to_pylist()
    if column.null_count:
        texts = [text or "" for text in texts]

    def exactly(position: int) -> list[Any]:
        values, faults, _ = reader.records.read(texts[position])
        if faults and options.mode == FAIL_FAST:
            message = f"`from_json` cannot read {texts[position][:200]} as {kind.simpleString()}."
            raise SparkRuntimeException("MALFORMED_RECORD_IN_PARSING.WITHOUT_SUGGESTION", message)
        return values or [None]

    return reader.read(texts, exactly)


def _from_json_text(at: Invocation, args: Sequence[Expr]) -> str:
    is_map = isinstance(_schema(at, args[1]), t.MapType)
    return "entries" if is_map else f"from_json({args[0].text})"


@function("from_json", text=_from_json_text)
def _from_json(at: Invocation, text: Expr, schema: Expr, given: Expr | None = None) -> Expr:
    kind, options = _schema(at, schema), _options(at, given)
    if options.mode == DROP_MALFORMED:
        raise analysis_error("PARSE_MODE_UNSUPPORTED", "`from_json` cannot drop a record.")
    options.corrupt_position(kind)
    args = [expect(at, text, t.STRING)]
    constants = (t.as_stored(kind), options)
    return kernel_call(at, _read_column, args, kind, constants=constants, nullable=True)


@function("to_json", text="to_json({0})")
def _to_json(at: Invocation, value: Expr, given: Expr | None = None) -> Expr:
    if not is_nested(value.type) and value.type != t.VARIANT:
        raise mismatch(at, "INVALID_JSON_SCHEMA", "needs a struct, an array, a map or a variant")
    return JsonWriter(at, _options(at, given)).document(value)
