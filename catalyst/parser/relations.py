"""The rules for what follows FROM."""

from ..expressions import Literal
from ..syntax import (
    Arranged,
    Function,
    JoinClause,
    JoinKind,
    LateralView,
    Pivot,
    Query,
    Rows,
    Sampled,
    Select,
    Star,
    Table,
    TableAlias,
    TableArgument,
    TableFunction,
    Term,
    Unpivot,
)
from .terms import TermRules, fields_of

_JOINS: dict[tuple[str, ...], JoinKind] = {
    ("JOIN",): JoinKind.INNER,
    ("INNER", "JOIN"): JoinKind.INNER,
    ("CROSS", "JOIN"): JoinKind.INNER,
    **{
        (kind.name, *outer, "JOIN"): kind
        for kind in (JoinKind.LEFT, JoinKind.RIGHT, JoinKind.FULL)
        for outer in ((), ("OUTER",))
    },
    **{
        (*left, kind.name, "JOIN"): kind
        for kind in (JoinKind.SEMI, JoinKind.ANTI)
        for left in ((), ("LEFT",))
    },
}
JOIN_STARTS = frozenset({"NATURAL", *(words[0] for words in _JOINS)})
_NEVER_TABLE_NAMES = JOIN_STARTS | frozenset(
    {"ON", "USING", "LATERAL", "UNION", "EXCEPT", "MINUS", "INTERSECT"}
)


def all_of(source: Query) -> Select:
    """`SELECT * FROM source`."""
    return Select((Star(),), source)


