"""Columns that are read from the JSON text of each value: decimals, floats, times and others.

DuckDB reads the usual forms. The rules for single values get each distinct text that is left.
"""

from collections.abc import Callable
from typing import Any

from .. import types as t
from ..codegen.values import duck_type
from ..context import Context
from .json_atoms import time_pattern
from .json_options import JsonOptions
from .numeric import whole_digits
from .pattern_reading import plain_reading
from .zones import from_wall_clock

_DAY = r"\d{4}-\d\d-\d\d"
_CLOCK = r"[ T]([01]\d|2[0-3]):[0-5]\d:[0-5]\d(\.\d{1,6})?"
_OFFSET = r"[+-](0\d|1[0-7]):[0-5]\d"
_UNQUOTED = "c0[2:-2]"
# With fewer values, starting a statement costs more than it saves.
_FEWEST_FOR_DUCKDB = 100


def _when(pattern: str, sql: str) -> str:
    return f"WHEN regexp_full_match(c0, '{pattern}') THEN {sql} "


def _usual_time(kind: t.DataType, options: JsonOptions) -> str | None:
    context, is_instant = Context(zone=options.zone), kind == t.TIMESTAMP
    if (pattern := time_pattern(kind, options)) is not None:
        template = plain_reading(context, _UNQUOTED, pattern, zoned=is_instant)
        return template and _when(r'"[^\\]*"', template.format())
    if kind == t.DATE:
        return _when(f'"{_DAY}"', f"TRY_CAST({_UNQUOTED} AS DATE)")
    wall = f"TRY_CAST({_UNQUOTED} AS TIMESTAMP)"
    if not is_instant:
        return _when(f'"{_DAY}({_CLOCK})?"', wall)
    in_utc = "make_timestamptz(epoch_us(TRY_CAST(c0[2:-3] AS TIMESTAMP)))"
    return (
        _when(f'"{_DAY}{_CLOCK}Z"', in_utc)
        + _when(f'"{_DAY}({_CLOCK})?"', from_wall_clock(context, wall).format())
        + _when(f'"{_DAY}{_CLOCK}{_OFFSET}"', f"TRY_CAST({_UNQUOTED} AS TIMESTAMPTZ)")
    )


def _usual_forms(kind: t.DataType, options: JsonOptions) -> str | None:
    """The branches of a CASE that gives Spark's value, or else null."""
    if isinstance(kind, t.DecimalType) and whole_digits(kind):
        fraction = rf"(\.\d{{1,{kind.scale}}})?" if kind.scale else ""
        return _when(rf"-?\d{{1,{whole_digits(kind)}}}{fraction}", "c0")
    if kind == t.FLOAT:
        return _when(r"-?\d{1,15}\.\d+|-?[1-9]\d{0,15}|0", "CAST(c0 AS DOUBLE)")
    return _usual_time(kind, options) if isinstance(kind, t.DatetimeType) else None


def spelled_column(
    kind: t.DataType, options: JsonOptions, read_one: Callable[[str], Any], spellings: list[Any]
) -> Any:
    """An Arrow array from the bytes of some values, which are empty for an absent one."""
    import pyarrow as pa
    import pyarrow.compute as pc

    from ..execution.database import connect
    from ..execution.layout import arrow_type

    texts, target = pa.array(list(map(bytes, spellings)), pa.string()), arrow_type(kind)
    usual = None
    if len(texts) >= _FEWEST_FOR_DUCKDB and (forms := _usual_forms(kind, options)):
        with connect() as connection:
            connection.register("texts", pa.table({"c0": texts}))
            found = connection.sql(f"SELECT CAST(CASE {forms} END AS {duck_type(kind)}) FROM texts")
            usual = found.to_arrow_table().column(0).combine_chunks().cast(target)
        texts = pc.if_else(usual.is_null(), texts, "")
    distinct = texts.dictionary_encode()
    values = [read_one(text) if text else None for text in distinct.dictionary.to_pylist()]
    others = pa.array(values, target).take(distinct.indices)
    return others if usual is None else pc.coalesce(usual, others)
