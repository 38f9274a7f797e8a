"""A row of a DataFrame, as Python sees it."""

import collections
import itertools
from collections.abc import Iterable, Sequence
from typing import Any

from ..errors import PySparkAttributeError, PySparkRuntimeError, PySparkValueError
from .refusals import type_error, value_error


class Row(tuple[Any, ...]):
    """A tuple whose values have names. `Row("a", "b")` has none: call it to make rows."""

    __fields__: list[str]

    def __new__(cls, *args: Any, **kwargs: Any) -> "Row":
        if args and kwargs:
            raise value_error("CANNOT_SET_TOGETHER", "A Row takes values or keywords, not both.")
        row = tuple.__new__(cls, args or kwargs.values())
        if kwargs:
            row.__dict__["__fields__"] = list(kwargs)
        return row

    def asDict(self, recursive: bool = False) -> dict[str, Any]:
        """The values by name. With `recursive`, rows inside them become dicts too."""
        if "__fields__" not in self.__dict__:
            raise type_error("CANNOT_CONVERT_TYPE", "This Row has no names for its values.")
        values = map(_plain, self) if recursive else self
        return dict(zip(self.__fields__, values, strict=False))

    def __call__(self, *args: Any) -> "Row":
        if len(args) > len(self):
            raise value_error("TOO_MANY_VALUES", f"{len(args)} values are too many for {self!r}.")
        return named_row(list(self), args)

    def __contains__(self, item: object) -> bool:
        names = self.__dict__.get("__fields__")
        return tuple.__contains__(self, item) if names is None else item in names

    def __getitem__(self, item: Any) -> Any:
        if isinstance(item, int | slice):
            return tuple.__getitem__(self, item)
        try:
            return tuple.__getitem__(self, self.__fields__.index(item))
        except ValueError:
            raise PySparkValueError(item) from None
        except IndexError:
            raise KeyError(item) from None

    def __getattr__(self, item: str) -> Any:
        try:
            return tuple.__getitem__(self, self.__dict__["__fields__"].index(item))
        except (LookupError, ValueError):
            message = f"[ATTRIBUTE_NOT_SUPPORTED] The row has no field `{item}`."
            raise PySparkAttributeError(message) from None

    def __setattr__(self, key: str, value: Any) -> None:
        if key != "__fields__":
            raise PySparkRuntimeError("[READ_ONLY] A Row cannot be changed.")
        _set_state(self, {key: value})  # Other rows may share the old dict.

    def __reduce__(self) -> tuple[Any, ...]:
        names = self.__dict__.get("__fields__")
        return (Row, tuple(self)) if names is None else (named_row, (names, tuple(self)))

    def __repr__(self) -> str:
        if "__fields__" not in self.__dict__:
            return f"<Row({', '.join(map(repr, self))})>"
        pairs = zip(self.__fields__, self, strict=False)
        return f"Row({', '.join(f'{name}={value!r}' for name, value in pairs)})"


_set_state = vars(Row)["__dict__"].__set__


def _plain(value: Any) -> Any:
    if isinstance(value, Row):
        return value.asDict(recursive=True)
    if isinstance(value, list):
        return [_plain(element) for element in value]
    if isinstance(value, dict):
        return {key: _plain(element) for key, element in value.items()}
    return value


def named_row(names: list[str], values: Iterable[Any]) -> Row:
    """One row. Unlike keywords, the names may repeat."""
    row = tuple.__new__(Row, values)
    _set_state(row, {"__fields__": names})
    return row


def named_rows(names: list[str], columns: Sequence[list[Any]], count: int) -> list[Row]:
    """Rows from columns, with no Python code run for each."""
    tuples = zip(*columns, strict=True) if columns else itertools.repeat((), count)
    rows: list[Any] = list(map(tuple.__new__, itertools.repeat(Row), tuples))
    collections.deque(map(_set_state, rows, itertools.repeat({"__fields__": names})), maxlen=0)
    return rows
