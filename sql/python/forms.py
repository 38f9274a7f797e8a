"""The forms that a function can have, and which of them its type hints ask for."""

import contextlib
import inspect
import re
import typing
from collections.abc import Callable
from typing import Any

from ..refusals import type_error

_ITERATOR = re.compile(r"(\w+\.)*(Iterator|Iterable|Generator)\b")
_PANDAS = re.compile(r"\b(Series|DataFrame)\b")
_ARROW = re.compile(r"\b(pa|pyarrow)\.(lib\.)?\w*Array\b")


class PythonEvalType:
    """PySpark's numbers for the forms."""

    SQL_BATCHED_UDF = 100
    SQL_ARROW_BATCHED_UDF = 101
    SQL_SCALAR_PANDAS_UDF = 200
    SQL_GROUPED_MAP_PANDAS_UDF = 201
    SQL_GROUPED_AGG_PANDAS_UDF = 202
    SQL_SCALAR_PANDAS_ITER_UDF = 204
    SQL_GROUPED_AGG_PANDAS_ITER_UDF = 217
    SQL_SCALAR_ARROW_UDF = 250
    SQL_SCALAR_ARROW_ITER_UDF = 251
    SQL_GROUPED_AGG_ARROW_UDF = 252
    SQL_GROUPED_AGG_ARROW_ITER_UDF = 254
    SQL_TABLE_UDF = 300
    SQL_ARROW_TABLE_UDF = 301
    SQL_ARROW_UDTF = 302


class PandasUDFType:
    """The forms of a `pandas_udf`, for functions that have no type hints."""

    SCALAR = PythonEvalType.SQL_SCALAR_PANDAS_UDF
    SCALAR_ITER = PythonEvalType.SQL_SCALAR_PANDAS_ITER_UDF
    GROUPED_MAP = PythonEvalType.SQL_GROUPED_MAP_PANDAS_UDF
    GROUPED_AGG = PythonEvalType.SQL_GROUPED_AGG_PANDAS_UDF
    GROUPED_AGG_ITER = PythonEvalType.SQL_GROUPED_AGG_PANDAS_ITER_UDF


class ArrowUDFType:
    """The forms of an `arrow_udf`, for functions that have no type hints."""

    SCALAR = PythonEvalType.SQL_SCALAR_ARROW_UDF
    SCALAR_ITER = PythonEvalType.SQL_SCALAR_ARROW_ITER_UDF
    GROUPED_AGG = PythonEvalType.SQL_GROUPED_AGG_ARROW_UDF
    GROUPED_AGG_ITER = PythonEvalType.SQL_GROUPED_AGG_ARROW_ITER_UDF


Forms = type[PandasUDFType] | type[ArrowUDFType]


def numbers_of(forms: Forms) -> list[int]:
    """All the forms of one library."""
    return [number for name, number in vars(forms).items() if name.isupper()]


def _hints(function: Callable[..., Any]) -> tuple[list[str], str]:
    """Those of the parameters and of the result, as text: they may name what is out of reach."""
    hints = dict(getattr(function, "__annotations__", {}))
    if hints:
        with contextlib.suppress(NameError, TypeError):
            hints = typing.get_type_hints(function)
    result = hints.pop("return", "")
    return list(map(_text, hints.values())), _text(result)


def _text(hint: object) -> str:
    return f"{hint.__module__}.{hint.__name__}" if type(hint) is type else str(hint)


def library_of(function: Callable[..., Any]) -> Forms | None:
    """The library whose columns a function takes, if its hints say so."""
    parameters, result = _hints(function)
    for forms, pattern in ((PandasUDFType, _PANDAS), (ArrowUDFType, _ARROW)):
        if result and parameters and all(map(pattern.search, parameters)):
            return forms
    return None


def hinted_form(function: Callable[..., Any], forms: Forms) -> int:
    """The form of a function of columns. Without hints, it is scalar."""
    parameters, result = _hints(function)
    columns = _PANDAS if forms is PandasUDFType else _ARROW
    if not all(map(columns.search, parameters)):
        message = f"The parameters of a function of columns cannot be ({', '.join(parameters)})."
        raise type_error("UNSUPPORTED_SIGNATURE", message)
    is_scalar = not result or columns.search(result)
    if parameters and _ITERATOR.match(parameters[0]):
        return forms.SCALAR_ITER if is_scalar else forms.GROUPED_AGG_ITER
    return forms.SCALAR if is_scalar else forms.GROUPED_AGG


def takes_iterator(function: Callable[..., Any]) -> bool:
    """Whether a function of a group is hinted to take it in parts."""
    parameters, _ = _hints(function)
    return bool(parameters and _ITERATOR.match(parameters[-1]))


def positional_count(function: Callable[..., Any]) -> int:
    """The number of parameters that can be given by position, not counting `*args`."""
    parameters = inspect.signature(function).parameters.values()
    return sum(each.kind <= each.POSITIONAL_OR_KEYWORD for each in parameters)
