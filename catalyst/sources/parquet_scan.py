"""A scan of local Parquet files is part of its stage's statement. Footers give the estimates."""

import functools
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from ...api.files.paths import InputFile, is_remote
from ...configs.sql_table import MAX_PARTITION_BYTES
from .. import types as t
from ..codegen.statements import _union
from ..errors import ConditionError
from ..plans import ColumnFacts, Scan
from .file_checks import FileScanText
from .file_format import FileFormat
from .file_guards import DamagedFileError, FileGuard
from .file_scan import FileScan
from .parquet_columns import Columns
from .parquet_footers import Footers, Layout, Stored, read_metadata
from .parquet_splits import Piece, cut
from .parquet_statistics import column_facts
from .partition_folders import Partitioning
from .partition_pruning import lookup_text

if TYPE_CHECKING:
    from ..physical.exchanges import Exchanges

# Statistics come from at most this many files.
_SAMPLED_FILES = 32
_SAMPLED_REMOTE_FILES = 3
_REMEMBERED_SCANS = 64


class ParquetScan(FileScan):
    """Remote files, and those that may have to be skipped, are read by splits as others are."""

    def __init__(
        self,
        file_format: FileFormat,
        schema: t.StructType,
        files: Sequence[InputFile],
        partitioning: Partitioning,
        footers: Footers,
    ) -> None:
        super().__init__(file_format, schema, files, partitioning)
        self._footers = footers
        self._is_local = not any(is_remote(file.path) for file in files)
        self._columns = functools.cache(functools.partial(Columns, file_format.context))
        self._texts = functools.lru_cache(_REMEMBERED_SCANS)(self._partition_texts)

    def _feed(self, scan: Scan, folders: frozenset[str] | None, exchanges: "Exchanges") -> Any:
        if not self._is_local or self.format.guard != FileGuard():
            return super()._feed(scan, folders, exchanges)
        capacity = exchanges.capacity
        count = capacity.partitions_for(self._left(folders)[1])
        max_bytes = capacity.settings.get(MAX_PARTITION_BYTES)
        return self._texts(folders, scan.positions, count, max_bytes)

    def _partition_texts(
        self,
        folders: frozenset[str] | None,
        positions: tuple[int, ...],
        count: int,
        max_bytes: int | None,
    ) -> tuple[str, ...]:
        texts, files = [], self._left(folders)[0]
        for file in files:
            if file not in self._footers:
                with self.format.guard.reading(file):
                    self._footers.of(file)
        for pieces in cut(files, self._footers, count, max_bytes):
            text = FileScanText(f"({_union([self._select(each, positions) for each in pieces])})")
            text.files = [file for piece in pieces for file in piece.files]
            texts.append(text)
        return tuple(texts)

    def _select(self, piece: Piece, positions: Sequence[int]) -> str:
        columns, values = self._columns(piece.layout), []
        for position in positions:
            if self._is_constant(position):
                constants = [self._constant(position, split) for split in piece.splits]
                values.append(lookup_text(constants, "file_index"))
            else:
                is_stored = position < len(self.schema)
                values.append(columns.text(self.schema[position] if is_stored else None))
        return columns.select(values, [file.path for file in piece.files], piece.rows)

    @functools.cached_property
    def _sample(self) -> list[tuple[InputFile, Layout, list[Any]]]:
        """Files from the first to the last, each with its row groups."""
        last, sample = len(self.files) - 1, []
        count = _SAMPLED_FILES if self._is_local else _SAMPLED_REMOTE_FILES
        places = {last * n // (count - 1) for n in range(count)}
        for file in [self.files[place] for place in sorted(places) if self.files]:
            try:
                metadata = read_metadata(file)
            except (
                ConditionError,
                DamagedFileError,
                OSError,
            ):  # Only a scan that needs this file minds.
                continue
            groups = [metadata.row_group(n) for n in range(metadata.num_row_groups)]
            sample.append((file, self._footers.of(file, metadata).layout, groups))
        return sample

    @functools.cached_property
    def _rows(self) -> float:
        rows: int = sum(group.num_rows for _, _, groups in self._sample for group in groups)
        return rows * self._left(None)[1] / max(sum(file.size for file, _, _ in self._sample), 1)

    def _stored_facts(self, position: int) -> ColumnFacts:
        field, chunks = self.schema[position], []
        for file, layout, groups in self._sample:
            stored = self._columns(layout).stored(field.name)
            if isinstance(stored, Stored) and stored.kind == field.dataType:
                chunks += [(file.path, group.column(stored.leaf)) for group in groups]
        return column_facts(field.dataType, chunks, self._rows)
