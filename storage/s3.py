"""S3, and the stores that speak its protocol."""

import contextlib
import datetime as dt
import functools
import shutil
from collections.abc import Callable
from typing import Any

from pyarrow import fs

from ..configs.units import MIB
from . import store_settings
from .filesystems import FOLDER_SIZE, MAX_COPY_BYTES, AccessDeniedError, InputFile, StoreError
from .object_stores import SECOND_NS, ObjectStore

# EMR and older Hadoop mark a folder with an empty object that has this after its name.
_EMR_MARKER = "_$folder$"
_CONNECT_TIMEOUT_S = 10
_SILENCE_TIMEOUT_S = 200


def bucket_store(bucket: str) -> "S3Store":
    """A client for a bucket. It is kept for as long as the settings stay the same."""
    return _connected(bucket, tuple(store_settings.current().values.items()))


@functools.lru_cache(32)
def _connected(bucket: str, values: tuple[tuple[str, str], ...]) -> "S3Store":
    return S3Store(bucket, store_settings.StoreSettings(dict(values)))


class S3Store(ObjectStore):
    """A folder is the start of some keys, or a marker: an empty object that ends in a slash."""

    def __init__(self, bucket: str, settings: store_settings.StoreSettings) -> None:
        self._settings = settings
        arguments = settings.client_arguments(bucket)
        with self.requesting(f"s3://{bucket}"):
            arguments["region"] = arguments["region"] or fs.resolve_s3_region(bucket)
            self._client = fs.S3FileSystem(
                retry_strategy=fs.AwsStandardS3RetryStrategy(arguments.pop("attempts")),
                connect_timeout=_CONNECT_TIMEOUT_S,
                request_timeout=_SILENCE_TIMEOUT_S,
                background_writes=False,  # They would queue without bound behind a slow network.
                allow_delayed_open=True,
                **arguments,
            )

    def stat(self, path: str) -> InputFile | None:
        with self.requesting(path):
            info = self._client.get_file_info(_key(path))
        return None if info.type == fs.FileType.NotFound else _described(path, info)

    def make_folders(self, folder: str) -> None:
        pass

    def publish(self, source: InputFile, target: str) -> None:
        if source.size <= MAX_COPY_BYTES:
            with self.requesting(target):
                self._client.copy_file(_key(source.path), _key(target))
        else:
            with self.open(source) as old, self.create(target) as new:
                shutil.copyfileobj(old, new, 8 * MIB)

    def delete(self, path: str) -> None:
        with contextlib.suppress(FileNotFoundError), self.requesting(path):
            self._client.delete_file(_key(path))

    def delete_folder(self, folder: str) -> None:
        with contextlib.suppress(FileNotFoundError), self.requesting(folder):
            self._client.delete_dir(_key(folder))

    def prune(self, folder: str) -> None:
        if all(each.is_folder for each in self.walk(folder, lambda _: False)):
            self.delete_folder(folder)

    def _list(self, folder: str, recursive: bool) -> list[InputFile]:
        scheme = folder.partition("://")[0]
        selector = fs.FileSelector(_key(folder), allow_not_found=True, recursive=recursive)
        found = self._client.get_file_info(selector)
        return [
            _described(f"{scheme}://{info.path}", info)
            for info in found
            if not info.path.endswith(_EMR_MARKER)
        ]

    def _source(self, path: str) -> tuple[InputFile, Callable[[int, int], bytes]]:
        if "/" not in _key(path):  # A bucket.
            raise FileNotFoundError(path)
        source = self._client.open_input_file(_key(path))
        headers = source.metadata()
        modified = dt.datetime.fromisoformat(headers["Last-Modified"].decode())
        version = headers.get("ETag", b"").decode()
        file = InputFile(path, source.size(), int(modified.timestamp()) * SECOND_NS, version)
        return file, lambda start, length: source.read_at(length, start)

    def _sink(self, path: str) -> Any:
        return self._client.open_output_stream(_key(path), compression=None)

    def _explained(self, path: str, error: Exception) -> Exception:
        text = self._settings.scrubbed(str(error))
        if "ACCESS_DENIED" in text or "HTTP status 403" in text:
            return AccessDeniedError(f"{path}: access is denied. Check the keys. {text}")
        if "NO_SUCH_KEY" in text:  # pyarrow reports the missing source of a copy as any failure.
            return FileNotFoundError(f"{path}: {text}")
        return StoreError(f"{path}: {text}")


def _key(url: str) -> str:
    return url.partition("://")[2]


def _described(path: str, info: Any) -> InputFile:
    if info.type == fs.FileType.Directory:
        return InputFile(path, FOLDER_SIZE, 0)
    # Some stores list milliseconds, which their answer about one file lacks.
    return InputFile(path, info.size, info.mtime_ns // SECOND_NS * SECOND_NS)
