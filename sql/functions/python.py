"""Makes Python functions and classes usable in queries."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any, overload

from ...catalyst.types import STRING, DataType, StructType
from ..convert.frames import require_pandas
from ..python import forms
from ..python.forms import ArrowUDFType, PandasUDFType, PythonEvalType
from ..refusals import type_error, value_error
from ..udf import UserDefinedFunction
from ..udtf import (
    AnalyzeArgument,
    AnalyzeResult,
    OrderingColumn,
    PartitioningColumn,
    SelectedColumn,
    SkipRestOfInputTableException,
    UserDefinedTableFunction,
)

__all__ = [
    "AnalyzeArgument",
    "AnalyzeResult",
    "ArrowUDFType",
    "OrderingColumn",
    "PandasUDFType",
    "PartitioningColumn",
    "SelectedColumn",
    "SkipRestOfInputTableException",
    "UserDefinedFunction",
    "UserDefinedTableFunction",
    "arrow_udf",
    "arrow_udtf",
    "pandas_udf",
    "udf",
    "udtf",
]

Function = Callable[..., Any]
Decorator = Callable[[Function], UserDefinedFunction]
Type = DataType | str


@overload
def udf(
    f: Function, returnType: Type = ..., *, useArrow: bool | None = ...
) -> UserDefinedFunction: ...


@overload
def udf(
    f: Type | None = ..., returnType: Type = ..., *, useArrow: bool | None = ...
) -> Decorator: ...


def udf(f: Any = None, returnType: Type = STRING, *, useArrow: bool | None = None) -> Any:
    """A function of the values of one row, or a decorator that makes one.

    A result of another type is converted, or is an error. With `useArrow=False` it is null.
    """
    if f is None or isinstance(f, DataType | str):
        return functools.partial(udf, returnType=returnType if f is None else f, useArrow=useArrow)
    if useArrow is None and (library := forms.library_of(f)):
        return _of_columns(library, f, returnType, None)
    form = PythonEvalType.SQL_ARROW_BATCHED_UDF if useArrow else PythonEvalType.SQL_BATCHED_UDF
    return UserDefinedFunction(f, returnType, evalType=None if useArrow is None else form)


def pandas_udf(f: Any = None, returnType: Any = None, functionType: int | None = None) -> Any:
    """A function of pandas Series, or a decorator that makes one. Type hints say its form."""
    return _of_columns(PandasUDFType, f, returnType, functionType)


def arrow_udf(f: Any = None, returnType: Any = None, functionType: int | None = None) -> Any:
    """A function of Arrow arrays, or a decorator that makes one. Type hints say its form."""
    return _of_columns(ArrowUDFType, f, returnType, functionType)


def _of_columns(library: forms.Forms, f: Any, returns: Any, form: int | None) -> Any:
    if library is PandasUDFType:
        require_pandas("pandas_udf")
    is_decorator = f is None or isinstance(f, DataType | str)
    if is_decorator and isinstance(returns, int):
        returns, form = None, returns
    if is_decorator and f is not None:
        returns = f
    if returns is None:
        raise type_error("CANNOT_BE_NONE", "A function of columns needs a `returnType`.")
    if form is not None and form not in forms.numbers_of(library):
        message = f"`functionType` must be one of {library.__name__}, and is {form!r}."
        raise type_error("INVALID_PANDAS_UDF_TYPE", message)

    def wrapped(function: Function) -> UserDefinedFunction:
        made = UserDefinedFunction(
            function, returns, evalType=form or forms.hinted_form(function, library)
        )
        if form == PandasUDFType.GROUPED_MAP and not isinstance(made.returnType, StructType):
            raise value_error("INVALID_PANDAS_UDF", "The type of a GROUPED_MAP must be a struct.")
        return made

    return wrapped if is_decorator else wrapped(f)


def udtf(
    cls: type | None = None,
    *,
    returnType: StructType | str | None = None,
    useArrow: bool | None = None,
) -> Any:
    """A table function from a class whose `eval` yields rows, or a decorator that makes one."""
    form = PythonEvalType.SQL_TABLE_UDF if useArrow is False else PythonEvalType.SQL_ARROW_TABLE_UDF
    make = functools.partial(UserDefinedTableFunction, returnType=returnType, evalType=form)
    return make if cls is None else make(cls)


def arrow_udtf(cls: type | None = None, *, returnType: StructType | str | None = None) -> Any:
    """The same, from a class whose `eval` takes Arrow arrays and yields Arrow tables."""
    form = PythonEvalType.SQL_ARROW_UDTF
    make = functools.partial(UserDefinedTableFunction, returnType=returnType, evalType=form)
    return make if cls is None else make(cls)
