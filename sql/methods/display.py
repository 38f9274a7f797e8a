"""Prints rows, schemas and plans as Spark does."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from ...catalyst.errors import IllegalArgumentException
from ...catalyst.functions.casts import shown
from .. import functions as F
from ..column import Column
from ..refusals import value_error, wrong_type
from ..schema_text import escaped, treeString

if TYPE_CHECKING:
    from ..dataframe import DataFrame

_NARROWEST = 3
_MODES = ("simple", "extended", "codegen", "cost", "formatted")
# Wide East Asian characters, and those that Java stores as two.
_WIDE = (
    "[\u1100-\u115f\u2e80-\ua4cf\uac00-\ud7a3\uf900-\ufaff\ufe10-\ufe19\ufe30-\ufe6f"
    "\uff00-\uff60\uffe0-\uffe6\U00010000-\U0010ffff]"
)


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
    rows = [[_cut(escaped(text), longest) for text in row[: len(texts)]] for row in found[:n]]
    return rows, len(found) > n


def shown_text(frame: DataFrame, n: int, longest: int, *, vertical: bool) -> str:
    """What `show` prints."""
    rows, has_more = shown_rows(frame, n, longest)
    names = list(map(escaped, frame.columns))
    text = _records(names, rows) if vertical else _grid(names, rows, right=longest > 0)
    if vertical and not rows:
        text = "(0 rows)"
    elif has_more:
        text += f"only showing top {n} {'row' if n == 1 else 'rows'}"
    return text


def _cut(text: str, longest: int) -> str:
    units = text.encode("utf-16-le")
    if not 0 < longest < len(units) // 2:
        return text
    dots = "..." if longest > 3 else ""
    kept = units[: 2 * (longest - len(dots))].decode("utf-16-le", "surrogatepass")
    return kept.encode(errors="replace").decode() + dots


def _width(text: str) -> int:
    return len(text) if text.isascii() else len(text) + len(re.findall(_WIDE, text))


def _padded(text: str, width: int, *, right: bool = False) -> str:
    gap = " " * (width - _width(text))
    return gap + text if right else text + gap


def _grid(names: list[str], rows: list[list[str]], *, right: bool) -> str:
    widths = [max(_NARROWEST, *map(_width, column)) for column in zip(names, *rows, strict=True)]
    rule = f"+{'+'.join('-' * width for width in widths)}+\n"

    def line(cells: list[str]) -> str:
        pairs = zip(cells, widths, strict=True)
        return f"|{'|'.join(_padded(cell, width, right=right) for cell, width in pairs)}|\n"

    return rule + line(names) + rule + "".join(map(line, rows)) + rule


def _records(names: list[str], rows: list[list[str]]) -> str:
    left = max([_NARROWEST, *map(_width, names)])
    right = max([_NARROWEST, *(_width(cell) for row in rows for cell in row)])
    lines = []
    for number, row in enumerate(rows):
        lines.append(f"-RECORD {number}".ljust(left + right + 5, "-"))
        pairs = zip(names, row, strict=True)
        lines += [f" {_padded(name, left)} | {_padded(cell, right)} " for name, cell in pairs]
    return "\n".join(lines) + "\n"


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