class RelationRules(TermRules):
    def from_clause(self) -> Query:
        """A comma is as strong as JOIN, so a later ON can see all the tables before it."""
        source = self._extended(self._relation())
        while self.accept(","):
            start, lateral = self.start, self.accept("LATERAL")
            right = self._relation()
            source = self._extended(
                JoinClause(source, right, lateral=lateral, origin=self.span(start))
            )
        if self.word == "LATERAL":
            source = self.lateral_views(source)
            if self.word in ("PIVOT", "UNPIVOT"):
                message = f"LATERAL VIEW cannot be used with {self.word}."
                raise self.error(f"NOT_ALLOWED_IN_FROM.LATERAL_WITH_{self.word}", message)
        return source

    def _extended(self, source: Query) -> Query:
        while self.word in JOIN_STARTS or self.word in ("PIVOT", "UNPIVOT"):
            source = self.extension(source)
        return source

    def extension(self, source: Query) -> Query:
        """A join, a pivot or an unpivot of what was read before."""
        if self.accept("PIVOT"):
            return self.aliased(self.wrapped(lambda: self._pivot(source)))
        return self._unpivot(source) if self.accept("UNPIVOT") else self._join(source)

    def _join(self, left: Query) -> JoinClause:
        start, natural = self.start, self.accept("NATURAL")
        is_cross = self.word == "CROSS"
        kind = next((kind for words, kind in _JOINS.items() if self.accept(*words)), None)
        if kind is None:
            raise self.syntax_error("JOIN")
        lateral, right = self.accept("LATERAL"), self._relation()
        on = self.term() if not natural and self.accept("ON") else None
        has_using = not natural and on is None and self.accept("USING")
        using = self.wrapped_list(self.name) if has_using else ()
        if natural and (is_cross or lateral):
            message = "A NATURAL join cannot be CROSS or LATERAL."
            raise self.error("INCOMPATIBLE_JOIN_TYPES", message, start)
        if lateral and using:
            message = "A LATERAL join cannot have USING."
            raise self.error("UNSUPPORTED_FEATURE.LATERAL_JOIN_USING", message, start)
        if lateral and kind not in (JoinKind.INNER, JoinKind.LEFT):
            message = "A LATERAL join is INNER, CROSS or LEFT."
            raise self.error("INVALID_LATERAL_JOIN_TYPE", message, start)
        return JoinClause(left, right, kind, on, using, natural, lateral, self.span(start))

    def _relation(self) -> Query:
        if self.word == "LATERAL" and self.peek() != "VIEW":
            self.take()  # Nothing stands before it, so it has nothing to see.
        if self.word == "VALUES" and self.is_query(self._index):
            return self.inline_table()
        if self.word == "(":
            if self.is_query(self._index + 1):
                return self.aliased(self._sampled(self.wrapped(self.query)), always=True)
            joined = self.wrapped(lambda: self._extended(self._relation()))
            return self.aliased(self._sampled(joined))
        start, table = self.start, self.table()
        if self.word == "(":
            return self.aliased(TableFunction(self._generator(table.parts, start)))
        if self.word in ("VERSION", "TIMESTAMP") and self.peek() == "AS":
            raise self.refusal("earlier versions of a table")
        return self.aliased(self._sampled(table))

    def table(self) -> Table:
        """The name of a table."""
        start, parts = self.start, self.dotted_name()
        if self.word == "-" and self.start == self._prev.end + 1:
            raise self.error("INVALID_IDENTIFIER", "Put backticks around a name with a hyphen.")
        return Table(parts, self.span(start))

    def _generator(self, parts: tuple[str, ...], start: int) -> Function:
        args = () if self.accept("(", ")") else self.wrapped_list(self.argument)
        return Function(".".join(parts).lower(), args, self.span(start))

    def argument(self) -> Term:
        """An expression, a lambda, or a table with the way in which it is partitioned."""
        if self.word != "TABLE" or not (self.peek() == "(" or self.is_name(1)):
            return super().argument()
        self.take()
        if self.word != "(":
            table = TableArgument(self.table())
        else:
            inner = self.query if self.is_query(self._index + 1) else self.table
            table = TableArgument(self.wrapped(inner))
        if self.accept("WITH", "SINGLE", "PARTITION"):
            table = table._replace(single_partition=True)
        elif self.accept("PARTITION", "BY") or self.accept("DISTRIBUTE", "BY"):
            table = table._replace(partition=fields_of(self.term()))
        else:
            return table
        if self.accept("ORDER", "BY") or self.accept("SORT", "BY"):
            order = self.wrapped_list(self.ordering) if self.word == "(" else (self.ordering(),)
            table = table._replace(order=order)
        return table

    def inline_table(self) -> Query:
        """VALUES, with its alias."""
        start = self.start
        self.expect("VALUES")
        rows = [fields_of(self.term())]
        while self.word == "," and self.peek() not in ("LATERAL", "VALUES"):
            self.take()
            rows.append(fields_of(self.term()))
        return self.aliased(Rows(tuple(rows), self.span(start)))

    def aliased(self, query: Query, always: bool = False) -> Query:
        """The query under the alias that comes next, if one does."""
        start = self.start
        if self.accept("AS"):
            if self.word in _NEVER_TABLE_NAMES:
                raise self.syntax_error("an alias")
        elif self.word in _NEVER_TABLE_NAMES or not self.has_bare_alias():
            return TableAlias(query, "") if always else query
        name = self.name()
        columns = self.wrapped_list(self.name) if self.word == "(" else ()
        return TableAlias(query, name, columns, self.span(start))

    def _sampled(self, query: Query) -> Query:
        return self.sample(query) if self.accept("TABLESAMPLE") else query

    def sample(self, query: Query) -> Query:
        """What follows TABLESAMPLE."""
        start = self.start
        self.expect("(")
        rows, fraction = None, 1.0
        if self.accept("BUCKET"):
            share = self.whole_number()
            self.expect("OUT", "OF")
            total = self.whole_number()
            fraction = share / total if total else -1.0
            if self.word == "ON":
                raise self.refusal("TABLESAMPLE by the buckets of a column")
        else:
            amount = self.term()
            if (
                isinstance(amount, Literal)
                and amount.text[-1:].isdigit()
                and self.accept("PERCENT")
            ):
                fraction = float(amount.value) / 100
            else:
                self.expect("ROWS")
                rows = amount
        self.expect(")")
        seed = self.wrapped(self.whole_number) if self.accept("REPEATABLE") else None
        if rows is not None:
            # A subquery's columns lose their table's name, which the rest of the query may use.
            limited = Arranged(all_of(query), limit=rows)
            return TableAlias(limited, query.parts[-1]) if isinstance(query, Table) else limited
        if not 0 <= fraction <= 1:
            message = "A sample is from 0 to 100 percent of the rows."
            raise self.error("INVALID_TABLESAMPLE_FRACTION", message, start)
        return Sampled(query, fraction, seed)

    def lateral_views(self, source: Query) -> Query:
        """Any number of LATERAL VIEW clauses."""
        while self.accept("LATERAL", "VIEW"):
            outer, start = self.accept("OUTER"), self.start
            generator = self._generator(self.dotted_name(), start)
            name = "" if self.word == "AS" else self.name()
            has_columns = self.accept("AS") or self.has_bare_alias()
            columns = self.listed(self.name) if has_columns else ()
            source = LateralView(source, generator, outer, name, columns)
        return source

    def _pivot(self, source: Query) -> Pivot:
        aggregates = self.listed(self.named_term)
        self.expect("FOR")
        columns = self.wrapped_list(self.column) if self.word == "(" else (self.column(),)
        self.expect("IN")
        return Pivot(source, aggregates, columns, self.wrapped_list(self.named_term))

    def _unpivot(self, source: Query) -> Query:
        include_nulls = self.accept("INCLUDE", "NULLS")
        if not include_nulls:
            self.accept("EXCLUDE", "NULLS")
        self.expect("(")
        several = self.word == "("
        value_names = self.wrapped_list(self.name) if several else (self.name(),)
        self.expect("FOR")
        label_name = self.name()
        self.expect("IN")
        choices = self.wrapped_list(lambda: self._choice(several))
        self.expect(")")
        return self.aliased(Unpivot(source, value_names, label_name, choices, include_nulls))

    def _choice(self, several: bool) -> tuple[tuple[Term, ...], str | None]:
        columns = self.wrapped_list(self.column) if several else (self.column(),)
        return columns, self.name() if self.accept("AS") or self.is_name() else None
