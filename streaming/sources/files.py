"""A stream of the files that appear at a path. Its offsets count the records of a `FileLog`."""

import collections
import os
import sys
from collections.abc import Sequence

from ...actors.logs import job_log
from ...api.files.paths import resolve_path, split_root, url_of
from ...catalyst.context import Context
from ...catalyst.errors import AnalysisException, IllegalArgumentException, SparkRuntimeException
from ...catalyst.plans import Plan, Scan
from ...catalyst.sources.file_choice import choose_files, in_zone
from ...catalyst.sources.file_table import FileProvider, FileTable, before_pattern
from ...catalyst.sources.options import bad_option, duration_s, flag, positive_number, whole_number
from ...catalyst.sources.partition_folders import Partitioning, discover
from ...catalyst.sources.providers import ReadRequest, find_provider, missing_path
from ...catalyst.sources.source import scan_of
from ...configs.sql_table import STREAM_SCHEMA_INFERENCE
from ...storage.filesystems import InputFile, filesystem
from ...storage.journal import UnfinishedCommitError
from ..protocols import Offset, SourceRequest, StreamSource, StreamTable
from ..records import damaged
from .file_cleaning import cleaner_of
from .file_log import FileLog

_STREAM_OPTIONS = {
    *("maxfilespertrigger", "maxbytespertrigger", "latestfirst", "filenameonly", "maxfileage"),
    *("cleansource", "sourcearchivedir", "maxcachedfiles", "discardcachedinputratio"),
}
# How long a file that has gone is remembered, by the times of the files that came after it.
_MEMORY_NS = 7 * 24 * 3600 * 10**9
_LISTING_TRIES = 5


def stream_table(format_name: str, request: ReadRequest) -> StreamTable:
    """The stream of a format of files."""
    return FileStream(format_name, request)


class FileStream(StreamTable):
    """The columns are fixed when it is made, those of partition folders too."""

    def __init__(self, format_name: str, request: ReadRequest) -> None:
        if len(request.paths) != 1:
            raise missing_path()
        self.path, given = resolve_path(request.paths[0]), request.options
        self.file_format = format_name
        self.identity = f"FileStreamSource[{url_of(self.path)}]"
        self.max_files = positive_number(given, "maxFilesPerTrigger")
        self.max_bytes = positive_number(given, "maxBytesPerTrigger")
        if self.max_files and self.max_bytes:
            raise bad_option(
                "maxBytesPerTrigger", str(self.max_bytes), "left out with maxFilesPerTrigger"
            )
        self.latest_first = flag(given, "latestFirst")
        self.by_name = flag(given, "fileNameOnly")
        age_s = duration_s(given, "maxFileAge")
        # Newest first and a few at a time, the older files would all be too old for their turn.
        is_ageless = self.latest_first and (self.max_files or self.max_bytes)
        self.max_age_ns = None if is_ageless or age_s is None else int(age_s * 1e9)
        self.max_waiting = max(whole_number(given, "maxCachedFiles", sys.maxsize), 0)
        self._is_recursive = flag(given, "recursiveFileLookup")
        self.cleaner = cleaner_of(self.path, given)
        self._context = request.context
        self._options = {key: text for key, text in given.items() if key not in _STREAM_OPTIONS}
        table = self._table_now(request._replace(options=self._options))
        self.schema, self._format = table.schema, table.format

    def _table_now(self, request: ReadRequest) -> FileTable:
        provider = find_provider(self.file_format, {})
        assert isinstance(provider, FileProvider)
        may_infer = request.context.settings[STREAM_SCHEMA_INFERENCE] or self.file_format == "text"
        if request.schema is None and not may_infer:
            raise IllegalArgumentException(
                "STREAMING_SCHEMA_NOT_SPECIFIED",
                "Schema must be specified when creating a streaming source DataFrame. Call "
                f"readStream.schema(...), or set {STREAM_SCHEMA_INFERENCE.name} to true.",
            )
        try:
            plan = provider.read(request)
        except AnalysisException as error:
            is_pattern = before_pattern(self.path) != self.path
            is_early = error.condition == "UNABLE_TO_INFER_SCHEMA" and request.schema is not None
            if not (is_early or (is_pattern and error.condition == "PATH_NOT_FOUND")):
                raise
            plan = provider.read(request._replace(paths=[]))
        assert isinstance(plan, Scan)
        assert isinstance(plan.source, FileTable)
        return plan.source

    def describe(self) -> str:
        return self.identity

    def open(self, request: SourceRequest) -> StreamSource:
        return _FileSource(self, request.folder)

    def listed(self) -> list[InputFile]:
        """The files that are there now, at any depth."""
        options, tries = self._options | {"recursivefilelookup": "true"}, 0
        while True:
            try:
                return choose_files(self._context, [self.path], options, None)[0]
            except AnalysisException as error:
                if error.condition != "PATH_NOT_FOUND":
                    raise
                return []
            except SparkRuntimeException:  # A file may have been renamed under the listing.
                if (tries := tries + 1) == _LISTING_TRIES:
                    raise

    def is_too_deep(self, file: InputFile) -> bool:
        """Whether a file is in a subfolder that is not a partition."""
        below = os.path.dirname(file.path)[len(self._root(file)) :]
        return bool(below) and "=" not in below and not self._is_recursive

    def partitioning(self, files: Sequence[InputFile]) -> Partitioning:
        """What the folders of some files stand for. Raises if they do not fit the schema."""
        if self._is_recursive:
            return Partitioning([], {})
        context, base = in_zone(self._context, self._options), self._options.get("basepath")
        bases = frozenset([resolve_path(base)] if base else map(self._root, files))
        return discover(context, files, bases, {context.key(f.name): f for f in self.schema})

    def rows_of(self, files: Sequence[InputFile]) -> Plan:
        """The plan of some of the stream's files."""
        return scan_of(FileTable(self._format, self.schema, (files, self.partitioning(files))))

    def _root(self, file: InputFile) -> str:
        """The folder of a file that the stream's path matches."""
        root, names = split_root(os.path.dirname(file.path))
        return os.path.join(root, *names[: len(split_root(self.path)[1])])


