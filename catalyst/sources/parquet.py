"""Reading Parquet: the driver reads footers, and DuckDB reads rows."""

import functools
import glob
import os
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from ...api.files.paths import InputFile, local_path
from ...configs.sql_table import MAX_PARTITION_BYTES
from .. import types as t
from ..codegen.statements import _union
from ..codegen.values import quote
from ..context import Context
from ..errors import ConditionError, IllegalArgumentException, analysis_error, unsupported
from ..plans import ColumnFacts, Plan, Scan
from .file_checks import FileScanText
from .listing import Listing, check_options, flag, list_table
from .parquet_columns import Columns
from .parquet_footers import Footers, Layout, Stored, check_names, merged, read_metadata
from .parquet_splits import Piece, cut
from .parquet_statistics import column_facts
from .partition_folders import Partitioning, discover
from .partition_pruning import Pruner, lookup_text
from .source import Read, Readable, scan_of

if TYPE_CHECKING:
    from ..physical.exchanges import Exchanges

_OPTIONS = {"mergeschema", "basepath", "recursivefilelookup", "pathglobfilter"}
# Spark takes these from code that was written for other formats, and Parquet has no use for them.
_IDLE_OPTIONS = {"header", "inferschema", "sep", "delimiter", "encoding", "compression"}
_FIXED_OPTIONS = {
    "ignorecorruptfiles": "false",
    "ignoremissingfiles": "false",
    "datetimerebasemode": "corrected",
    "int96rebasemode": "corrected",
}
# Statistics come from at most this many files.
_SAMPLED_FILES = 32
_REMEMBERED_SCANS = 64


def read_parquet(
    context: Context, paths: Sequence[str], schema: t.StructType | None, options: Mapping[str, str]
) -> Plan:
    """The plan of the files that are now at some paths."""
    options = {name.lower(): value for name, value in options.items()}
    check_options(options, _OPTIONS | _IDLE_OPTIONS, _FIXED_OPTIONS)
    listing = list_table(paths, options.get("pathglobfilter"))
    files, partitioning = listing.files, Partitioning([], {})
    if not flag(options, "recursiveFileLookup"):
        given = {context.key(field.name): field for field in schema or ()}
        partitioning = discover(context, files, _bases(listing, options), given)
        if not partitioning.fields:
            files = [file for file in files if os.path.dirname(file.path) in listing.roots]
    if not files and (schema is None or listing.files):
        hint = " Set the option recursiveFileLookup to read subfolders." * bool(listing.files)
        message = f"There are no Parquet files at {', '.join(paths)}.{hint}"
        raise analysis_error("UNABLE_TO_INFER_SCHEMA", message)
    footers = Footers()
    keys = {context.key(field.name): field for field in partitioning.fields}
    if schema is None:
        sources = files if flag(options, "mergeSchema") else files[:1]
        stored = _inferred(context, [footers.of(file).layout for file in sources])
    else:
        check_names(context, schema)
        stored = [field for field in schema if context.key(field.name) not in keys]
    # A folder's value wins over a column of the same name in its files.
    fields = [keys.pop(context.key(field.name), field) for field in stored] + list(keys.values())
    check_names(context, t.StructType(partitioning.fields))
    return scan_of(ParquetTable(context, fields, files, footers, partitioning))


def _bases(listing: Listing, options: Mapping[str, str]) -> frozenset[str]:
    if "basepath" not in options:
        return listing.roots
    base = local_path(options["basepath"])
    for root in listing.roots:
        if os.path.commonpath([base, root]) != base:
            message = f"{root} is not inside the basePath {base}."
            raise IllegalArgumentException("INVALID_OPTIONS", message)
    return frozenset([base])


def _inferred(context: Context, layouts: Sequence[Layout]) -> list[t.StructField]:
    schemas: list[t.DataType] = [layout.schema for layout in dict.fromkeys(layouts)]
    for schema in schemas:
        check_names(context, schema)
    whole = functools.reduce(functools.partial(merged, context), schemas)
    assert isinstance(whole, t.StructType)
    return whole.fields


