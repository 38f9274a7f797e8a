"""Prints rows, schemas and plans as Spark does."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ...catalyst.errors import IllegalArgumentException
from ...catalyst.functions.casts import shown
from ...catalyst.table_text import cell_text, table_text
from .. import functions as F
from ..column import Column
from ..refusals import value_error, wrong_type
from ..schema_text import treeString

if TYPE_CHECKING:
    from ..dataframe import DataFrame

_MODES = ("simple", "extended", "codegen", "cost", "formatted")


def show(self: DataFrame, n: int = 20, truncate: bool | int = True, vertical: bool = False) -> None:
    """Print the first `n` rows, with cells cut to 20 characters, or to `truncate` of them."""
    if not isinstance(n, int) or isinstance(n, bool):
        raise wrong_type("n", "an int", n)
    if not isinstance(vertical, bool):
        raise wrong_type("vertical", "a bool", vertical)
    try:
        longest = 20 if truncate is True else int(truncate)
    except ValueError:
        raise wrong_type("truncate", "a bool or an int", truncate) from None
    print(shown_text(self, max(n, 0), longest, vertical=vertical))


def shown_rows(frame: DataFrame, n: int, longest: int) -> tuple[list[list[str]], bool]:
    """The cells of the first `n` rows, and whether there are more rows."""
    n, context = min(n, 2**31 - 2), frame.sparkSession._context()
    head = frame.limit(n + 1)
    texts = [Column(shown(context, column)).alias("text") for column in head._plan.output]
    found = head.select(texts or [F.lit("")]).collect()
    rows = [[cell_text(text, longest) for text in row[: len(texts)]] for row in found[:n]]
    return rows, len(found) > n


def shown_text(frame: DataFrame, n: int, longest: int, *, vertical: bool) -> str:
    """What `show` prints."""
    rows, has_more = shown_rows(frame, n, longest)
    return table_text(frame.columns, rows, has_more, longest, vertical=vertical)


def printSchema(self: DataFrame, level: int | None = None) -> None:
    """Print the columns as a tree, down to some level."""
    print(treeString(self.schema, level or 0))


def explain(self: DataFrame, extended: bool | str | None = None, mode: str | None = None) -> None:
    """Print the plan. The modes are simple, extended, codegen, cost and formatted."""
    if extended is not None and mode is not None:
        raise value_error("CANNOT_SET_TOGETHER", "Give `extended` or `mode`, not both.")
    mode = extended if isinstance(extended, str) else mode or ("extended" if extended else "simple")
    if mode.lower() not in _MODES:
        message = f"{mode!r} is not one of {', '.join(_MODES)}."
        raise IllegalArgumentException("INVALID_PARAMETER_VALUE", message)
    session = self.sparkSession
    print(session._engine.explain(self._plan, session._context(), mode.lower()))
