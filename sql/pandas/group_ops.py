"""The methods that give each group to a function of pandas or Arrow tables."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from ...catalyst import syntax
from ...catalyst.analysis import python_tables
from ...catalyst.errors import unsupported
from ...catalyst.plans import Plan, Runner
from ...catalyst.types import DataType, StructField, StructType
from ..methods.mapping import declared_schema
from ..python import forms
from ..python.calling import call_of
from ..python.frame_functions import GroupFunction
from ..python.frozen import frozen, name_of
from ..python.libraries import Arrow, Library, Pandas
from ..refusals import value_error, wrong_type
from ..udf import UserDefinedFunction

if TYPE_CHECKING:
    from ...catalyst.analysis.analyzer import Analyzer
    from ..dataframe import DataFrame
    from ..group import GroupedData

Function = Callable[..., Any]


def applyInPandas(self: GroupedData, func: Function, schema: StructType | str) -> DataFrame:
    """The rows that `func` makes of each group, which is a pandas DataFrame.

    With two parameters it takes the key first. If it is hinted to take an iterator of DataFrames,
    a group need not fit in memory.
    """
    return _applied(Pandas, [self], func, schema)


def applyInArrow(self: GroupedData, func: Function, schema: StructType | str) -> DataFrame:
    """As `applyInPandas`, with a Table of Arrow's, or an iterator of its batches."""
    return _applied(Arrow, [self], func, schema)


def applyInPandasWithState(
    self: GroupedData,
    func: Function,
    outputStructType: StructType | str,
    stateStructType: StructType | str,
    outputMode: str,
    timeoutConf: str,
) -> DataFrame:
    """The rows that `func(key, frames, state)` yields for each group of each batch of a stream.

    `frames` iterates over pandas DataFrames, and `state` is a `GroupState` that lasts between
    batches. `outputMode` is "append" or "update", and `timeoutConf` a `GroupStateTimeout`.
    """
    from ...streaming.operators.groups import with_state
    from ..python.state_functions import StateFunction

    method = "applyInPandasWithState"
    Pandas.require(method)
    code, name = frozen(func, method), name_of(func)
    schema, state = declared_schema(outputStructType), declared_schema(stateStructType)
    if forms.positional_count(func) != 3:
        message = f"`{name}` must take three arguments: the key, the DataFrames and the state."
        raise value_error("INVALID_PANDAS_UDF", message)

    def build(analyzer: Analyzer) -> Plan:
        plan = analyzer.query(self._frame._query)
        call = call_of(analyzer.context, code, name, plan.schema)
        title = f"FlatMapGroupsInPandasWithState {name}"

        def runner(types: Sequence[DataType]) -> Runner:
            return StateFunction(call, schema, state, _key_schema(types)).of_groups

        keys = _keys(self, method)
        groups = python_tables.over_groups(analyzer, plan, keys, title, runner, schema)
        return with_state(groups, state, outputMode, timeoutConf)

    return self._frame._built(build)


def apply(self: GroupedData, udf: UserDefinedFunction) -> DataFrame:
    """`applyInPandas` with a `pandas_udf` of the form GROUPED_MAP."""
    if getattr(udf, "evalType", None) != forms.PandasUDFType.GROUPED_MAP:
        raise value_error("INVALID_UDF_EVAL_TYPE", "`apply` takes a GROUPED_MAP `pandas_udf`.")
    return _applied(Pandas, [self], udf.func, udf.returnType)


def cogroup(self: GroupedData, other: GroupedData) -> PandasCogroupedOps:
    """Pair each group with the other's that has the same key."""
    if not isinstance(other, type(self)):
        raise wrong_type("other", "what `groupBy` gives", other)
    return PandasCogroupedOps(self, other)


class PandasCogroupedOps:
    """What `cogroup` gives. A key that one side lacks has an empty table there."""

    def __init__(self, gd1: GroupedData, gd2: GroupedData) -> None:
        self._sides = [gd1, gd2]

    def applyInPandas(self, func: Function, schema: StructType | str) -> DataFrame:
        """The rows that `func` makes of two pandas DataFrames, or of the key and those."""
        return _applied(Pandas, self._sides, func, schema)

    def applyInArrow(self, func: Function, schema: StructType | str) -> DataFrame:
        """The rows that `func` makes of two Tables of Arrow's, or of the key and those."""
        return _applied(Arrow, self._sides, func, schema)


def _keys(groups: GroupedData, method: str) -> Sequence[syntax.Term]:
    if groups._pivoting or groups._grouping.sets is not None:
        raise unsupported(f"`{method}` after anything but `groupBy`")
    return groups._grouping.keys


def _key_schema(types: Sequence[DataType]) -> StructType:
    return StructType([StructField(f"_{n}", kind) for n, kind in enumerate(types)])


def _applied(
    library: type[Library], sides: Sequence[GroupedData], func: Function, given: DataType | str
) -> DataFrame:
    method = f"applyIn{library.name}"
    library.require(method)
    code, name, schema = frozen(func, method), name_of(func), declared_schema(given)
    count = forms.positional_count(func)
    if count not in (len(sides), len(sides) + 1):
        tables = "a group" if len(sides) == 1 else "two groups"
        message = f"`{name}` must take {tables}, perhaps after the key, and has {count} parameters."
        raise value_error("INVALID_PANDAS_UDF", message)
    in_pieces = len(sides) == 1 and forms.takes_iterator(func)

    def build(analyzer: Analyzer) -> Plan:
        inputs = [(analyzer.query(side._frame._query), _keys(side, method)) for side in sides]
        calls = tuple([call_of(analyzer.context, code, name, plan.schema) for plan, _ in inputs])
        partly = functools.partial(GroupFunction, library, calls, schema, count > len(sides))

        def runner(types: Sequence[DataType]) -> Runner:
            function = partly(_key_schema(types))
            return function.of_pieces if in_pieces else function.of_whole_groups

        if len(sides) == 1:
            title = f"FlatMapGroupsIn{library.name} {name}"
            return python_tables.over_groups(analyzer, *inputs[0], title, runner, schema)
        title = f"FlatMapCoGroupsIn{library.name} {name}"
        return python_tables.over_cogroups(analyzer, inputs, title, runner, schema)

    return sides[0]._frame._built(build)
