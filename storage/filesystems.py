"""What minispark asks of the place that holds users' files, and how a local disk does it.

A path is text: an absolute local path, or a URL such as `s3a://bucket/key`. It never holds a
credential, so it can go anywhere. `os.path.join`, `dirname` and `basename` work on both.
"""

import contextlib
import fcntl
import io
import os
import shutil
import stat
from collections.abc import Callable, Iterable, Iterator
from typing import Any, BinaryIO, NamedTuple, Protocol, TypeVar

from ..configs.units import GIB
from ..errors import SparkException, SparkRuntimeException

T = TypeVar("T")
U = TypeVar("U")
NameTest = Callable[[str], bool]

FOLDER_SIZE = -1
# A pipe, a device or a broken link.
SPECIAL_SIZE = -2
# The most that S3 copies in one request. A larger file is read and written again.
MAX_COPY_BYTES = 5 * GIB
_READ_AGAIN = "Make the RDD or DataFrame again to read the files that are there now."


class StoreError(SparkException):
    """A store cannot be reached, or has failed a request."""


class AccessDeniedError(StoreError):
    """A store does not allow a request."""


class InputFile(NamedTuple):
    """A file, or a folder, as it was when it was listed."""

    path: str
    size: int
    modified_ns: int
    # A store's tag for the contents, if that is known.
    version: str = ""

    @property
    def is_folder(self) -> bool:
        """Whether this holds other files."""
        return self.size == FOLDER_SIZE


class FileSystem(Protocol):
    """What is missing raises `FileNotFoundError`, unless a method says otherwise."""

    def stat(self, path: str) -> InputFile | None:
        """What is at a path, if anything."""

    def file(self, path: str) -> InputFile | None:
        """The file at a path, with its version."""

    def children(self, folder: str, wanted: NameTest) -> list[InputFile]:
        """Some of what a folder holds, by name. Nothing, if there is no such folder."""

    def walk(self, folder: str, skipped: NameTest) -> list[InputFile]:
        """All below a folder, by name. A skipped folder is given, but not what it holds."""

    def pinned(self, files: list[InputFile]) -> list[InputFile]:
        """Listed files, with versions where a size and a time could miss a change."""

    def open(self, file: InputFile) -> BinaryIO:
        """A seekable reader, which raises rather than give bytes of another version."""

    def create(self, path: str) -> BinaryIO:
        """A writer of a new file."""

    def make_folders(self, folder: str) -> None:
        """Make it possible to create files in a folder."""

    def publish(self, source: InputFile, target: str) -> None:
        """Make a file appear whole under another name. The source may remain."""

    def delete(self, path: str) -> None:
        """Remove a file, if it is there."""

    def delete_folder(self, folder: str) -> None:
        """Remove a folder and all that it holds, if it is there."""

    def prune(self, folder: str) -> None:
        """Remove a folder if it holds no file."""

    def each(self, function: Callable[[T], U], items: Iterable[T]) -> list[U]:
        """The results of independent calls, made side by side if they would wait on a network."""


def is_remote(path: str) -> bool:
    """Whether a resolved path is a URL."""
    return not path.startswith("/")


def filesystem(path: str) -> FileSystem:
    """The file system of a resolved path."""
    if not is_remote(path):
        return _LOCAL
    from .object_stores import store_of

    return store_of(path)


def check_same(listed: InputFile, now: InputFile | None) -> InputFile:
    """Raise unless a file is as it was."""
    if now is None:
        message = f"{listed.path} no longer exists, or this machine cannot see it. {_READ_AGAIN}"
        raise SparkRuntimeException("FAILED_READ_FILE.FILE_NOT_EXIST", message)
    if listed[1:3] != now[1:3] or listed.version not in ("", now.version):
        message = f"{listed.path} has changed since it was listed. {_READ_AGAIN}"
        raise SparkRuntimeException("FAILED_READ_FILE.NO_HINT", message)
    return now


class LocalFiles:
    """Local and mounted folders."""

    def stat(self, path: str) -> InputFile | None:
        try:
            return _described(path, os.stat(path))
        except (FileNotFoundError, NotADirectoryError):
            return InputFile(path, SPECIAL_SIZE, 0) if os.path.islink(path) else None

    def file(self, path: str) -> InputFile | None:
        found = self.stat(path)
        return found if found and found.size >= 0 else None

    def children(self, folder: str, wanted: NameTest) -> list[InputFile]:
        try:
            names = sorted(filter(wanted, os.listdir(folder)))
        except (FileNotFoundError, NotADirectoryError):
            return []
        return list(filter(None, [self.stat(os.path.join(folder, name)) for name in names]))

    def walk(self, folder: str, skipped: NameTest) -> list[InputFile]:
        return list(self._walk(folder, skipped))

    def _walk(self, folder: str, skipped: NameTest) -> Iterator[InputFile]:
        with os.scandir(folder) as found:
            entries = sorted(found, key=lambda entry: entry.name)
        for entry in entries:
            if entry.is_dir():
                yield InputFile(entry.path, FOLDER_SIZE, 0)
                if not skipped(entry.name):
                    yield from self._walk(entry.path, skipped)
            elif not skipped(entry.name):
                yield _described(entry.path, entry.stat())

    def pinned(self, files: list[InputFile]) -> list[InputFile]:
        return files

    def open(self, file: InputFile) -> BinaryIO:
        return io.BufferedReader(_WatchedFile(file))

    def create(self, path: str) -> BinaryIO:
        return open(path, "wb")

    def make_folders(self, folder: str) -> None:
        os.makedirs(folder, exist_ok=True)

    def publish(self, source: InputFile, target: str) -> None:
        os.rename(source.path, target)

    def delete(self, path: str) -> None:
        with contextlib.suppress(FileNotFoundError):
            os.unlink(path)

    def delete_folder(self, folder: str) -> None:
        # Renamed first: a straggler then has no folder in which to start another file.
        doomed = folder + "-removed"
        with contextlib.suppress(OSError):
            os.rename(folder, doomed)
        shutil.rmtree(doomed, ignore_errors=True)

    def prune(self, folder: str) -> None:
        with contextlib.suppress(OSError):
            os.rmdir(folder)

    def each(self, function: Callable[[T], U], items: Iterable[T]) -> list[U]:
        return [function(item) for item in items]


_LOCAL = LocalFiles()


def _described(path: str, info: os.stat_result) -> InputFile:
    if stat.S_ISREG(info.st_mode):
        return InputFile(path, info.st_size, info.st_mtime_ns)
    return InputFile(path, FOLDER_SIZE if stat.S_ISDIR(info.st_mode) else SPECIAL_SIZE, 0)


class _WatchedFile(io.FileIO):
    """Looks at the file after each read, so that no byte of another version is handed on."""

    def __init__(self, listed: InputFile) -> None:
        super().__init__(listed.path)
        self._listed = listed

    def readinto(self, buffer: Any, /) -> int:
        return self._checked(super().readinto(buffer)) or 0

    def readall(self) -> bytes:
        return self._checked(super().readall())

    def _checked(self, result: T) -> T:
        check_same(self._listed, _described(self._listed.path, os.fstat(self.fileno())))
        return result


@contextlib.contextmanager
def locked_folder(folder: str) -> Iterator[None]:
    """Take turns at a local folder. The lock ends with its process, however that ends."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        with contextlib.suppress(OSError):  # Some mounted file systems have no locks.
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)
