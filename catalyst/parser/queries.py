"""The rules for queries."""

import functools
import itertools
from typing import NamedTuple

from ..errors import Origin
from ..expressions import Literal
from ..syntax import (
    Aliased,
    Arranged,
    CommonTable,
    Grouping,
    Hint,
    Ordering,
    Query,
    Select,
    SetOperation,
    SetOperator,
    Star,
    TableAlias,
    Term,
    With,
)
from .calls import Windows
from .cursor import END, HINT
from .grouping import GroupingRules
from .relations import JOIN_STARTS, all_of
from .terms import balanced

_SET_OPERATORS = {operator.name: operator for operator in SetOperator} | {
    "MINUS": SetOperator.EXCEPT
}
# A longer chain of unions becomes a shallow tree. Shorter ones widen their types from the left.
_MAX_CHAIN = 40


class _Step(NamedTuple):
    """A set operator and its right side."""

    operator: SetOperator
    keep_duplicates: bool
    origin: Origin
    right: Query


def _combined(left: Query, steps: list[_Step]) -> Query:
    for (operator, keep), group in itertools.groupby(steps, lambda step: step[:2]):
        run = list(group)
        if len(run) > _MAX_CHAIN and operator is not SetOperator.EXCEPT:
            join = functools.partial(SetOperation, operator, keep_duplicates=keep)
            left = balanced([left, *(step.right for step in run)], join)
        else:
            for step in run:
                left = SetOperation(operator, left, step.right, keep, step.origin)
    return left


def _sealed(query: Query) -> Query:
    """The same rows, where a later ORDER BY cannot see the columns that were not selected."""
    return all_of(query) if isinstance(query, Select | Arranged) else query


