"""Tables that come from Python: Arrow data on the driver, and RDDs of Arrow batches."""

import functools
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from ...api.engine.recipes import share
from ...api.engine.steps import OPERATOR
from ...api.rdd import RDD
from ...configs.sql_table import LEAF_PARALLELISM
from ..execution.stored_columns import decode_columns, encode_columns
from ..plans import ColumnFacts, Plan, Scan
from ..types import StructType
from .source import Read, Readable, scan_of

if TYPE_CHECKING:
    from ..physical.exchanges import Exchanges

_BATCH_ROWS = 64 * 1024
# Nothing is known of an RDD, so it is taken for a large table until it has been measured.
_ROWS_PER_RDD_PARTITION = 10_000_000


def table_plan(table: Any, schema: StructType) -> Plan:
    """The plan of an Arrow table in the physical layout."""
    return scan_of(LocalTable(table, schema))


def rdd_plan(batches: RDD[Any], schema: StructType) -> Plan:
    """The plan of an RDD of Arrow batches in the physical layout."""
    return scan_of(BatchRdd(batches, schema))


def decoded(stored: RDD[Any], scan: Scan) -> RDD[Any]:
    """The batches of a scan, from an RDD of what `encode_columns` gives."""
    types = [column.type for column in scan.columns]
    return stored._then(OPERATOR, functools.partial(decode_columns, types, scan.positions))


class LocalTable(Readable):
    """Sent to executors when it is first read, and only once."""

    def __init__(self, table: Any, schema: StructType) -> None:
        self.schema = schema
        self._table = table
        self._sent: dict[int, RDD[Any]] = {}

    def describe(self) -> str:
        return "LocalTableScan"

    def row_count(self, scan: Scan) -> float:
        return float(self._table.num_rows)

    def facts(self, position: int) -> ColumnFacts:
        return ColumnFacts(width=self._table.column(position).nbytes / max(self._table.num_rows, 1))

    def read(self, scan: Scan, exchanges: "Exchanges") -> Read:
        table, capacity = self._table, exchanges.capacity
        count = max(
            min(
                capacity.settings.get(LEAF_PARALLELISM) or capacity.partitions_for(table.nbytes),
                table.num_rows,
            ),
            1,
        )
        if count not in self._sent:
            types = [field.dataType for field in self.schema]
            cuts = [share(table.num_rows, count, partition) for partition in range(count)]
            parts = (
                encode_columns(types, iter(table.slice(start, end - start).to_batches(_BATCH_ROWS)))
                for start, end in cuts
            )
            context = exchanges.stages.context
            self._sent[count] = RDD(
                context, context._session.collection(map(list, parts), "createDataFrame")
            )
        return Read(decoded(self._sent[count], scan), table.nbytes)


def _selected(positions: Sequence[int], batches: Iterator[Any]) -> Iterator[Any]:
    return (batch.select(positions) for batch in batches)


class BatchRdd(Readable):
    """User code makes the rows, so a rerun may not give the same."""

    is_stored = False

    def __init__(self, batches: RDD[Any], schema: StructType) -> None:
        self.schema = schema
        self._batches = batches

    def describe(self) -> str:
        return "Scan ExistingRDD"

    def row_count(self, scan: Scan) -> float:
        return float(_ROWS_PER_RDD_PARTITION * self._batches.getNumPartitions())

    def read(self, scan: Scan, exchanges: "Exchanges") -> Read:
        selected = self._batches.mapPartitions(functools.partial(_selected, list(scan.positions)))
        return Read(selected, self.row_count(scan) * len(scan.columns), repeatable=False)
