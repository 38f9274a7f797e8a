"""Python functions that give a column."""

from __future__ import annotations

import dataclasses
import functools
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NoReturn

from ..catalyst import syntax
from ..catalyst.context import Context
from ..catalyst.errors import script_origin
from ..catalyst.parser.type_strings import parse_schema_or_type
from ..catalyst.routines import Argument, Routine, Shape
from ..catalyst.types import STRING, DataType
from ..configs.sql_table import ARROW_UDFS
from .column import Column, ColumnOrName, column_term
from .python import row_functions, vector_functions
from .python.calling import call_of
from .python.forms import ArrowUDFType, PandasUDFType, PythonEvalType, numbers_of
from .python.frozen import frozen, name_of
from .python.libraries import Arrow, Pandas
from .refusals import lacking, type_error, value_error, wrong_type

if TYPE_CHECKING:
    from .session import SparkSession

__all__ = ["UDFRegistration", "UserDefinedFunction"]

_OF_ROWS = (PythonEvalType.SQL_BATCHED_UDF, PythonEvalType.SQL_ARROW_BATCHED_UDF)
_OF_ITERATORS = (PandasUDFType.SCALAR_ITER, ArrowUDFType.SCALAR_ITER)
_AGGREGATES_OF_ITERATORS = (PandasUDFType.GROUPED_AGG_ITER, ArrowUDFType.GROUPED_AGG_ITER)
_AGGREGATES = (PandasUDFType.GROUPED_AGG, ArrowUDFType.GROUPED_AGG, *_AGGREGATES_OF_ITERATORS)


@dataclasses.dataclass(frozen=True, eq=False)
class _Routine(Routine):
    function: Any
    # None for a function of rows that leaves the treatment of wrong types to the session.
    form: int | None

    def bind(self, context: Context, arguments: Sequence[Argument]) -> Callable[..., Any]:
        call, form = call_of(context, self.function, self.name, arguments), self.form
        if form is None or form in _OF_ROWS:
            coerce = form == _OF_ROWS[1] if form else context.settings[ARROW_UDFS]
            return functools.partial(row_functions.evaluate, call, self.returns, coerce)
        if not arguments:
            raise value_error("INVALID_PANDAS_UDF", f"`{self.name}` needs at least one column.")
        given = (Pandas if form in numbers_of(PandasUDFType) else Arrow, call, self.returns)
        if form in _AGGREGATES:
            in_parts = form in _AGGREGATES_OF_ITERATORS
            return functools.partial(vector_functions.of_groups, *given, in_parts)
        if form in _OF_ITERATORS:
            return functools.partial(vector_functions.of_iterator, *given)
        return functools.partial(vector_functions.of_batches, *given)


def declared_type(given: DataType | str, parameter: str = "returnType") -> DataType:
    """A type, or its text in SQL."""
    if not isinstance(given, DataType | str):
        raise wrong_type(parameter, "a DataType or a string", given)
    return parse_schema_or_type(given) if isinstance(given, str) else given


def routine_call(
    routine: Routine, args: Sequence[syntax.Term], named: Mapping[str, syntax.Term]
) -> syntax.Function:
    """A call of a Python function."""
    terms = (*args, *[syntax.Keyword(*pair) for pair in named.items()])
    return syntax.Function(routine.name, terms, script_origin(), routine=routine)


class UserDefinedFunction:
    """What `udf`, `pandas_udf` and `arrow_udf` give. Call it with columns."""

    def __init__(
        self,
        func: Callable[..., Any],
        returnType: DataType | str = STRING,
        name: str | None = None,
        evalType: int | None = None,
        deterministic: bool = True,
    ) -> None:
        if not callable(func):
            raise wrong_type("func", "a function", func)
        functools.update_wrapper(self, func, updated=())
        self.__name__ = name or name_of(func)
        self.func = func
        self.returnType = declared_type(returnType)
        self.deterministic = deterministic
        self._form = evalType
        self._frozen: _Routine | None = None

    @property
    def evalType(self) -> int:
        """PySpark's number for its form."""
        return self._form or PythonEvalType.SQL_ARROW_BATCHED_UDF

    def _routine(self) -> _Routine:
        if self._form == PandasUDFType.GROUPED_MAP:
            raise value_error(
                "INVALID_UDF_EVAL_TYPE", "Only `GroupedData.apply` takes GROUPED_MAP."
            )
        if self._frozen is None:
            shape = Shape.AGGREGATE if self._form in _AGGREGATES else Shape.SCALAR
            code = frozen(self.func, "udf")
            self._frozen = _Routine(
                self.__name__, shape, self.returnType, self.deterministic, code, self._form
            )
        # Two calls of a function that is not deterministic are never the same expression.
        return self._frozen if self.deterministic else dataclasses.replace(self._frozen)

    def __call__(self, *args: ColumnOrName, **kwargs: ColumnOrName) -> Column:
        named = {name: column_term(value) for name, value in kwargs.items()}
        return Column(routine_call(self._routine(), list(map(column_term, args)), named))

    def asNondeterministic(self) -> UserDefinedFunction:
        """Have each call evaluated by itself, for just the rows that reach it as it is written."""
        self.deterministic, self._frozen = False, None
        return self

    def __getstate__(self) -> dict[str, Any]:
        """Another function may use this one's `func`."""
        return {**vars(self), "_frozen": None}


class UDFRegistration:
    """`spark.udf`: gives Python functions names in SQL."""

    def __init__(self, sparkSession: SparkSession) -> None:
        self.sparkSession = sparkSession

    def register(
        self, name: str, f: Callable[..., Any], returnType: DataType | str | None = None
    ) -> UserDefinedFunction:
        """Name a UDF, or a plain function, whose type is string unless one is given."""
        if not isinstance(f, UserDefinedFunction):
            named = UserDefinedFunction(f, STRING if returnType is None else returnType, name)
        elif returnType is not None:
            message = f"`{name}` is a UDF, which has its return type already."
            raise type_error("CANNOT_SPECIFY_RETURN_TYPE_FOR_UDF", message)
        else:
            named = UserDefinedFunction(f.func, f.returnType, name, f._form, f.deterministic)
        self.sparkSession._routines[name.lower()] = named._routine()
        return named

    def registerJavaFunction(self, *args: object, **kwargs: object) -> NoReturn:
        """Not supported."""
        raise lacking("functions in Java, as it has no JVM")

    registerJavaUDAF = registerJavaFunction
