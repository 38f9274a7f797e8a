"""Python classes that give a table."""

from __future__ import annotations

import dataclasses
import inspect
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from ..catalyst import syntax
from ..catalyst.context import Context
from ..catalyst.errors import analysis_error, unsupported
from ..catalyst.expressions import Expr
from ..catalyst.plans import Runner
from ..catalyst.routines import Argument, Routine, Shape, TableCall
from ..catalyst.types import NULL, DataType, StructType
from ..errors import PySparkAttributeError
from .column import column_term
from .python.calling import call_of
from .python.forms import PythonEvalType
from .python.frozen import Frozen
from .python.table_functions import SkipRestOfInputTableException, TableFunction
from .refusals import type_error, wrong_type
from .table_arg import TableArg
from .udf import declared_type, routine_call

if TYPE_CHECKING:
    from .dataframe import DataFrame
    from .session import SparkSession

__all__ = [
    "AnalyzeArgument",
    "AnalyzeResult",
    "OrderingColumn",
    "PartitioningColumn",
    "SelectedColumn",
    "SkipRestOfInputTableException",
    "UDTFRegistration",
    "UserDefinedTableFunction",
]


@dataclass(frozen=True)
class AnalyzeArgument:
    """What `analyze` learns of an argument. `value` is None unless it is a constant."""

    dataType: DataType
    value: Any
    isTable: bool
    isConstantExpression: bool


@dataclass(frozen=True)
class PartitioningColumn:
    """An expression, in SQL, by which the table argument is grouped."""

    name: str


@dataclass(frozen=True)
class OrderingColumn:
    """An expression, in SQL, by which the rows of each group are ordered."""

    name: str
    ascending: bool = True
    overrideNullsFirst: bool | None = None


@dataclass(frozen=True)
class SelectedColumn:
    """An expression, in SQL, that is a field of the rows that `eval` gets."""

    name: str
    alias: str = ""


@dataclass
class AnalyzeResult:
    """What `analyze` returns. A constructor that takes an argument is given this."""

    schema: StructType
    withSinglePartition: bool = False
    partitionBy: Sequence[PartitioningColumn] = field(default_factory=tuple)
    orderBy: Sequence[OrderingColumn] = field(default_factory=tuple)
    select: Sequence[SelectedColumn] = field(default_factory=tuple)


@dataclass(frozen=True, eq=False)
class _Routine(Routine):
    handler: Any
    code: Frozen
    form: int

    def table(self, context: Context, arguments: Sequence[Argument]) -> TableCall:
        from ..catalyst.parser.statements import parse_expression as parse

        of_arrow = self.form == PythonEvalType.SQL_ARROW_UDTF
        declared = self.returns if isinstance(self.returns, StructType) else None
        result = self._analyzed(arguments) if declared is None else AnalyzeResult(declared)
        analysis = Frozen(result, "analyze") if declared is None else None
        if of_arrow and any(
            a.value.references or a.value.flags for a in arguments if not a.is_table
        ):
            raise unsupported(f"`{self.name}`, an `arrow_udtf`, in a lateral join")

        def runner(given: Sequence[Argument], grouped: bool) -> Runner:
            call = call_of(context, self.code, self.name, given)
            table = next((n for n, each in enumerate(given) if each.is_table), None)
            coerce = self.form != PythonEvalType.SQL_TABLE_UDF
            function = TableFunction(call, result.schema, analysis, table, grouped, coerce)
            return function.of_arrow if of_arrow else function.of_rows

        return TableCall(
            result.schema,
            runner,
            tuple([parse(each.name) for each in result.partitionBy]),
            tuple(
                syntax.Ordering(parse(each.name), each.ascending, each.overrideNullsFirst)
                for each in result.orderBy
            ),
            result.withSinglePartition,
            tuple(
                syntax.Aliased(parse(each.name), (each.alias,)) if each.alias else parse(each.name)
                for each in result.select
            ),
        )

    def _analyzed(self, arguments: Sequence[Argument]) -> AnalyzeResult:
        condition = "TABLE_VALUED_FUNCTION_FAILED_TO_ANALYZE_IN_PYTHON"
        known = [(each.keyword, _described(each)) for each in arguments]
        try:
            result = self.handler.analyze(
                *[each for name, each in known if not name],
                **{name: each for name, each in known if name},
            )
        except Exception as error:
            message = f"`{self.name}.analyze` raised {type(error).__name__}: {error}"
            raise analysis_error(condition, message) from error
        if not (isinstance(result, AnalyzeResult) and isinstance(result.schema, StructType)):
            message = f"`{self.name}.analyze` must return an AnalyzeResult with a StructType."
            raise analysis_error(condition, message)
        return result


