"""Data of the driver's that tasks fetch: large closures and collections, and broadcasts."""

import contextlib
import itertools
import os
import weakref
from collections.abc import Iterator
from typing import BinaryIO

from ...actors.driver import Discard
from ...actors.driver_thread import DriverThread
from ...errors import SparkException
from ...rpc.places import INLINE_BYTES, Parcel
from ...storage.scratch import new_file, out_of_space_hint

_numbers = itertools.count()


class DriverFile:
    """A file in the driver's folder. It and its copies go when this object does."""

    def __init__(self, driver: DriverThread, kind: str) -> None:
        self._driver = driver
        self.name = f"{kind}-{next(_numbers)}"
        self.path = new_file(driver.folder, self.name)
        # Shared variables that are pickled in the file.
        self.references: list[object] = []
        self.remove = weakref.finalize(self, driver.post, Discard(self.name))
        self.remove.atexit = False

    @contextlib.contextmanager
    def writing(self) -> Iterator[BinaryIO]:
        """The file, open. If writing fails, nothing of it is left."""
        try:
            with open(self.path, "wb") as file:
                yield file
        except BaseException as error:
            with contextlib.suppress(OSError):
                os.unlink(self.path)
            if hint := out_of_space_hint(error, self._driver.folder):
                raise SparkException(f"The driver cannot write: {error}{hint}") from None
            raise

    def drop_copies(self) -> None:
        """Have workers and slots forget their copies."""
        self._driver.post(Discard(self.name, keep_original=True))


class ParcelWriter:
    """Collects bytes in memory, and moves to a file when there are too many to send inline."""

    def __init__(self, driver: DriverThread, kind: str, files: contextlib.ExitStack) -> None:
        self._driver = driver
        self._kind = kind
        self._files = files
        self._parts: list[bytes] = []
        self._length = 0
        self._output: BinaryIO | None = None
        self.file: DriverFile | None = None

    def write(self, data: bytes) -> None:
        """Append bytes."""
        self._parts.append(data)
        self._length += len(data)
        if self._length > INLINE_BYTES:
            if self._output is None:
                self.file = DriverFile(self._driver, self._kind)
                self._output = self._files.enter_context(self.file.writing())
            self._output.writelines(self._parts)
            self._parts.clear()

    def parcel(self) -> Parcel:
        """All that was written. Whoever keeps it must keep `file` too."""
        return (
            Parcel(None, self.file.name, self._length)
            if self.file
            else Parcel(b"".join(self._parts))
        )
