"""Whole-stage code generation: the operators of a stage become one DuckDB statement.

Every identifier is generated, and numbered within the statement, so equal stages have equal text.
"""

import itertools
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from .. import plans
from ..errors import Origin
from ..expressions import Attribute, Call, Kernel, Named
from ..physical.operators import Input
from ..plans import Plan
from ..syntax import JoinKind
from .scalars import Scalars
from .values import duck_type

# Marks the places that a task fills in. `quote` never lets this character into a statement.
MARK = "\0"
PARTITION = "partition"
_MAX_SPELLED_OUT = 20
_JOIN_WORDS = {
    JoinKind.INNER: "JOIN",
    JoinKind.LEFT: "LEFT JOIN",
    JoinKind.RIGHT: "RIGHT JOIN",
    JoinKind.FULL: "FULL JOIN",
    JoinKind.SEMI: "SEMI JOIN",
    JoinKind.ANTI: "ANTI JOIN",
}


class Statement(NamedTuple):
    """Its columns are c0, c1, ...

    With none to give, it has one all the same, as Arrow inputs do.
    """

    text: str
    kernels: Mapping[Kernel, str]
    origins: Sequence[Origin | None]
    has_join: bool

    def filled(self, inputs: Sequence[str], partition: object) -> str:
        """The text for one task."""
        parts = self.text.split(MARK)
        parts[1::2] = [
            str(partition) if name == PARTITION else inputs[int(name)] for name in parts[1::2]
        ]
        return "".join(parts)


class _Rows(NamedTuple):
    """What follows SELECT's list, and the text of each column there."""

    source: str
    columns: Mapping[int, str]
    where: str = ""
    order: str = ""

    @property
    def clauses(self) -> str:
        return f" FROM {self.source}{self.where}{self.order}"


def generate(plan: Plan) -> tuple[Statement, list[Input]]:
    """The statement of a stage, and its inputs in the order in which it numbers them."""
    generator = _Generator()
    text = generator.positional(plan)
    scalars = generator.scalars
    return Statement(text, scalars.kernels, scalars.origins, generator.has_join), generator.inputs


