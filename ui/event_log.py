"""The event log: a header, and then one line of JSON for each record.

It is only ever appended to, so it can be read while it is written and after its driver has been
killed. Compressed, each write is a gzip member of its own.
"""

import contextlib
import functools
import os
import re
import threading
import typing
import zlib
from collections.abc import Iterator
from typing import NamedTuple

import msgspec

from ..configs import table
from .folding import Folder
from .log_writer import FORMAT, GZIP, SUFFIXES, VERSION, log_folder
from .model import Application, LogUnavailableError
from .records import ApplicationStarted, Record

DEFAULT_FOLDER = str(table.EVENT_LOG_DIR.default)

_READ_BYTES = 32 << 10
_MAX_LINE_BYTES = 64 << 20
_TAIL_BYTES = 128
_END = re.compile(rb'\["ApplicationEnded",\[(\d+\.\d+)\]\]\n')
_KINDS = {kind.__name__: kind for kind in typing.get_args(Record)}
_LINE = msgspec.json.Decoder(tuple[str, msgspec.Raw])


class EventLogError(Exception):
    """A file or a folder of event logs cannot be read. The message says which, and why."""


class _Header(msgspec.Struct):
    format: str
    version: int


class LogSummary(NamedTuple):
    """What a list of applications shows. With an `error`, only `path` and `id` mean anything."""

    path: str
    id: str
    name: str = ""
    user: str = ""
    started: float = 0.0
    ended: float | None = None
    updated: float = 0.0
    error: str = ""


def list_logs(folder: str) -> list[LogSummary]:
    """The event logs in a folder, newest first. Only the two ends of each file are read."""
    folder = log_folder(folder)
    try:
        names = [name for name in os.listdir(folder) if name.endswith(SUFFIXES)]
    except OSError as error:
        raise EventLogError(f"The folder {folder} cannot be read: {error.strerror}.") from None
    summaries = [_summary(os.path.join(folder, name)) for name in sorted(names)]
    return sorted(summaries, key=lambda summary: summary.started, reverse=True)


def _summary(path: str) -> LogSummary:
    try:
        first = _Reader(path).first()
        with _opened(path) as file:
            status = os.fstat(file.fileno())
            file.seek(max(status.st_size - _TAIL_BYTES, 0))
            end = _END.search(file.read())
    except EventLogError as error:
        return LogSummary(path, os.path.basename(path).partition(".")[0], error=str(error))
    ended = float(end[1]) if end else None
    updated = ended or status.st_mtime
    return LogSummary(path, first.id, first.name, first.user, first.time, ended, updated)


class Replay:
    """The `Source` of one event log. Each `reading` takes in what has been written since."""

    def __init__(self, path: str) -> None:
        self._reader = _Reader(path)
        self._folder = Folder()
        self._lock = threading.Lock()
        self._damage: EventLogError | None = None
        self._folder.add([self._reader.first()])
        self._catch_up()

    @contextlib.contextmanager
    def reading(self) -> Iterator[Application]:
        """The model, as far as the log goes now."""
        with self._lock:
            self._catch_up()
            yield self._folder.application

    def executor_log(self, executor_id: str) -> str:
        """Always refuses."""
        raise LogUnavailableError(
            "An event log does not hold the logs of executors. Look in the worker's log folder."
        )

    def _catch_up(self) -> None:
        if self._damage is None and self._folder.application.ended is None:
            try:
                self._folder.add(self._reader.records())
            except EventLogError as error:
                self._damage = error
            except (LookupError, ValueError, OverflowError, MemoryError):
                self._damage = self._reader.damaged("it does not fit the records before it")
        if self._damage:
            raise EventLogError(str(self._damage))


class _Reader:
    """Gives each complete line once, and keeps an unfinished one for the next call."""

    def __init__(self, path: str) -> None:
        self._path = path
        self._offset = 0
        self._inflater = zlib.decompressobj(GZIP) if path.endswith(".gz") else None
        self._unfinished = bytearray()
        self._ready: Iterator[bytes] = iter(())
        self._line_number = 0

    def first(self) -> ApplicationStarted:
        """Check the header, and read the record after it."""
        try:
            header = msgspec.json.decode(next(self._lines(), b""), type=_Header)
        except ValueError:
            header = None
        if header is None or header.format != FORMAT:
            raise EventLogError(f"{self._path} is not an event log of minispark.")
        if header.version != VERSION:
            raise EventLogError(
                f"{self._path} has version {header.version} of the event log's format, and this "
                f"minispark reads version {VERSION}. Open it with the release that wrote it."
            )
        record = next(self.records(), None)
        if not isinstance(record, ApplicationStarted):
            raise self.damaged("the start of the application is missing")
        return record

    def records(self) -> Iterator[Record]:
        """The records that have not been given yet."""
        for line in self._lines():
            try:
                kind, fields = _LINE.decode(line)
                record = _decoder(kind).decode(fields)
            except ValueError as error:
                raise self.damaged(str(error)) from None
            yield record

    def damaged(self, why: str) -> EventLogError:
        """The error for the line that was read last."""
        return EventLogError(f"{self._path} is damaged at line {self._line_number}: {why}.")

    def _lines(self) -> Iterator[bytes]:
        with _opened(self._path) as file:
            file.seek(self._offset)
            while True:
                for line in self._ready:
                    self._line_number += 1
                    yield line
                if not (piece := file.read(_READ_BYTES)):
                    return
                self._offset += len(piece)
                lines, newline, rest = self._inflated(piece).rpartition(b"\n")
                if newline:
                    self._ready = iter((bytes(self._unfinished) + lines).split(b"\n"))
                    self._unfinished.clear()
                self._unfinished += rest
                if len(self._unfinished) > _MAX_LINE_BYTES:
                    raise self.damaged("the next line does not end")

    def _inflated(self, piece: bytes) -> bytes:
        if self._inflater is None:
            return piece
        parts = []
        while piece:
            try:
                parts.append(self._inflater.decompress(piece))
            except zlib.error:
                raise self.damaged("what follows cannot be decompressed") from None
            piece = self._inflater.unused_data
            if self._inflater.eof:
                self._inflater = zlib.decompressobj(GZIP)
        return b"".join(parts)


@functools.lru_cache(maxsize=len(_KINDS))
def _decoder(kind: str) -> "msgspec.json.Decoder[Record]":
    if kind not in _KINDS:
        raise ValueError(f"there is no record called {kind!r:.60}")
    return msgspec.json.Decoder(_KINDS[kind])


@contextlib.contextmanager
def _opened(path: str) -> Iterator[typing.BinaryIO]:
    try:
        with open(path, "rb") as file:
            yield file
    except OSError as error:
        raise EventLogError(f"{path} cannot be read: {error.strerror}.") from None
