"""Expressions as DuckDB text."""

import functools
import re
from collections import Counter
from collections.abc import Mapping

from ..errors import Origin
from ..expressions import (
    AggregateCall,
    Alias,
    Attribute,
    Bound,
    Call,
    Expr,
    Kernel,
    Lambda,
    Literal,
    SortKey,
    Variable,
    WindowCall,
)
from ..predicates import all_of, cannot_raise, choose, conjuncts, is_not_null
from ..types import ArrayType
from .values import duck_type, render_literal

# A repeated argument that is longer than this is computed once, or nested templates would
# grow exponentially. Shorter ones are cheaper to repeat.
_MAX_REPEATED_CHARS = 400
# The value of one operand that settles the result.
_DECIDING = {"and": "false", "or": "true"}
_PLACEHOLDER = re.compile(r"\{\{|\}\}|\{(\d+)\}")


@functools.lru_cache(maxsize=4096)
def _repeated(template: str) -> tuple[int, ...]:
    uses = Counter(number for number in _PLACEHOLDER.findall(template) if number)
    return tuple(int(number) for number, count in uses.items() if count > 1)


def _short_circuited(call: Call, args: list[str]) -> list[str]:
    """DuckDB takes AND and OR apart, so an operand that raises carries its own guards."""
    deciding, result = _DECIDING[call.operator], list(args)
    for position, operand in enumerate(call.args):
        if "error(" not in args[position]:
            continue
        earlier = zip(call.args[:position], args, strict=False)
        guards = [
            text
            for each, text in earlier
            if each.references & operand.references and "error(" not in text
        ]
        if guards:
            settled = f"({f' {call.operator} '.join(guards)}) IS {deciding}"
            result[position] = f"(CASE WHEN {settled} THEN {deciding} ELSE {args[position]} END)"
    return result


class Scalars:
    """Renders the expressions of one statement, and notes what they need in order to run."""

    def __init__(self) -> None:
        self.kernels: dict[Kernel, str] = {}
        self.origins: list[Origin | None] = []
        self._origin_numbers: dict[Expr, int] = {}
        self._bindings = 0

    def render(self, expr: Expr, columns: Mapping[int, str]) -> str:
        """Text that needs no parentheses around it. `columns` has the text of each column."""
        if isinstance(expr, Attribute):
            return columns[expr.id]
        if isinstance(expr, Call):
            return self._call(expr, columns)
        match expr:
            case Literal():
                return render_literal(expr)
            case Alias():
                return self.render(expr.child, columns)
            case Variable():
                return f"x{expr.depth}_{expr.position}"
            case Lambda():
                parameters = ", ".join(self.render(each, columns) for each in expr.parameters)
                return f"lambda {parameters}: {self.render(expr.body, columns)}"
            case SortKey():
                return f"{self.render(expr.child, columns)} {expr.direction}"
            case AggregateCall(ignore_nulls=True):  # DuckDB takes those words only over a window.
                known = all_of([*conjuncts(expr.filter), is_not_null(expr.args[0])])
                return self.render(expr.changed(ignore_nulls=False, filter=known), columns)
            case AggregateCall():
                return f"CAST({self._aggregate(expr, columns)} AS {duck_type(expr.type)})"
            case WindowCall():
                return f"CAST({self._over(expr, columns)} AS {duck_type(expr.type)})"
        raise AssertionError(f"{expr!r} should have been planned away")

    def render_all(self, exprs: tuple[Expr, ...], columns: Mapping[int, str]) -> str:
        """A list with commas."""
        return ", ".join([self.render(expr, columns) for expr in exprs])

    def _call(self, call: Call, columns: Mapping[int, str]) -> str:
        args = [self.render(arg, columns) for arg in call.args]
        if call.operator in _DECIDING:
            args = _short_circuited(call, args)
        named = {}
        if call.kernel:
            named["kernel"] = self.kernels.setdefault(call.kernel, f"kernel{len(self.kernels)}_")
        if "{origin}" in call.sql:
            # Equal expressions must have equal text, or GROUP BY would not match them.
            if call not in self._origin_numbers:
                self._origin_numbers[call] = len(self.origins)
                self.origins.append(call.origin)
            named["origin"] = f"'@{self._origin_numbers[call]}@'"
        bound = []
        for position in _repeated(call.sql):
            if len(args[position]) > _MAX_REPEATED_CHARS and not isinstance(
                call.args[position], Lambda
            ):
                self._bindings += 1
                bound.append((f"b{self._bindings}_", args[position]))
                args[position] = bound[-1][0]
        text = f"({call.sql.format(*args, **named)})"
        for name, value in bound:
            text = f"invoke(lambda {name}: {text}, {value})"
        return text

    def _aggregate(self, call: AggregateCall, columns: Mapping[int, str]) -> str:
        args = call.args
        if condition := call.filter:  # DuckDB computes the arguments for all rows.
            args = tuple(
                [
                    arg if arg.is_constant or cannot_raise(arg) else choose(condition, arg)
                    for arg in args
                ]
            )
        inside = ("DISTINCT " if call.distinct else "") + self.render_all(args, columns)
        if call.order:
            inside += f" ORDER BY {self.render_all(call.order, columns)}"
        text = f"{call.function}({inside}{' IGNORE NULLS' if call.ignore_nulls else ''})"
        return f"{text} FILTER (WHERE {self.render(call.filter, columns)})" if call.filter else text

    def _over(self, window: WindowCall, columns: Mapping[int, str]) -> str:
        call, over = window.call, f"OVER ({self._window(window, columns)})"
        if call.function not in ("first", "last") or call.filter is None:
            return f"{self._aggregate(call, columns)} {over}"
        # Over a window these take no FILTER, so the rows that pass are boxed and the rest skipped.
        (value,) = call.args
        passes = all_of([call.filter, is_not_null(value)]) if call.ignore_nulls else call.filter
        box = Call("box", (value,), ArrayType(value.type), False, "[{0}]")
        boxes = call.changed(args=(choose(passes, box),), filter=None, ignore_nulls=True)
        return f"({self._aggregate(boxes, columns)} {over})[1]"

    def _window(self, window: WindowCall, columns: Mapping[int, str]) -> str:
        parts = []
        if window.partition:
            parts.append(f"PARTITION BY {self.render_all(window.partition, columns)}")
        if window.order:
            parts.append(f"ORDER BY {self.render_all(window.order, columns)}")
        if frame := window.frame:
            unit = "ROWS" if frame.by_rows else "RANGE"
            parts.append(f"{unit} BETWEEN {_bound(frame.start)} AND {_bound(frame.end)}")
        return " ".join(parts)


def _bound(bound: Bound) -> str:
    if not bound.direction:
        return "CURRENT ROW"
    return f"{bound.offset or 'UNBOUNDED'} {'PRECEDING' if bound.direction < 0 else 'FOLLOWING'}"