class _FileSource(StreamSource):
    def __init__(self, stream: FileStream, folder: str) -> None:
        self._stream, self._folder = stream, folder
        self._key = os.path.basename if stream.by_name else str
        self._log = FileLog(folder, self._key)
        self._logged_before = self._log.last
        self._cleaned = self._log.first - 1
        self._newest_ns = max((file.modified_ns for file in self._log.seen.values()), default=0)
        # New files in the order of their turns, so that a backlog is not listed for each batch.
        self._waiting: collections.deque[InputFile] = collections.deque()
        self._present: set[str] | None = None
        self._warned: set[str] = set()
        self._is_closed_set = self._in_one_batch = False

    def stop_at_available(self, *, in_one_batch: bool) -> None:
        self._look()
        self._is_closed_set, self._in_one_batch = True, in_one_batch

    def latest_offset(self, start: Offset) -> Offset:
        done = _number(start)
        if done > self._log.last:
            raise damaged(self._folder, f"lacks the record {done} of the files that were read")
        if done < self._log.last and not self._in_one_batch:  # A run ended before it used these.
            return {"logOffset": done + 1}
        if files := self._next_files():
            # Once they are in the log, moving a stray file away would not help.
            self._stream.partitioning(files)
            self._log.add(files)
            self._newest_ns = max(self._newest_ns, *(file.modified_ns for file in files))
        return {"logOffset": self._log.last} if self._log.last > done else start

    def plan(self, start: Offset, end: Offset, context: Context) -> Plan:
        files: list[InputFile] = []
        for number in range(_number(start) + 1, _number(end) + 1):
            # An empty file may be about to get its rows, and then counts as a new one.
            logged = [file for file in self._log.batch(number) if file.size]
            files += logged if number > self._logged_before else map(self._replayed, logged)
        return self._stream.rows_of(files)

    def commit(self, end: Offset) -> None:
        number = _number(end)
        if cleaner := self._stream.cleaner:
            for each in range(self._cleaned + 1, number + 1):
                cleaner.clean([file for file in self._log.batch(each) if file.size])
            self._cleaned = number
        if (present := self._present) is not None:
            oldest_ns = self._newest_ns - (self._stream.max_age_ns or _MEMORY_NS)
            self._log.compact(
                number,
                lambda file: file.modified_ns >= oldest_ns or self._key(file.path) in present,
            )

    def _next_files(self) -> list[InputFile]:
        stream = self._stream
        is_fresh = not self._is_closed_set and (stream.latest_first or not self._has_full_batch())
        if is_fresh:
            try:
                self._look()
            except UnfinishedCommitError as error:  # On a store, its writer may be at work.
                self._warn(stream.path, f"is not read until a commit ends. {error}")
                return []
        while files := [self._waiting.popleft() for _ in range(self._batch_length())]:
            if not is_fresh:
                found = filesystem(stream.path).each(_as_it_is, files)
                files = list(filter(None, found))
            if files:
                break
        while not self._is_closed_set and len(self._waiting) > stream.max_waiting:
            self._waiting.pop()
        return files

    def _has_full_batch(self) -> bool:
        return self._batch_length() < len(self._waiting)

    def _batch_length(self) -> int:
        """How many of the waiting files the limits allow. One always fits."""
        stream, size = self._stream, 0
        if stream.max_files and not self._in_one_batch:
            return min(stream.max_files, len(self._waiting))
        if stream.max_bytes and not self._in_one_batch:
            for count, file in enumerate(self._waiting):
                if (size := size + file.size) > stream.max_bytes:
                    return max(count, 1)
        return len(self._waiting)

    def _look(self) -> None:
        files = self._stream.listed()
        self._present = {self._key(file.path) for file in files}
        new = sorted(filter(self._is_new, files), key=lambda file: (file.modified_ns, file.path))
        self._waiting = collections.deque(reversed(new) if self._stream.latest_first else new)

    def _is_new(self, file: InputFile) -> bool:
        known, age_ns = self._log.seen.get(self._key(file.path)), self._stream.max_age_ns
        if known is None:
            if self._stream.is_too_deep(file):
                folder = os.path.dirname(file.path)
                self._warn(folder, "is skipped: subfolders need the option recursiveFileLookup.")
            elif age_ns is not None and file.modified_ns < self._newest_ns - age_ns:
                self._warn(file.path, "is skipped: it is older than maxFileAge allows.")
            else:
                return True
        elif file.size and not known.size:
            return True
        elif known.path == file.path and known[1:3] != file[1:3]:
            self._warn(file.path, "has changed since it was read, and a stream reads a path once.")
        return False

    def _replayed(self, file: InputFile) -> InputFile:
        """A file that changed under its batch has failed it, and must not fail every restart."""
        now = _as_it_is(file)
        if now is None or now[1:3] == file[1:3]:
            return file
        self._warn(file.path, "has changed since its batch was first tried. It is read as it is.")
        return now

    def _warn(self, path: str, what: str) -> None:
        if path not in self._warned:
            self._warned.add(path)
            job_log.warning("%s %s", path, what)


def _as_it_is(file: InputFile) -> InputFile | None:
    return filesystem(file.path).file(file.path)


def _number(offset: Offset) -> int:
    return -1 if offset is None else int(offset["logOffset"])
