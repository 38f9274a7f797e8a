"""The rules for function calls and their windows."""

from collections.abc import Callable
from typing import TypeVar

from ..errors import Origin, analysis_error
from ..syntax import (
    Cast,
    FrameBound,
    FrameSpec,
    Function,
    Keyword,
    LambdaTerm,
    Ordering,
    Over,
    Term,
    WindowSpec,
)
from .atoms import AtomRules
from .cursor import END, Parameters
from .literals import string_literal

T = TypeVar("T")
Windows = dict[str, WindowSpec]

_TRIMS = {"BOTH": "trim", "LEADING": "ltrim", "TRAILING": "rtrim"}
_WITH_UNIT = {
    **dict.fromkeys(("timestampadd", "dateadd", "date_add"), "timestampadd"),
    **dict.fromkeys(("timestampdiff", "datediff", "date_diff", "timediff"), "timestampdiff"),
}
_UNITS = frozenset(
    [
        "YEAR",
        "QUARTER",
        "MONTH",
        "WEEK",
        "DAY",
        "DAYOFYEAR",
        "HOUR",
        "MINUTE",
        "SECOND",
        "MILLISECOND",
        "MICROSECOND",
    ]
)
# The words that can stand in place of commas, in their order, and the function that is meant.
_SEPARATED = {
    "substr": ("substring", "FROM", "FOR"),
    "substring": ("substring", "FROM", "FOR"),
    "position": ("locate", "IN"),
    "overlay": ("overlay", "PLACING", "FROM", "FOR"),
}


