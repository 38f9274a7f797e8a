"""Reading Parquet."""

import glob
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from ...api.files.paths import list_files
from .. import types as t
from ..codegen.values import quote
from ..context import Context
from ..plans import ColumnFacts, Plan, Scan
from .source import Read, Readable, scan_of

if TYPE_CHECKING:
    from ..physical.exchanges import Exchanges


def read_parquet(
    context: Context, paths: Sequence[str], schema: t.StructType | None, options: Mapping[str, str]
) -> Plan:
    """The plan of one file with plain columns."""
    return scan_of(ParquetTable(list_files(paths[0], ".", recursive=False)[0].path))


class ParquetTable(Readable):
    def __init__(self, path: str) -> None:
        import os

        import pyarrow as pa
        import pyarrow.parquet as pq

        self._path = os.path.abspath(path)
        self._footer = pq.read_metadata(path)
        kinds = {pa.int32(): t.INT, pa.int64(): t.LONG, pa.date32(): t.DATE, pa.float64(): t.DOUBLE}
        self.schema = t.StructType(
            [
                t.StructField(
                    f.name,
                    t.DecimalType(f.type.precision, f.type.scale)
                    if pa.types.is_decimal(f.type)
                    else kinds.get(f.type, t.STRING),
                )
                for f in self._footer.schema.to_arrow_schema()
            ]
        )
        self._groups = [self._footer.row_group(n) for n in range(self._footer.num_row_groups)]
        self._facts: dict[int, ColumnFacts] = {}

    def describe(self) -> str:
        return "FileScan parquet"

    def row_count(self, scan: Scan) -> float:
        return float(self._footer.num_rows)

    def facts(self, position: int) -> ColumnFacts:
        if position not in self._facts:
            stats = [group.column(position).statistics for group in self._groups]
            self._facts[position] = ColumnFacts()
            if (
                stats
                and all(s and s.has_min_max for s in stats)
                and isinstance(self.schema[position].dataType, t.IntegralType | t.DateType)
            ):
                low, high = min(s.min for s in stats), max(s.max for s in stats)
                self._facts[position] = ColumnFacts(
                    low,
                    high,
                    min(getattr(high - low, "days", high - low) + 1, self._footer.num_rows),
                )
        return self._facts[position]

    def read(self, scan: Scan, exchanges: "Exchanges") -> Read:
        import os

        size = os.path.getsize(self._path)
        count = min(exchanges.capacity.partitions_for(size), len(self._groups))
        starts = [0]
        for group in self._groups:
            starts.append(starts[-1] + group.num_rows)
        listed = (
            ", ".join(f'"{self.schema[p].name}" AS c{n}' for n, p in enumerate(scan.positions))
            or "true AS c0"
        )
        texts = []
        for n in range(count):
            low, high = (
                starts[n * len(self._groups) // count],
                starts[(n + 1) * len(self._groups) // count],
            )
            where = (
                f" WHERE file_row_number >= {low} AND file_row_number < {high}" if count > 1 else ""
            )
            texts.append(
                f"(SELECT {listed} FROM read_parquet({quote(glob.escape(self._path))}, "
                f"can_have_nan = true, hive_partitioning = false){where})"
            )
        return Read(tuple(texts), size)