class ParquetTable(Readable):
    """Some files, as they were when they were listed."""

    def __init__(
        self,
        context: Context,
        fields: Sequence[t.StructField],
        files: Sequence[InputFile],
        footers: Footers,
        partitioning: Partitioning,
    ) -> None:
        self.schema = t.StructType(
            [t.StructField(f.name, t.as_nullable(f.dataType), True, f.metadata) for f in fields]
        )
        self.files = files
        self._footers = footers
        self._values = partitioning.values
        self._slots = {fields.index(field): n for n, field in enumerate(partitioning.fields)}
        self._pruner = Pruner(partitioning, self._slots)
        self._facts: dict[int, ColumnFacts] = {}
        self._columns = functools.cache(functools.partial(Columns, context))
        self._left = functools.lru_cache(_REMEMBERED_SCANS)(self._files_in)
        self._texts = functools.lru_cache(_REMEMBERED_SCANS)(self._partition_texts)

    def describe(self) -> str:
        return "FileScan parquet"

    def row_count(self, scan: Scan) -> float:
        # Of all folders: the optimizer applies the partition filters to this, like any other.
        return self._rows

    def facts(self, position: int) -> ColumnFacts:
        if position not in self._facts:
            is_key = position in self._slots
            self._facts[position] = (self._key_facts if is_key else self._stored_facts)(position)
        return self._facts[position]

    def read(self, scan: Scan, exchanges: "Exchanges") -> Read:
        capacity, folders = exchanges.capacity, self._pruner.folders(scan)
        files, size = self._left(folders)
        max_bytes = capacity.settings.get(MAX_PARTITION_BYTES)
        texts = self._texts(folders, scan.positions, capacity.partitions_for(size), max_bytes)
        note = ""
        if self._slots:
            filters = ", ".join(each.text for each in self._pruner.filters(scan))
            note = f" PartitionFilters: [{filters}] Files: {len(files)} of {len(self.files)}"
        return Read(texts, size, note=note)

    def _files_in(self, folders: frozenset[str] | None) -> tuple[Sequence[InputFile], int]:
        files = self.files
        if folders is not None:
            files = [file for file in files if os.path.dirname(file.path) in folders]
        return files, sum(file.size for file in files)

    def _partition_texts(
        self,
        folders: frozenset[str] | None,
        positions: tuple[int, ...],
        count: int,
        max_bytes: int | None,
    ) -> tuple[str, ...]:
        texts = []
        for pieces in cut(self._left(folders)[0], self._footers, count, max_bytes):
            text = FileScanText(f"({_union([self._select(each, positions) for each in pieces])})")
            text.files = [file for piece in pieces for file in piece.files]
            texts.append(text)
        return tuple(texts)

    def _select(self, piece: Piece, positions: Sequence[int]) -> str:
        columns, items = self._columns(piece.layout), []
        for number, position in enumerate(positions):
            if position in self._slots:
                rows = [self._values[os.path.dirname(file.path)] for file in piece.files]
                value = lookup_text([row[self._slots[position]] for row in rows], "file_index")
            else:
                value = columns.text(self.schema[position])
            items.append(f"{value} AS c{number}")
        paths = ", ".join([_path_text(file.path) for file in piece.files])
        text = (
            f"SELECT {', '.join(items) or 'true AS c0'} FROM read_parquet([{paths}], "
            f"can_have_nan = true, hive_partitioning = false) f({columns.aliases})"
        )
        if rows_wanted := piece.rows:
            text += f" WHERE file_row_number BETWEEN {rows_wanted[0]} AND {rows_wanted[-1]}"
        return text

    @functools.cached_property
    def _sample(self) -> list[tuple[InputFile, Layout, list[Any]]]:
        """Files from the first to the last, each with its row groups."""
        last, sample = len(self.files) - 1, []
        places = {last * n // (_SAMPLED_FILES - 1) for n in range(_SAMPLED_FILES)}
        for file in [self.files[place] for place in sorted(places) if self.files]:
            try:
                metadata = read_metadata(file)
            except ConditionError:  # It is an error only for a scan that needs this file.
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

    def _key_facts(self, position: int) -> ColumnFacts:
        values = {row[self._slots[position]].value for row in self._values.values()} - {None}
        return ColumnFacts(min(values, default=None), max(values, default=None), len(values))


def _path_text(path: str) -> str:
    pattern = glob.escape(path)
    if pattern != path and "\\" in path:
        # In a pattern, DuckDB takes a backslash for the end of a folder's name.
        raise unsupported(f"a path with both a backslash and one of * ? [, as {path} has")
    return quote(pattern)
