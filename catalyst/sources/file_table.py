"""The source and the sink that all formats of files share."""

import functools
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from ...api.files.paths import InputFile, is_within, resolve_path
from ...configs import sql_table as sql
from .. import types as t
from ..errors import analysis_error
from ..plans import ColumnFacts, Plan, Scan
from .file_choice import choose_files
from .file_format import FileFormat
from .file_guards import FileGuard
from .file_scan import FileScan
from .file_splits import split_rdd
from .options import flag, own_options
from .partition_folders import Partitioning
from .providers import ReadRequest, WriteRequest
from .schemas import check_names
from .source import Read, Readable, scan_of

if TYPE_CHECKING:
    from ..physical.exchanges import Exchanges

__all__ = ["FileProvider", "FileTable", "split_rdd"]


_Found = tuple[Sequence[InputFile], Partitioning]


class FileProvider:
    """The provider of a format of files."""

    def __init__(self, format_class: type[FileFormat]) -> None:
        self.format_class = format_class

    def read(self, request: ReadRequest) -> Plan:
        """The plan of the files that are now at some paths."""
        engine, context, paths, given, options = request
        file_format = self.reading_format(request)
        found = files, partitioning = choose_files(context, paths, options, given)
        keys = {context.key(field.name): field for field in partitioning.fields}
        check_names(context, t.StructType(partitioning.fields))
        if given is not None:
            check_names(context, given)
            given = t.StructType([field for field in given if context.key(field.name) not in keys])
        elif not files and not file_format.has_fixed_schema:
            message = (
                f"There are no {file_format.name} files at "
                f"{', '.join(paths) or 'any path: none was given'}."
            )
            raise analysis_error("UNABLE_TO_INFER_SCHEMA", message)
        stored = file_format.schema(engine, files, given)
        check_names(context, stored)
        # A folder's value wins over a column of the same name in its files.
        fields = [keys.pop(context.key(f.name), f) for f in stored] + list(keys.values())
        schema = t.StructType(
            [t.StructField(f.name, t.as_nullable(f.dataType), True, f.metadata) for f in fields]
        )
        places = [resolve_path(path) for path in paths]
        find = functools.partial(choose_files, context, places, options, schema)
        return scan_of(FileTable(file_format, schema, found, places, find))

    def reading_format(self, request: ReadRequest) -> FileFormat:
        """The format, with the options of a read."""
        context, options = request.context, request.options
        file_format = self.format_class(context, own_options(options))
        file_format.guard = FileGuard(
            flag(options, "ignoreCorruptFiles", context.settings[sql.IGNORE_CORRUPT_FILES]),
            flag(options, "ignoreMissingFiles", context.settings[sql.IGNORE_MISSING_FILES]),
        )
        return file_format

    def write(self, request: WriteRequest) -> None:
        """Save a plan's rows in a folder."""
        from .file_writer import write_files

        write_files(self.format_class, request)


class FileTable(Readable):
    """The files that were found at some paths. Only `refresh` makes it look again."""

    def __init__(
        self,
        file_format: FileFormat,
        schema: t.StructType,
        found: _Found,
        paths: Sequence[str] = (),
        find: Callable[[], _Found] | None = None,
    ) -> None:
        self.format = file_format
        self.file_format = file_format.name.lower()
        self.schema = schema
        self._paths = paths
        self._find = find or (lambda: found)
        self._scan: FileScan | None = file_format.scan(schema, *found)

    @property
    def current(self) -> FileScan:
        """The files, listed again if they have been refreshed."""
        if self._scan is None:
            self._scan = self.format.scan(self.schema, *self._find())
        return self._scan

    def refresh(self, path: str) -> bool:
        """Forget the files, if a change at or below a path could affect them. Says if it could."""
        fixed = [before_pattern(own) for own in self._paths]
        affected = any(is_within(own, path) or is_within(path, own) for own in fixed)
        if affected:
            self._scan = None
        return affected

    def describe(self) -> str:
        return f"FileScan {self.file_format}"

    def row_count(self, scan: Scan) -> float:
        return self.current.row_count(scan)

    def facts(self, position: int) -> ColumnFacts:
        return self.current.facts(position)

    def read(self, scan: Scan, exchanges: "Exchanges") -> Read:
        return self.current.read(scan, exchanges)


def before_pattern(path: str) -> str:
    """The folder that holds all matches of a pattern. A plain path is given back."""
    first = min((path.index(mark) for mark in "*?[{" if mark in path), default=None)
    return path if first is None else path[:first].rpartition("/")[0]
