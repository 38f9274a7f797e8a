"""`df.writeTo`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Self

from ..catalyst import plans, syntax
from ..catalyst import statements as s
from ..catalyst.parser.names import split_name
from . import functions as F
from .column import Column
from .conf import setting_text
from .refusals import lacking, wrong_type
from .warehouse import columns, inserts, tables

if TYPE_CHECKING:
    from .dataframe import DataFrame


class DataFrameWriterV2:
    """Makes, replaces or adds to a table. Columns are matched by name."""

    def __init__(self, df: DataFrame, table: str) -> None:
        self._frame = df
        self._table = s.CreateTable(split_name(table))

    def using(self, provider: str) -> Self:
        """Choose the format of a new table."""
        self._table = self._table._replace(format=provider)
        return self

    def option(self, key: str, value: Any) -> Self:
        """Set an option of the format. None leaves it unset."""
        if value is not None:
            self._table = self._table._replace(
                options={**self._table.options, key.lower(): setting_text(value)}
            )
        return self

    def options(self, **options: Any) -> Self:
        """Set several options."""
        for key, value in options.items():
            self.option(key, value)
        return self

    def tableProperty(self, property: str, value: str) -> Self:
        """Set a property of a new table."""
        if property == "location":
            self._table = self._table._replace(location=value)
        else:
            self._table = self._table._replace(
                properties={**self._table.properties, property: value}
            )
        return self

    def partitionedBy(self, col: Column | str, *cols: Column | str) -> Self:
        """Choose the partition columns of a new table."""
        self._table = self._table._replace(partition_by=tuple(map(_column_name, (col, *cols))))
        return self

    def clusterBy(self, col: str, *cols: str) -> Self:
        """Declare the clustering columns of a new table."""
        self._table = self._table._replace(cluster_by=(col, *cols))
        return self

    def create(self) -> None:
        """Make a table, which must not exist."""
        self._create("error")

    def replace(self) -> None:
        """Replace a table, which must exist."""
        self._create("replace")

    def createOrReplace(self) -> None:
        """Make a table, in place of any of its name."""
        self._create("overwrite")

    def append(self) -> None:
        """Add the rows to a table."""
        self._insert(self._frame._plan)

    def overwritePartitions(self) -> None:
        """Replace the partitions that there are rows for; all of a table that has none."""
        self._insert(self._frame._plan, "dynamic")

    def overwrite(self, condition: Column) -> None:
        """Replace the rows for which a condition is true. The whole table is written again."""
        if not isinstance(condition, Column):
            raise wrong_type("condition", "a Column", condition)
        session, name = self._frame.sparkSession, self._table.name
        warehouse = session._warehouse()
        table = warehouse.table(name, "overwrite")
        kept = (
            self._frame._from(syntax.Table(name)).filter(~condition.eqNullSafe(F.lit(True)))._plan
        )
        new = inserts.fitted(warehouse, table, s.Insert(name, self._frame._query, by_name=True), {})
        old = columns.fitted(warehouse, table, kept, {each.name: each for each in kept.output})
        both = syntax.SetOperation(
            syntax.SetOperator.UNION, syntax.Analyzed(old), syntax.Analyzed(new), True
        )
        self._insert(warehouse.analyze(both), "static", table.revision)

    def _create(self, mode: str) -> None:
        statement = self._table._replace(mode=mode, query=syntax.Analyzed(self._frame._plan))
        tables.create(self._frame.sparkSession._warehouse(), statement)

    def _insert(
        self, plan: plans.Plan, overwrites: str | None = None, revision: int | None = None
    ) -> None:
        options = dict(self._table.options) | (
            {"partitionoverwritemode": overwrites} if overwrites else {}
        )
        statement = s.Insert(
            self._table.name, syntax.Analyzed(plan), bool(overwrites), by_name=True
        )
        inserts.insert(self._frame.sparkSession._warehouse(), statement, options, revision)


def _column_name(column: Column | str) -> str:
    match column:
        case str():
            return column
        case Column(_term=syntax.Name((name,))):
            return str(name)
        case Column(_term=syntax.BoundColumn(attribute)):
            return str(attribute.name)
    raise lacking("partitions by a function of a column")