class _Generator:
    def __init__(self) -> None:
        self.scalars = Scalars()
        self.inputs: list[Input] = []
        self.has_join = False
        self._numbers = itertools.count()
        # The columns of the table that was named last.
        self._latest: list[str] = []

    def positional(self, plan: Plan) -> str:
        """A SELECT whose columns are named by their position."""
        items: Sequence[Named] = plan.output
        if isinstance(plan, plans.Project):
            items, plan = plan.items, plan.child
        rows = self._rows(plan)
        listed = [
            f"{self.scalars.render(item, rows.columns)} AS c{n}" for n, item in enumerate(items)
        ]
        return f"SELECT {', '.join(listed) or 'true AS c0'}{rows.clauses}"

    def _table(self, source: str, columns: Sequence[Attribute]) -> _Rows:
        """A source whose columns are c0, c1, ..."""
        name = f"t{next(self._numbers)}"
        self._latest = [f"{name}.c{n}" for n in range(len(columns))]
        ids = [column.id for column in columns]
        return _Rows(f"{source} {name}", dict(zip(ids, self._latest, strict=True)))

    def _select(self, columns: Sequence[Attribute], values: Sequence[str], clauses: str) -> _Rows:
        listed = [f"{value} AS c{n}" for n, value in enumerate(values)]
        # DuckDB binds a star far faster than a thousand names.
        if len(self._latest) > _MAX_SPELLED_OUT and values[: len(self._latest)] == self._latest:
            listed[: len(self._latest)] = [self._latest[0].replace(".c0", ".*")]
        return self._table(f"(SELECT {', '.join(listed) or 'true AS c0'}{clauses})", columns)

    def _extended(
        self, plan: Plan, rows: _Rows, values: Sequence[str], clauses: str | None = None
    ) -> _Rows:
        """The columns of an operator that passes on its first child's, and adds `values`."""
        passed = [rows.columns[column.id] for column in plan.children[0].output]
        return self._select(
            plan.output, [*passed, *values], rows.clauses if clauses is None else clauses
        )

    def _closed(self, plan: Plan, *, keep_where: bool = False) -> _Rows:
        """A plan's rows with no clause pending, or none but WHERE."""
        rows = self._rows(plan)
        if rows.order or (rows.where and not keep_where):
            return self._select(
                plan.output, [rows.columns[column.id] for column in plan.output], rows.clauses
            )
        return rows

    def _rows(self, plan: Plan) -> _Rows:
        render = self.scalars.render
        match plan:
            case Input():
                self.inputs.append(plan)
                return self._table(f"{MARK}{len(self.inputs) - 1}{MARK}", plan.columns)
            case plans.Project(items, child):
                rows = self._rows(child)
                values = [render(item, rows.columns) for item in items]
                if all(
                    isinstance(item, Attribute) or isinstance(item.child, Attribute)
                    for item in items
                ):
                    return rows._replace(
                        columns=dict(zip([c.id for c in plan.output], values, strict=True))
                    )
                return self._select(plan.output, values, rows.clauses)
            case plans.Filter(condition, child):
                rows = self._rows(child)
                word = " AND " if rows.where else " WHERE "
                return rows._replace(where=rows.where + word + render(condition, rows.columns))
            case plans.Join():
                return self._join(plan)
            case plans.Aggregate(keys, aggregates, child):
                rows = self._closed(child, keep_where=True)
                positions = ", ".join(str(number) for number in range(1, len(keys) + 1))
                values = [render(item, rows.columns) for item in (*keys, *aggregates)]
                return self._select(
                    plan.output, values, f"{rows.clauses} GROUP BY {positions or '()'}"
                )
            case plans.Sort(keys, child):
                rows = self._closed(child, keep_where=True)
                varying = tuple([key for key in keys if not key.is_constant])
                return rows._replace(
                    order=f" ORDER BY {self.scalars.render_all(varying, rows.columns)}"
                    if varying
                    else ""
                )
            case plans.Limit(count, child, offset):
                rows = self._rows(child)
                return self._extended(
                    plan,
                    rows,
                    [],
                    f"{rows.clauses} LIMIT {'ALL' if count is None else count} OFFSET {offset}",
                )
            case plans.Window(calls, child):
                rows = self._closed(child, keep_where=True)
                return self._extended(plan, rows, [render(call, rows.columns) for call in calls])
            case plans.Numbered(_, child):
                ordinal = f"({MARK}{PARTITION}{MARK}::BIGINT << 33) + row_number() OVER () - 1"
                return self._extended(plan, self._closed(child, keep_where=True), [ordinal])
            case plans.Generate():
                return self._generate(plan)
            case plans.Union(columns, inputs):
                return self._table(
                    f"({_union([f'({self.positional(each)})' for each in inputs])})", columns
                )
            case plans.Values():
                return self._values(plan)
        raise AssertionError(f"{type(plan).__name__} should have been planned away")

    def _join(self, join: plans.Join) -> _Rows:
        self.has_join = True
        left, right = self._closed(join.left), self._closed(join.right)
        columns = {**left.columns, **right.columns}
        if join.kind is JoinKind.IN_MARK:
            return self._extended(join, left, [self._membership(join, left, right)])
        condition = self.scalars.render(join.condition, columns) if join.condition else "true"
        if join.kind is JoinKind.MARK:
            return self._extended(
                join, left, [f"EXISTS (SELECT 1 FROM {right.source} WHERE {condition})"]
            )
        return _Rows(
            f"({left.source} {_JOIN_WORDS[join.kind]} {right.source} ON {condition})", columns
        )

    def _membership(self, join: plans.Join, left: _Rows, right: _Rows) -> str:
        assert isinstance(join.condition, Call)
        value, among = sorted(
            join.condition.args, key=lambda side: bool(side.references & join.right.ids)
        )
        render = self.scalars.render
        return (
            f"{render(value, left.columns)} IN (SELECT {render(among, right.columns)} FROM "
            f"{right.source})"
        )

    def _generate(self, plan: plans.Generate) -> _Rows:
        rows = self._closed(plan.child, keep_where=True)
        array = self.scalars.render(plan.array, rows.columns)
        passed = [rows.columns[column.id] for column in plan.child.output]
        rows = self._select([*plan.child.output, plan.element], [*passed, array], rows.clauses)
        array = rows.columns[plan.element.id]
        positions = f"range(len({array}))"
        if plan.outer:  # The shorter list is padded with nulls.
            positions = f"CASE WHEN len({array}) > 0 THEN {positions} ELSE [NULL] END"
        return self._extended(
            plan, rows, [f"CAST(unnest({positions}) AS INTEGER)", f"unnest({array})"]
        )

    def _values(self, plan: plans.Values) -> _Rows:
        if not plan.rows:
            return self._select(
                plan.columns,
                [f"NULL::{duck_type(column.type)}" for column in plan.columns],
                " WHERE false",
            )
        rows = ", ".join([f"({self.scalars.render_all(row, {}) or 'true'})" for row in plan.rows])
        names = ", ".join(f"c{n}" for n in range(max(len(plan.columns), 1)))
        table = self._table(f"(VALUES {rows})", plan.columns)
        return table._replace(source=f"{table.source}({names})")


def _union(selects: Sequence[str]) -> str:
    """Balanced, so that a union of thousands is not thousands of levels deep."""
    if len(selects) <= 16:
        return " UNION ALL ".join(selects)
    middle = len(selects) // 2
    return f"({_union(selects[:middle])}) UNION ALL ({_union(selects[middle:])})"
