"""What a table must offer to be scanned."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from ..context import Context
from ..expressions import Attribute, Has, Subquery, new_column
from ..plans import ColumnFacts, Plan, Scan, Source, Values
from ..types import StructType

if TYPE_CHECKING:
    from ..execution.engine import Engine
    from ..physical.exchanges import Exchanges


class Read(NamedTuple):
    """The partitions of a scan, with the scan's columns as c0, c1, ...

    The planner applies the scan's filters; a source looks at them only to skip what it can.
    """

    # The DuckDB text of each partition, or an RDD of Arrow batches.
    feed: tuple[str, ...] | Any
    size: float
    repeatable: bool = True
    # For `explain`.
    note: str = ""
    sources: tuple[Plan, ...] = ()
    # Whether one core decodes a partition, so that joining partitions would leave cores idle.
    is_one_core: bool = False


class Readable:
    """A `plans.Source` that can give its rows."""

    schema: StructType
    is_stored = True
    file_format = ""

    def refresh(self, path: str) -> bool:
        """Forget its files, if a change at or below a path could affect them. Says if it could."""
        return False

    def check_can_run(self) -> None:
        """Raise if no query of it may run, even one that turns out to need none of its rows."""

    def describe(self) -> str:
        """Its name in a plan."""
        raise NotImplementedError

    def row_count(self, scan: Scan) -> float:
        """The rows that a scan has to look at."""
        raise NotImplementedError

    def facts(self, position: int) -> ColumnFacts:
        """What is known of one column."""
        return ColumnFacts()

    def read(self, scan: Scan, exchanges: "Exchanges") -> Read:
        """Cut a scan into partitions."""
        raise NotImplementedError


class Changing(Readable):
    """A table whose rows can change. Each query reads it through the plan that it has by then."""

    def current(self, engine: "Engine", context: Context) -> Plan:
        """A plan of the present rows."""
        raise NotImplementedError

    def version(self) -> object:
        """Something that differs once the rows do."""
        raise NotImplementedError


def sources_in(plan: Plan) -> Iterator[Source]:
    """The tables that a plan reads, in its subqueries too."""
    return (part.source for part in parts_of(plan) if isinstance(part, Scan))


def parts_of(plan: Plan) -> Iterator[Plan]:
    """The operators of a plan and of its subqueries."""
    for node in plan.walk():
        yield node
        for expr in node.expressions:
            for part in expr.walk() if expr.has(Has.SUBQUERY) else ():
                if isinstance(part, Subquery):
                    yield from parts_of(part.plan)


def no_rows(schema: StructType) -> Plan:
    """A plan with some columns, and nothing in them."""
    return Values(tuple(new_column(f.name, f.dataType, f.nullable) for f in schema), ())


def scan_of(source: Readable, columns: Sequence[Attribute] | None = None) -> Scan:
    """A scan of all of a table: with new columns, or with those of the plan that it stands for."""
    if columns is None:
        columns = [
            new_column(f.name, f.dataType, f.nullable).changed(metadata=f.metadata or None)
            for f in source.schema
        ]
    return Scan(tuple(columns), source, tuple(range(len(columns))))
