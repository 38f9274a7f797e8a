"""Any scheme that fsspec knows. Its options come from fsspec's own configuration."""

import contextlib
import datetime as dt
import os
from collections.abc import Callable, Mapping
from typing import Any

from ..errors import PySparkImportError, PySparkNotImplementedError
from .filesystems import FOLDER_SIZE, InputFile
from .object_stores import SECOND_NS, ObjectStore

# Each implementation has its own names for these.
_TIMES = ("mtime", "LastModified", "last_modified", "updated")
_VERSIONS = ("generation", "etag", "ETag")


class FsspecStore(ObjectStore):
    """The file system of one URL's scheme and host."""

    def __init__(self, url: str) -> None:
        scheme = url.partition("://")[0]
        try:
            import fsspec
        except ImportError:
            raise PySparkImportError(
                f"{scheme}:// paths need fsspec: pip install fsspec."
            ) from None
        try:
            fsspec.get_filesystem_class(scheme)
        except ValueError:
            raise PySparkNotImplementedError(
                f"{scheme}:// paths are not supported: fsspec knows no such scheme."
            ) from None
        except ImportError as error:
            raise PySparkImportError(f"{scheme}:// paths need another package. {error}") from None
        with self.requesting(url):
            self._client = fsspec.url_to_fs(url)[0]

    def stat(self, path: str) -> InputFile | None:
        with contextlib.suppress(FileNotFoundError), self.requesting(path):
            return self._info(path)
        return None

    def make_folders(self, folder: str) -> None:
        with self.requesting(folder):
            self._client.makedirs(folder, exist_ok=True)

    def publish(self, source: InputFile, target: str) -> None:
        with self.requesting(target):
            self._client.mv(source.path, target)

    def delete(self, path: str) -> None:
        with contextlib.suppress(FileNotFoundError), self.requesting(path):
            self._client.rm_file(path)

    def delete_folder(self, folder: str) -> None:
        # Not fsspec's rm, which would take the name for a pattern.
        found = self.walk(folder, lambda _: False)
        self.each(self.delete, [each.path for each in found if not each.is_folder])
        self._remove_empty(folder, found)

    def prune(self, folder: str) -> None:
        found = self.walk(folder, lambda _: False)
        if all(each.is_folder for each in found):
            self._remove_empty(folder, found)

    def _remove_empty(self, folder: str, below: list[InputFile]) -> None:
        for inner in [*(each.path for each in reversed(below) if each.is_folder), folder]:
            with contextlib.suppress(Exception):  # It has filled, or the store has no real folders.
                self._client.rmdir(inner)

    def _info(self, path: str) -> InputFile:
        self._client.invalidate_cache()
        try:
            return _described(path, self._client.info(path))
        except NotADirectoryError:
            raise FileNotFoundError(path) from None

    def _list(self, folder: str, recursive: bool) -> list[InputFile]:
        self._client.invalidate_cache()
        depth = None if recursive else 1
        found = self._client.find(folder, maxdepth=depth, withdirs=True, detail=True)
        start = self._client._strip_protocol(folder).rstrip("/") + "/"
        return [
            _described(os.path.join(folder, name[len(start) :].rstrip("/")), info)
            for name, info in found.items()
            if name.startswith(start) and name != start
        ]

    def _source(self, path: str) -> tuple[InputFile, Callable[[int, int], bytes]]:
        file = self._info(path)
        if file.is_folder:
            raise FileNotFoundError(path)
        return file, lambda start, length: self._client.cat_file(
            path, start=start, end=start + length
        )

    def _sink(self, path: str) -> Any:
        return self._client.open(path, "wb")


def _described(path: str, info: Mapping[str, Any]) -> InputFile:
    if info["type"] == "directory":
        return InputFile(path, FOLDER_SIZE, 0)
    moment, version = (next(filter(None, map(info.get, keys)), 0) for keys in (_TIMES, _VERSIONS))
    if isinstance(moment, str):
        moment = dt.datetime.fromisoformat(moment)
    seconds = moment.timestamp() if isinstance(moment, dt.datetime) else moment
    tag = str(version or seconds).strip('"')
    return InputFile(path, info["size"], int(seconds) * SECOND_NS, tag)
