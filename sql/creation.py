"""Turns what `createDataFrame` is given into a plan."""

import functools
import sys
from collections.abc import Sequence
from typing import Any

from ..api.rdd import RDD
from ..catalyst.errors import analysis_error
from ..catalyst.parser.type_strings import parse_schema_or_type
from ..catalyst.plans import Plan
from ..catalyst.sources.arrow import rdd_plan, table_plan
from ..catalyst.types import DataType, NullType, SizedStringType, StructField, StructType, contains
from .convert import arrow
from .convert.inference import infer_schema
from .refusals import value_error, wrong_type

Given = DataType | Sequence[str] | None
_ROWS_TO_INFER_FROM = 100


def plan_of(data: Any, schema: Given, ratio: float | None, verify: bool, zone: str) -> Plan:
    """The plan of some data. `zone` is that of the naive timestamps of pandas and Arrow."""
    if isinstance(schema, str):
        schema = parse_schema_or_type(schema)
    if not isinstance(schema, DataType | list | tuple | None):
        raise wrong_type("schema", "a DataType, a string or a list of names", schema)
    if isinstance(schema, DataType) and contains(schema, SizedStringType):
        message = "Only a table's column can be CHAR or VARCHAR. Use StringType."
        raise analysis_error("UNSUPPORTED_CHAR_OR_VARCHAR_AS_STRING", message)
    if isinstance(data, RDD):
        return _of_rdd(data, schema, ratio, verify)
    if _is(data, "numpy", "ndarray"):
        return _of_numpy(data, schema, zone)
    if _is(data, "pandas", "DataFrame"):
        return _of_pandas(data, schema, verify, zone)
    if _is(data, "pyarrow", "Table"):
        return _of_arrow(data, schema, zone)
    return _of_rows(data if isinstance(data, list) else list(data), schema, verify)


def plan_of_batches(rdd: RDD[Any], given: StructType | str, zone: str) -> Plan:
    """The plan of an RDD of Arrow batches or tables."""
    schema = _as_struct(parse_schema_or_type(given) if isinstance(given, str) else given)
    return rdd_plan(
        rdd.mapPartitions(functools.partial(arrow.engine_batches, schema, zone)), schema
    )


def _is(data: object, module: str, name: str) -> bool:
    """Nothing can be of a class whose module has not been imported."""
    return isinstance(data, getattr(sys.modules.get(module), name, ()))


def _as_struct(kind: DataType) -> StructType:
    return kind if isinstance(kind, StructType) else StructType([StructField("value", kind)])


def _renamed(schema: StructType, given: Given) -> StructType:
    names = () if given is None or isinstance(given, DataType) else given
    if len(names) > len(schema):
        message = f"There are {len(names)} names for {len(schema)} columns."
        raise value_error("AXIS_LENGTH_MISMATCH", message)
    pairs = zip(names, schema, strict=False)
    return StructType(
        [StructField(name, f.dataType) for name, f in pairs] + schema.fields[len(names) :]
    )


def _determined(schema: StructType) -> StructType:
    for field in schema:
        if contains(field.dataType, NullType):
            message = f"`{field.name}` has no value to infer its type from: give a schema."
            raise value_error("CANNOT_DETERMINE_TYPE", message)
    return schema


def _of_rows(rows: list[Any], given: Given, verify: bool) -> Plan:
    import pyarrow as pa

    from .convert.from_python import batches_of

    kind = given if isinstance(given, DataType) else _determined(infer_schema(rows))
    schema = _renamed(_as_struct(kind), given)
    batches = list(batches_of(kind, verify, rows))
    return table_plan(pa.Table.from_batches(batches, arrow.engine_schema(schema)), schema)


def _of_rdd(rdd: RDD[Any], given: Given, ratio: float | None, verify: bool) -> Plan:
    from .convert.from_python import batches_of

    if isinstance(given, DataType):
        kind = given
    elif ratio is not None:
        sample = rdd if ratio >= 0.99 else rdd.sample(False, ratio)
        kind = _determined(infer_schema(sample.collect()))
    elif contains(kind := infer_schema(rdd.take(1)), NullType):
        kind = _determined(infer_schema(rdd.take(_ROWS_TO_INFER_FROM)))
    batches = rdd.mapPartitions(functools.partial(batches_of, kind, verify))
    return rdd_plan(batches, _renamed(_as_struct(kind), given))


def _of_arrow(table: Any, given: Given, zone: str) -> Plan:
    if isinstance(given, DataType):
        schema = _as_struct(given)
    else:
        schema = _renamed(arrow.schema_of(table.schema), given)
    if len(schema) != table.num_columns:
        message = f"The schema has {len(schema)} columns, and the data {table.num_columns}."
        raise value_error("AXIS_LENGTH_MISMATCH", message)
    return table_plan(arrow.engine_table(table, schema, zone), schema)


def _of_numpy(array: Any, given: Given, zone: str) -> Plan:
    import pyarrow as pa

    if array.ndim not in (1, 2):
        message = f"An array must have one or two dimensions, not {array.ndim}."
        raise value_error("INVALID_NDARRAY_DIMENSION", message)
    columns = [array] if array.ndim == 1 else list(array.T)
    names = ["value"] if len(columns) == 1 else [f"_{n + 1}" for n in range(len(columns))]
    return _of_arrow(pa.table([pa.array(c, from_pandas=True) for c in columns], names), given, zone)


def _of_pandas(frame: Any, given: Given, verify: bool, zone: str) -> Plan:
    import pandas as pd
    import pyarrow as pa

    names = list(map(str, frame.columns))
    columns = [series for _, series in frame.items()]
    kinds = [f.dataType for f in _as_struct(given)] if isinstance(given, DataType) else []
    if not kinds and not len(frame):
        raise value_error("CANNOT_INFER_EMPTY_SCHEMA", "There is no row: give a schema.")
    kinds_or_none = kinds if len(kinds) == len(columns) else [None] * len(columns)
    try:
        arrays = list(map(arrow.of_series, columns, kinds_or_none))
        return _of_arrow(pa.table(arrays, names), given, zone)
    except pa.ArrowException:  # As in PySpark, the values are then taken one by one.
        values = [
            [None if value is pd.NaT or value is pd.NA else value for value in series.tolist()]
            for series in columns
        ]
        schema = _as_struct(given) if isinstance(given, DataType) else given or names
        return _of_rows(list(zip(*values, strict=True)), schema, verify)