class CallRules(AtomRules):
    def __init__(self, text: str, parameters: Parameters = None) -> None:
        super().__init__(text, parameters)
        self._windows: Windows = {}
        self._missing_windows: list[tuple[str, Origin]] = []

    def value(self, weakest: int = 0) -> Term:
        """An expression without a predicate or a logical operator at its top."""
        raise NotImplementedError

    def named_term(self) -> Term:
        """An expression, perhaps with an alias."""
        raise NotImplementedError

    def call(self, name: str, start: int) -> Term:
        """All that follows the name of a function."""
        self.expect("(")
        if name in ("cast", "try_cast"):
            child = self.term()
            self.expect("AS")
            data_type = self.data_type()
            self.expect(")")
            return Cast(child, data_type, name == "try_cast", self.span(start))
        function = self._special_call(name) or self._plain_call(name)
        self.expect(")")
        if self.accept("WITHIN", "GROUP"):
            self.expect("(", "ORDER", "BY")
            function = function._replace(within_group=self.listed(self.ordering))
            self.expect(")")
        if self.accept("FILTER", "(", "WHERE"):
            function = function._replace(filter=self.term())
            self.expect(")")
        if self.word in ("IGNORE", "RESPECT") and self.peek() == "NULLS":
            function = function._replace(ignore_nulls=self.take() == "IGNORE")
            self.take()
        function = function._replace(origin=self.span(start))
        if self.word == "OVER" and (self.peek() == "(" or self.is_name(1)):
            self.take()
            return Over(function, self._window(), self.span(start))
        return function

    def _plain_call(self, name: str) -> Function:
        if self.word == ")":
            return Function(name)
        quantified = self.word in ("DISTINCT", "ALL") and self.peek() not in (",", ")", ".")
        distinct = quantified and self.take() == "DISTINCT"
        args = self.listed(self.named_term if name == "struct" else self.argument)
        if name in ("first", "last", "any_value") and self.accept("IGNORE", "NULLS"):
            return Function(name, args, distinct=distinct, ignore_nulls=True)
        if name in _WITH_UNIT and len(args) == 3:
            message = f"The unit of `{name}` is one of {', '.join(sorted(_UNITS))}, without quotes."
            raise self.error("INVALID_PARAMETER_VALUE.DATETIME_UNIT", message)
        return Function(name, args, distinct=distinct)

    def _special_call(self, name: str) -> Function | None:
        """A call with keywords among its arguments, as a plain one."""
        if name == "extract" and self.is_name() and self.peek() == "FROM":
            unit = string_literal(self.name())
            self.take()
            return Function(name, (unit, self.value()))
        if name in _WITH_UNIT and self.word in _UNITS and self._has_at_top(",") == 2:
            unit = string_literal(self.take_written())
            self.expect(",")
            return Function(_WITH_UNIT[name], (unit, *self.listed(self.term)))
        if name == "trim" and self._has_at_top("FROM"):
            name = _TRIMS[self.take()] if self.word in _TRIMS else name
            characters = () if self.word == "FROM" else (self.value(),)
            self.expect("FROM")
            return Function(name, (*characters, self.value()))
        if name in _SEPARATED and self._has_at_top(_SEPARATED[name][1]):
            name, *separators = _SEPARATED[name]
            args = [self.value()]
            for separator in separators:
                if separator != "FOR" or self.word == "FOR":
                    self.expect(separator)
                    args.append(self.value())
            return Function(name, tuple(args))
        return None

    def _has_at_top(self, wanted: str) -> int:
        """How often a word is among the arguments, outside any parentheses and any CASE."""
        count, index, cases = 0, self._index, 0
        while (word := self.words[index]) not in (")", END):
            cases = max(cases + (word == "CASE") - (word == "END"), 0)
            count += not cases and word == wanted
            index = self.after_parentheses(index) if word == "(" else index + 1
        return count

    def argument(self) -> Term:
        """An expression or a lambda."""
        if self.peek() == "=>":
            name = self.name()
            self.take()
            return Keyword(name, self.argument())
        parameters: tuple[str, ...]
        if self.peek() == "->":
            parameters = (self.name(),)
        elif self.word == "(" and self.words[self.after_parentheses(self._index)] == "->":
            parameters = self.wrapped_list(self.name)
        else:
            return self.term()
        self.take()
        return LambdaTerm(parameters, self.term())

    def ordering(self) -> Ordering:
        """One term of an ORDER BY."""
        child = self.term()
        ascending = self.word not in ("ASC", "DESC") or self.take() == "ASC"
        if self.accept("NULLS", "FIRST"):
            return Ordering(child, ascending, True)
        return Ordering(child, ascending, False if self.accept("NULLS", "LAST") else None)

    def _window_name(self) -> str | None:
        if self.word != "(":
            return self.name()
        return self.wrapped(self.name) if self.is_name(1) and self.peek(2) == ")" else None

    def _window(self) -> WindowSpec:
        start, name = self.start, self._window_name()
        if name is None:
            return self.wrapped(self._window_spec)
        if name not in self._windows:
            self._missing_windows.append((name, self.span(start)))
        return self._windows.get(name, WindowSpec())

    def _window_spec(self) -> WindowSpec:
        partition: tuple[Term, ...] = ()
        order: tuple[Ordering, ...] = ()
        if (
            self.accept("PARTITION", "BY")
            or self.accept("DISTRIBUTE", "BY")
            or self.accept("CLUSTER", "BY")
        ):
            partition = self.listed(self.term)
        if self.accept("ORDER", "BY") or self.accept("SORT", "BY"):
            order = self.listed(self.ordering)
        if self.word not in ("ROWS", "RANGE"):
            return WindowSpec(partition, order)
        by_rows = self.take() == "ROWS"
        if not self.accept("BETWEEN"):
            return WindowSpec(partition, order, FrameSpec(by_rows, self._bound(), FrameBound(0)))
        first = self._bound()
        self.expect("AND")
        return WindowSpec(partition, order, FrameSpec(by_rows, first, self._bound()))

    def _bound(self) -> FrameBound:
        if self.accept("CURRENT", "ROW"):
            return FrameBound(0)
        offset = None if self.accept("UNBOUNDED") else self.value()
        if self.word not in ("PRECEDING", "FOLLOWING"):
            raise self.syntax_error("PRECEDING or FOLLOWING")
        return FrameBound(-1 if self.take() == "PRECEDING" else 1, offset)

    def window_clause(self) -> Windows:
        """The definitions of a WINDOW clause, if one comes next."""
        if self.word != "WINDOW" or self.peek(2) != "AS":
            return {}
        self.take()
        start, definitions = self.start, self.listed(self._window_definition)
        written = dict(definitions)
        if len(written) < len(definitions):
            message = "Two windows have the same name."
            raise self.error("INVALID_SQL_SYNTAX.REPETITIVE_WINDOW_DEFINITION", message, start)
        windows = {}
        for name, definition in definitions:
            spec = written.get(definition) if isinstance(definition, str) else definition
            if not isinstance(spec, WindowSpec):
                problem = "INVALID" if spec else "UNRESOLVED"
                message = f"`{definition}` is not the name of a window in parentheses."
                raise self.error(f"INVALID_SQL_SYNTAX.{problem}_WINDOW_REFERENCE", message, start)
            windows[name] = spec
        return windows

    def _window_definition(self) -> tuple[str, WindowSpec | str]:
        name = self.name()
        self.expect("AS")
        return name, self._window_name() or self.wrapped(self._window_spec)

    def with_windows(self, parse: Callable[[], tuple[T, Windows]]) -> T:
        """Windows are defined after their use, so a part that defines some is read twice."""
        index, missing, outer = self._index, len(self._missing_windows), self._windows
        result, defined = parse()
        if defined:
            self._move_to(index)
            del self._missing_windows[missing:]
            self._windows = outer | defined
            result, _ = parse()
            self._windows = outer
        return result

    def check_windows(self) -> None:
        """Raise if a window was used and never defined."""
        if self._missing_windows:
            name, origin = self._missing_windows[0]
            message = f"No WINDOW clause defines `{name}`."
            raise analysis_error("MISSING_WINDOW_SPECIFICATION", message, origin)
