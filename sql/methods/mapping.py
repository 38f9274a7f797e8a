"""Operations that hand a whole DataFrame to Python."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Any

from ...catalyst import syntax
from ...catalyst.analysis.python import over_batches
from ...catalyst.plans import Plan
from ...catalyst.types import DataType, StructType
from ..convert import arrow
from ..python import frame_functions
from ..python.calling import call_of
from ..python.frozen import frozen, name_of
from ..python.libraries import ArrowByPosition, Library, PandasWithExtraColumns
from ..refusals import lacking, wrong_type
from ..table_arg import TableArg
from ..udf import declared_type
from . import actions

if TYPE_CHECKING:
    import pyarrow as pa

    from ...api.rdd import RDD
    from ...catalyst.analysis.analyzer import Analyzer
    from ..dataframe import DataFrame

Function = Callable[[Iterator[Any]], Iterable[Any]]


def mapInPandas(
    self: DataFrame,
    func: Function,
    schema: StructType | str,
    barrier: bool = False,
    profile: None = None,
) -> DataFrame:
    """The pandas DataFrames that `func` yields for an iterator of those of each partition."""
    return _mapped(self, PandasWithExtraColumns, func, schema, barrier, profile)


def mapInArrow(
    self: DataFrame,
    func: Function,
    schema: StructType | str,
    barrier: bool = False,
    profile: None = None,
) -> DataFrame:
    """The Arrow batches that `func` yields for an iterator of those of each partition."""
    return _mapped(self, ArrowByPosition, func, schema, barrier, profile)


def to_arrow_rdd(self: DataFrame) -> RDD[pa.RecordBatch]:
    """The rows as an RDD of Arrow batches, none of them empty."""
    convert = functools.partial(arrow.public_batches, self.schema, self.sparkSession.conf._zone)
    return actions.batches(self).mapPartitions(convert)


def asTable(self: DataFrame) -> TableArg:
    """The rows as the argument of a table function."""
    return TableArg(syntax.TableArgument(self._query))


def declared_schema(given: DataType | str) -> StructType:
    """The schema of a function's tables."""
    if not isinstance(schema := declared_type(given, "schema"), StructType):
        raise wrong_type("schema", "a struct, such as 'id long, name string'", schema)
    return schema


def _mapped(
    frame: DataFrame,
    library: type[Library],
    func: Function,
    given: StructType | str,
    barrier: bool,
    profile: object,
) -> DataFrame:
    method = f"mapIn{library.name}"
    library.require(method)
    if profile is not None:
        raise lacking(f"a resource profile for `{method}`")
    code, name, schema = frozen(func, method), name_of(func), declared_schema(given)

    def build(analyzer: Analyzer, plan: Plan) -> Plan:
        call = call_of(analyzer.context, code, name, plan.schema)
        run = functools.partial(frame_functions.of_partition, library, call, schema)
        return over_batches(plan, f"MapIn{library.name} {name}", run, schema, barrier=barrier)

    return frame._then(build)
