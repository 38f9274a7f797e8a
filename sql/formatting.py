"""Puts DataFrames, columns and values into the `{name}` fields of SQL text."""

import string
from collections.abc import Mapping, Sequence
from typing import Any

from ..catalyst import syntax
from ..catalyst.expressions import new_id
from ..catalyst.plans import Plan
from .column import Column
from .dataframe import DataFrame
from .refusals import value_error
from .terms import quoted


class QueryFormatter(string.Formatter):
    """After `format`, `plans` has each DataFrame under the name that stands for it in the text."""

    def __init__(self) -> None:
        self.plans: dict[str, Plan] = {}
        self._names: dict[Plan, str] = {}

    def get_field(self, field_name: str, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Any:
        value, key = super().get_field(field_name, args, kwargs)
        return self._text(value), key

    def _text(self, value: object) -> object:
        match value:
            case DataFrame():
                name = self._names.setdefault(value._plan, f"_dataframe_{new_id()}")
                self.plans[name] = value._plan
                return name
            case Column(_term=syntax.Name(parts)):
                return ".".join(map(quoted, parts))
            case Column(_term=syntax.BoundColumn(attribute)):
                return quoted(attribute.name)
            case Column():
                message = f"{value!r} cannot be put into SQL text: only a plain column can."
                raise value_error("VALUE_NOT_PLAIN_COLUMN_REFERENCE", message)
            case str():
                return "'" + value.replace("\\", "\\\\").replace("'", "\\'") + "'"
        return value