def _described(argument: Argument) -> AnalyzeArgument:
    is_constant = argument.value.is_constant and not argument.is_table
    value = _value_of(argument.value) if is_constant else None
    return AnalyzeArgument(argument.value.type, value, argument.is_table, is_constant)


def _value_of(constant: Expr) -> Any:
    from ..catalyst.codegen.scalars import Scalars
    from ..catalyst.execution.database import fetch_all
    from .convert.to_python import values_of

    scalars = Scalars()
    table = fetch_all(f"SELECT {scalars.render(constant, {})}", scalars.kernels, scalars.origins)
    return values_of(table.column(0).chunk(0), constant.type)[0]


class UserDefinedTableFunction:
    """What `udtf` gives. Call it with columns, and perhaps a table, for a DataFrame."""

    def __init__(
        self,
        func: type,
        returnType: StructType | str | None,
        name: str | None = None,
        evalType: int = PythonEvalType.SQL_TABLE_UDF,
        deterministic: bool = False,
    ) -> None:
        _check_handler(func, returnType)
        self.func = func
        self.returnType = None if returnType is None else declared_type(returnType)
        if not isinstance(self.returnType, StructType | None):
            message = f"The type of a table function must be a struct, and not {returnType}."
            raise type_error("UDTF_RETURN_TYPE_MISMATCH", message)
        self.evalType = evalType
        self.deterministic = deterministic
        self._name = name or func.__name__
        self._frozen: _Routine | None = None

    def _routine(self) -> _Routine:
        if self._frozen is None:
            self._frozen = _Routine(
                self._name,
                Shape.TABLE,
                NULL if self.returnType is None else self.returnType,
                self.deterministic,
                self.func,
                Frozen(self.func, "udtf"),
                self.evalType,
            )
        return self._frozen

    def __call__(self, *args: Any, **kwargs: Any) -> DataFrame:
        from .dataframe import DataFrame
        from .session import SparkSession

        def term(value: Any) -> syntax.Term:
            value = value.asTable() if isinstance(value, DataFrame) else value
            return value._term if isinstance(value, TableArg) else column_term(value)

        session = SparkSession.getActiveSession() or SparkSession.builder.getOrCreate()
        named = {name: term(value) for name, value in kwargs.items()}
        query = syntax.TableFunction(routine_call(self._routine(), list(map(term, args)), named))
        return session.range(0)._from(query)

    def asDeterministic(self) -> UserDefinedTableFunction:
        """Say that the same arguments give the same rows."""
        self.deterministic, self._frozen = True, None
        return self

    def __getstate__(self) -> dict[str, Any]:
        """The methods of the class may name it, and that name now means this."""
        return {**vars(self), "_frozen": None}


def _check_handler(handler: object, returns: object) -> None:
    if not isinstance(handler, type):
        raise type_error("INVALID_UDTF_HANDLER_TYPE", f"{handler!r} must be a class.")
    name = handler.__name__
    if not hasattr(handler, "eval"):
        raise PySparkAttributeError(f"[INVALID_UDTF_NO_EVAL] `{name}` needs a method `eval`.")
    analyze = inspect.getattr_static(handler, "analyze", None)
    if returns is None and not isinstance(analyze, staticmethod):
        raise PySparkAttributeError(
            f"[INVALID_UDTF_RETURN_TYPE] `{name}` needs a return type or a static `analyze`."
        )
    if returns is not None and analyze is not None:
        raise PySparkAttributeError(
            f"[INVALID_UDTF_BOTH_RETURN_TYPE_AND_ANALYZE] `{name}` has both a return type and "
            "`analyze`."
        )


class UDTFRegistration:
    """`spark.udtf`: gives table functions names in SQL."""

    def __init__(self, sparkSession: SparkSession) -> None:
        self.sparkSession = sparkSession

    def register(self, name: str, f: UserDefinedTableFunction) -> UserDefinedTableFunction:
        """Name what `udtf` gave."""
        if not isinstance(f, UserDefinedTableFunction):
            raise wrong_type("f", "a class that `udtf` has wrapped", f)
        self.sparkSession._routines[name.lower()] = dataclasses.replace(f._routine(), name=name)
        return f
