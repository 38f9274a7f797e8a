"""Files behind a URL: S3 through pyarrow, and any other scheme through fsspec."""

import contextlib
import io
import os
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any, BinaryIO, TypeVar, cast

from ..configs.units import KIB, MIB
from ..errors import PySparkException
from .filesystems import AccessDeniedError, InputFile, NameTest, StoreError, check_same

T = TypeVar("T")
U = TypeVar("U")

S3_SCHEMES = ("s3", "s3a", "s3n")
SECOND_NS = 10**9
_PARALLEL_REQUESTS = 16
_THREADS = "minispark-store"
# S3 refuses a client whose clock is further from its own.
_MAX_SKEW_NS = 15 * 60 * SECOND_NS
_FIRST_FETCH_BYTES = 128 * KIB
_MAX_READ_AHEAD_BYTES = 8 * MIB


def store_of(url: str) -> "ObjectStore":
    """The store that holds a path."""
    scheme, _, rest = url.partition("://")
    if scheme in S3_SCHEMES:
        from .s3 import bucket_store

        return bucket_store(rest.partition("/")[0])
    from .fsspec_store import FsspecStore

    return FsspecStore(url)


class ObjectStore:
    """The part of a `FileSystem` that all stores share. Their times are whole seconds."""

    def stat(self, path: str) -> InputFile | None:
        raise NotImplementedError

    def make_folders(self, folder: str) -> None:
        raise NotImplementedError

    def publish(self, source: InputFile, target: str) -> None:
        raise NotImplementedError

    def delete(self, path: str) -> None:
        raise NotImplementedError

    def delete_folder(self, folder: str) -> None:
        raise NotImplementedError

    def prune(self, folder: str) -> None:
        raise NotImplementedError

    def _list(self, folder: str, recursive: bool) -> list[InputFile]:
        """What is in or below a folder, in any order."""
        raise NotImplementedError

    def _source(self, path: str) -> tuple[InputFile, Callable[[int, int], bytes]]:
        """A file as it is now, and a function from a start and a length to its bytes."""
        raise NotImplementedError

    def _sink(self, path: str) -> Any:
        """Something with `write` and `close`."""
        raise NotImplementedError

    def _explained(self, path: str, error: Exception) -> Exception:
        return StoreError(f"{path}: {type(error).__name__}: {error}")

    @contextlib.contextmanager
    def requesting(self, path: str) -> Iterator[None]:
        """Clients raise all kinds of errors. None must pass for damage in a file."""
        try:
            yield
        except (FileNotFoundError, PySparkException):
            raise
        except PermissionError as error:
            raise AccessDeniedError(f"{path}: {error}") from None
        except Exception as error:
            raise self._explained(path, error) from None

    def file(self, path: str) -> InputFile | None:
        with contextlib.suppress(FileNotFoundError), self.requesting(path):
            return self._source(path)[0]
        return None

    def children(self, folder: str, wanted: NameTest) -> list[InputFile]:
        with self.requesting(folder):
            found = self._list(folder, recursive=False)
        return sorted(each for each in found if wanted(os.path.basename(each.path)))

    def walk(self, folder: str, skipped: NameTest) -> list[InputFile]:
        with self.requesting(folder):
            found = self._list(folder, recursive=True)
        named = sorted((each.path[len(folder) :].strip("/").split("/"), each) for each in found)
        return [
            each
            for names, each in named
            if not any(map(skipped, names[:-1] if each.is_folder else names))
        ]

    def pinned(self, files: list[InputFile]) -> list[InputFile]:
        # A file that is written again gets a later time, unless that is in the same second. Only
        # the newest files can still be in theirs.
        newest = max((file.modified_ns for file in files), default=0)
        if newest < time.time_ns() - _MAX_SKEW_NS:
            return files
        recent = [file for file in files if file.modified_ns == newest and not file.version]
        exact = self.each(lambda file: check_same(file, self.file(file.path)), recent)
        versions = dict(zip(recent, exact, strict=True))
        return [versions.get(file, file) for file in files]

    def open(self, file: InputFile) -> BinaryIO:
        with self.requesting(file.path):
            now, fetch = self._source(file.path)
        return cast(BinaryIO, _RangeReader(self, check_same(file, now), fetch))

    def create(self, path: str) -> BinaryIO:
        with self.requesting(path):
            return io.BufferedWriter(_Upload(self, path, self._sink(path)), MIB)

    def each(self, function: Callable[[T], U], items: Iterable[T]) -> list[U]:
        items = list(items)
        if len(items) < 2 or threading.current_thread().name.startswith(_THREADS):
            return list(map(function, items))
        with ThreadPoolExecutor(_PARALLEL_REQUESTS, _THREADS) as pool:
            return list(pool.map(function, items))


class _RangeReader(io.BufferedIOBase):
    """Fetches what is asked for, and reads further ahead for as long as reading is in order."""

    def __init__(
        self, store: ObjectStore, file: InputFile, fetch: Callable[[int, int], bytes]
    ) -> None:
        self._store, self._file, self._fetch = store, file, fetch
        self._position = self._held_start = 0
        self._held = b""
        self._ahead = _FIRST_FETCH_BYTES

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET, /) -> int:
        self._position = max((0, self._position, self._file.size)[whence] + offset, 0)
        return self._position

    def read(self, size: int | None = -1, /) -> bytes:
        left = max(self._file.size - self._position, 0)
        size = left if size is None or size < 0 else min(size, left)
        data = self.read1(size) if size else b""
        return data + self.read1(size - len(data)) if len(data) < size else data

    def read1(self, size: int = -1, /) -> bytes:
        data = self._at_position(size if size >= 0 else _FIRST_FETCH_BYTES)
        self._position += len(data)
        return data

    def peek(self, size: int = 0, /) -> bytes:
        return self._at_position(max(size, KIB))

    def _at_position(self, size: int) -> bytes:
        offset = self._position - self._held_start
        if not 0 <= offset < len(self._held) and self._position < self._file.size:
            in_order = offset == len(self._held) > 0
            self._ahead = (
                min(self._ahead * 4, _MAX_READ_AHEAD_BYTES) if in_order else _FIRST_FETCH_BYTES
            )
            self._hold(min(max(size, self._ahead), self._file.size - self._position))
            offset = 0
        return self._held[offset : offset + size]

    def _hold(self, length: int) -> None:
        path = self._file.path
        try:
            with self._store.requesting(path):
                data = self._fetch(self._position, length)
        finally:
            # Afterwards: a range can be of a newer version than the one that was opened.
            check_same(self._file, self._store.file(path))
        if len(data) != length:
            raise StoreError(f"{path}: the store sent {len(data)} bytes in place of {length}.")
        self._held, self._held_start = data, self._position


class _Upload(io.RawIOBase):
    def __init__(self, store: ObjectStore, path: str, sink: Any) -> None:
        self._store, self._path, self._sink = store, path, sink
        self._written = 0

    def writable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._written

    def write(self, data: Any, /) -> int:
        with self._store.requesting(self._path):
            self._sink.write(bytes(data))
        self._written += len(data)
        return len(data)

    def close(self) -> None:
        if not self.closed:
            super().close()
            with self._store.requesting(self._path):
                self._sink.close()