class QueryRules(GroupingRules):
    def query(self) -> Query:
        if not self.accept("WITH"):
            return self.with_windows(self._query_body)
        tables, recursive = self.with_clause()
        return With(tables, self.with_windows(self._query_body), recursive)

    def with_clause(self) -> tuple[tuple[CommonTable, ...], bool]:
        """The tables that follow WITH, and whether they are recursive."""
        start = self.start
        recursive = self.peek() not in ("AS", "(") and self.accept("RECURSIVE")
        tables = self.listed(self._common_table)
        if len({table.name.lower() for table in tables}) < len(tables):
            message = "Two tables of one WITH have the same name."
            raise self.error("DUPLICATED_CTE_NAMES", message, start)
        return tables, recursive

    def _common_table(self) -> CommonTable:
        start, name = self.start, self.name()
        origin = self.span(start)
        has_columns = self.word == "(" and not self.is_query(self._index + 1)
        columns = self.wrapped_list(self.name) if has_columns else ()
        levels = self.whole_number() if self.accept("MAX", "RECURSION", "LEVEL") else None
        self.accept("AS")
        return CommonTable(name, self.wrapped(self.query), columns, levels, origin)

    def _query_body(self) -> tuple[Query, Windows]:
        query = self._set_operations(self._query_primary())
        while self.accept("|>"):
            query = self._set_operations(self._piped(query))
        query, windows = self._arranged(query)
        while self.accept("|>"):
            query = self._piped(query)
        return query, windows

    def _set_operations(self, first: Query) -> Query:
        """INTERSECT binds more tightly than the others."""
        first, steps = self._intersections(first), []
        while self.word in _SET_OPERATORS:
            step = self._step()
            steps.append(step._replace(right=self._intersections(step.right)))
        return _combined(first, steps)

    def _intersections(self, first: Query) -> Query:
        steps = []
        while self.word == "INTERSECT":
            steps.append(self._step())
        return _combined(first, steps)

    def _step(self) -> _Step:
        start, operator = self.start, _SET_OPERATORS[self.take()]
        keep_duplicates = self.word in ("ALL", "DISTINCT") and self.take() == "ALL"
        return _Step(operator, keep_duplicates, self.span(start), self._query_primary())

    def _query_primary(self) -> Query:
        if self.word == "SELECT":
            return self.with_windows(self._select)
        if self.word == "(":
            return self.wrapped(self.query)
        if self.word == "VALUES":
            return self.inline_table()
        if self.accept("TABLE"):
            return self.table()
        if not self.accept("FROM"):
            raise self.syntax_error("a query")
        source = self.from_clause()
        return self.with_windows(lambda: self._select(source)) if self.word == "SELECT" else source

    def _select(self, source: Query | None = None) -> tuple[Query, Windows]:
        hints, distinct, items = self._select_list()
        if source is None and self.accept("FROM"):
            source = self.from_clause()
        elif self.word == "LATERAL":
            source = self.lateral_views(source or Select(()))
        where = self.term() if self.accept("WHERE") else None
        grouping = self.grouping() if self.accept("GROUP", "BY") else None
        having = self.term() if self.accept("HAVING") else None
        windows = self.window_clause()
        qualify = self.term() if self.accept("QUALIFY") else None
        return Select(items, source, where, grouping, having, qualify, distinct, hints), windows

    def _select_list(self) -> tuple[tuple[Hint, ...], bool, tuple[Term, ...]]:
        self.expect("SELECT")
        hints: list[Hint] = []
        while self.word == HINT:
            hints += QueryRules(self.take_written()[3:-2])._hints()
        quantified = self.word in ("DISTINCT", "ALL") and self.peek() not in (",", ".", "FROM")
        distinct = quantified and self.take() == "DISTINCT"
        return tuple(hints), distinct, self.listed(self._select_item)

    def _select_item(self) -> Term:
        if self.word == "FROM" and self.peek() not in (",", ".", "AS", "FROM"):
            if self.peek(-1) == ",":
                raise self.error("TRAILING_COMMA_IN_SELECT", "Remove the comma before FROM.")
            raise self.syntax_error("an expression")
        return self.named_term()

    def _hints(self) -> list[Hint]:
        hints = []
        while self.word != END:
            name = self.name().upper()
            hints.append(Hint(name, self.wrapped_list(self.term) if self.word == "(" else ()))
            self.accept(",")
        return hints

    def _arranged(self, query: Query) -> tuple[Query, Windows]:
        start = self.start
        order = self.listed(self.ordering) if self.accept("ORDER", "BY") else ()
        cluster = self.listed(self.term) if self.accept("CLUSTER", "BY") else ()
        distribute = self.listed(self.term) if self.accept("DISTRIBUTE", "BY") else ()
        sort = self.listed(self.ordering) if self.accept("SORT", "BY") else ()
        if bool(order) + bool(cluster) + bool(distribute or sort) > 1:
            message = (
                "ORDER BY and CLUSTER BY cannot be used with another clause that arranges rows."
            )
            raise self.error("UNSUPPORTED_FEATURE.COMBINATION_QUERY_RESULT_CLAUSES", message, start)
        if cluster:
            distribute, sort = cluster, tuple(map(Ordering, cluster))
        windows = self.window_clause()
        limit = self.term() if self.accept("LIMIT") and not self.accept("ALL") else None
        offset = self.term() if self.accept("OFFSET") else None
        clauses = (order, distribute, sort, limit, offset)
        return Arranged(query, *clauses) if any(clauses) else query, windows

    def _piped(self, source: Query) -> Query:
        """What follows `|>`."""
        if self.word == "SELECT":
            return self.with_windows(lambda: self._piped_select(source))
        if self.accept("EXTEND"):
            return Select((Star(), *self.listed(self.named_term)), source)
        if self.accept("DROP"):
            return Select((Star(excluded=self.listed(self.column)),), source)
        if self.accept("AS"):
            return TableAlias(source, self.name())
        if self.accept("WHERE"):
            return Select((Star(),), source, self.term())
        if self.accept("AGGREGATE"):
            return self._piped_aggregate(source)
        if self.accept("TABLESAMPLE"):
            return self.sample(source)
        if self.word in JOIN_STARTS or self.word in ("PIVOT", "UNPIVOT"):
            return self.extension(source)
        if self.word in _SET_OPERATORS:
            return _combined(source, [self._step()])
        if self.word == "SET":
            raise self.refusal("the pipe operator SET")
        index = self._index
        arranged, _ = self._arranged(_sealed(source))
        if self._index == index:
            raise self.syntax_error("a pipe operator")
        return arranged

    def _piped_select(self, source: Query) -> tuple[Query, Windows]:
        hints, distinct, items = self._select_list()
        grouping = self.grouping() if self.accept("GROUP", "BY") else None
        select = Select(items, source, grouping=grouping, distinct=distinct, hints=hints)
        return select, self.window_clause()

    def _piped_aggregate(self, source: Query) -> Query:
        items = () if self.word == "GROUP" else self.listed(self.named_term)
        shown = self.listed(self.named_term) if self.accept("GROUP", "BY") else ()
        keys = tuple(key.child if isinstance(key, Aliased) else key for key in shown)
        if any(isinstance(key, Literal) for key in keys):
            raise self.refusal("a position or a constant in the GROUP BY of a pipe")
        return Select((*shown, *items), source, grouping=Grouping(keys))
