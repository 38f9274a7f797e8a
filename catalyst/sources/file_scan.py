"""A scan of some files: their folders are pruned, and tasks decode the splits of the others."""

import functools
import os
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from ...api.engine.evaluation import Evaluation
from ...api.engine.steps import OPERATOR
from ...api.files.paths import InputFile
from ...api.rdd import RDD
from .. import types as t
from ..codegen.values import render_literal
from ..expressions import Expr, Literal
from ..optimizer.estimates import width_of
from ..plans import ColumnFacts, Scan
from .file_facts import FACTS, ROW_INDEX
from .file_format import FileFormat, FileSplit, SplitReader
from .file_guards import FileGuard
from .file_splits import cut_files
from .partition_folders import Partitioning
from .partition_pruning import Pruner
from .source import Read, Readable

if TYPE_CHECKING:
    from ..physical.exchanges import Exchanges

_REMEMBERED_SCANS = 64


class FileScan(Readable):
    """Some files, as they were when they were listed. Positions past the schema are `FACTS`."""

    def __init__(
        self,
        file_format: FileFormat,
        schema: t.StructType,
        files: Sequence[InputFile],
        partitioning: Partitioning,
    ) -> None:
        self.format = file_format
        self.file_format = file_format.name.lower()
        self.schema = schema
        self.files = files
        key = file_format.context.key
        slots = {key(field.name): slot for slot, field in enumerate(partitioning.fields)}
        # For the position of each partition column, its number among those.
        self._slots = {n: slots[key(f.name)] for n, f in enumerate(schema) if key(f.name) in slots}
        self._values = partitioning.values
        self._pruner = Pruner(partitioning, self._slots)
        self._facts: dict[int, ColumnFacts] = {}
        self._left = functools.lru_cache(_REMEMBERED_SCANS)(self._files_in)

    def describe(self) -> str:
        return f"FileScan {self.file_format}"

    def row_count(self, scan: Scan) -> float:
        # Of all folders: the optimizer applies the partition filters to this, like any other.
        return self._rows

    def facts(self, position: int) -> ColumnFacts:
        if position >= len(self.schema):
            return ColumnFacts()
        if position not in self._facts:
            is_key = position in self._slots
            self._facts[position] = (self._key_facts if is_key else self._stored_facts)(position)
        return self._facts[position]

    def read(self, scan: Scan, exchanges: "Exchanges") -> Read:
        folders = self._pruner.folders(scan)
        files, size = self._left(folders)
        note = ""
        if self._slots:
            filters = ", ".join(each.text for each in self._pruner.filters(scan))
            note = f" PartitionFilters: [{filters}] Files: {len(files)} of {len(self.files)}"
        return Read(self._feed(scan, folders, exchanges), size, note=note, is_one_core=True)

    @functools.cached_property
    def _rows(self) -> float:
        size = sum(map(self.format.decoded_bytes, self.files))
        return size / max(sum(width_of(field.dataType) for field in self.schema), 1)

    def _stored_facts(self, position: int) -> ColumnFacts:
        return ColumnFacts()

    def _key_facts(self, position: int) -> ColumnFacts:
        values = {row[self._slots[position]].value for row in self._values.values()} - {None}
        return ColumnFacts(min(values, default=None), max(values, default=None), len(values))

    def _files_in(self, folders: frozenset[str] | None) -> tuple[Sequence[InputFile], int]:
        files = self.files
        if folders is not None:
            files = [file for file in files if os.path.dirname(file.path) in folders]
        return files, sum(file.size for file in files)

    def _is_constant(self, position: int) -> bool:
        """Whether all the rows of a split have one value there."""
        if position < len(self.schema):
            return position in self._slots
        return FACTS[position - len(self.schema)] is not ROW_INDEX

    def _constant(self, position: int, split: FileSplit) -> Literal:
        if position in self._slots:
            return self._values[os.path.dirname(split.file.path)][self._slots[position]]
        return FACTS[position - len(self.schema)].literal(split)

    def _feed(self, scan: Scan, folders: frozenset[str] | None, exchanges: "Exchanges") -> Any:
        """What a `Read` takes."""
        constants = list(filter(self._is_constant, scan.positions))
        decoded = sorted(set(scan.positions) - set(constants))
        stored = [n for n in range(len(self.schema)) if n not in self._slots]
        places = {position: place for place, position in enumerate(stored)}
        reader = self.format.reader(
            t.as_stored(t.StructType([self.schema[n] for n in stored])),
            [places.get(position, len(stored)) for position in decoded],
            self._hints(scan, places),
        )
        partitions = [
            [
                (split, [render_literal(self._constant(n, split)) for n in constants])
                for split in part
            ]
            for part in cut_files(exchanges, self.format, self._left(folders)[0])
        ]
        if not partitions:
            return ()
        order = list(map([*decoded, *constants].index, scan.positions))
        types = [column.type for column in scan.columns]
        task = _ScanTask(reader, self.format.guard, len(decoded), order, types)
        context = exchanges.stages.context
        splits: RDD[Any] = RDD(context, context._session.collection(partitions, self.describe()))
        return splits._then(OPERATOR, task.batches)

    def _hints(self, scan: Scan, stored: dict[int, int]) -> list[Expr]:
        """The filters on what the files hold, with the columns named as in the schema."""
        named: dict[int, Expr] = {
            column.id: column.changed(name=self.schema[position].name)
            for column, position in zip(scan.columns, scan.positions, strict=True)
            if position in stored
        }
        return [each.substitute(named) for each in scan.filters if each.references <= named.keys()]


class _ScanTask(NamedTuple):
    """`order` picks the scan's columns from the `decoded` ones, followed by the constants."""

    reader: SplitReader
    guard: FileGuard
    decoded: int
    order: Sequence[int]
    types: Sequence[t.DataType]

    def batches(
        self, _: int, given: Iterator[tuple[FileSplit, list[str]]], evaluation: Evaluation
    ) -> Iterator[Any]:
        import pyarrow as pa

        from ..execution.layout import arrow_schema, conformed

        splits, texts = zip(*given, strict=True)
        schema, constants = arrow_schema(self.types), _evaluated(texts)
        for number, split in enumerate(splits):
            evaluation.env.counts.input_bytes += split.end - split.start
            with self.guard.reading(split.file):
                for batch in self.reader(split):
                    if self.order:
                        repeated = [pa.repeat(each[number], batch.num_rows) for each in constants]
                        columns = batch.columns[: self.decoded] + repeated
                        batch = pa.RecordBatch.from_arrays(
                            [columns[n] for n in self.order], schema.names
                        )
                    yield conformed(batch if self.order else batch.select([]), schema)


def _evaluated(rows: Sequence[Sequence[str]]) -> list[Any]:
    """The columns of some rows of constants in DuckDB's words."""
    if not rows[0]:
        return []
    from ..execution.database import fetch_all

    listed = ", ".join(f"({', '.join(row)})" for row in rows)
    columns: list[Any] = fetch_all(f"FROM (VALUES {listed})", {}, ()).columns
    return columns
