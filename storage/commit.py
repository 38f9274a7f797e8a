"""Output that appears whole or not at all.

Each attempt of a task writes a file of its own in a hidden staging folder. The driver publishes
only the files that accepted results name, so twins and lost attempts never show.
"""

import contextlib
import errno
import os
import shutil
from collections.abc import Iterator, Mapping
from typing import BinaryIO

from ..errors import PathExistsError, SparkException

SUCCESS = "_SUCCESS"


class StagedOutput:
    """One job's output folder. Use it as a context manager, on the driver."""

    def __init__(self, path: str, *, may_exist: bool = False) -> None:
        self.path = path
        self._exists = os.path.lexists(path)
        if self._exists and not (may_exist and os.path.isdir(path)):
            raise self._taken()
        parent = path if self._exists else os.path.dirname(path)
        self.staging = os.path.join(parent, f".minispark-staging-{os.urandom(8).hex()}")

    def __enter__(self) -> "StagedOutput":
        try:
            os.makedirs(self.staging)
        except OSError as error:
            raise SparkException(f"Cannot write to {self.path}: {error.strerror}.") from None
        return self

    def __exit__(self, *_: object) -> None:
        # Renamed first: a straggler then has no folder in which to start another file.
        doomed = self.staging + "-removed"
        with contextlib.suppress(OSError):
            os.rename(self.staging, doomed)
        shutil.rmtree(doomed, ignore_errors=True)

    def publish(self, files: Mapping[str, str], marker: str = SUCCESS, text: str = "") -> None:
        """Give staged files their final names. The marker file comes last."""
        ready = self.path if self._exists else os.path.join(self.staging, "ready")
        os.makedirs(ready, exist_ok=True)
        with contextlib.suppress(FileNotFoundError):
            os.unlink(os.path.join(ready, marker))
        for final_name, staged_name in files.items():
            os.rename(os.path.join(self.staging, staged_name), os.path.join(ready, final_name))
        with open(os.path.join(ready, marker), "w", encoding="utf-8") as file:
            file.write(text)
        try:
            os.rename(ready, self.path)
        except OSError as error:
            if error.errno in (errno.EEXIST, errno.ENOTEMPTY, errno.ENOTDIR):
                raise self._taken() from None
            raise

    def _taken(self) -> PathExistsError:
        return PathExistsError(f"The output path {self.path} already exists.")


@contextlib.contextmanager
def staged_file(staging: str, name: str) -> Iterator[BinaryIO]:
    """An attempt's own file, in a task."""
    if not os.path.isdir(staging):
        raise SparkException(
            f"This executor cannot see {os.path.dirname(staging)}. "
            "Output and checkpoints need a folder that every machine shares."
        )
    with open(os.path.join(staging, name), "wb") as file:
        yield file


def part_name(partition: int, suffix: str = "") -> str:
    """The final name of a partition's file."""
    return f"part-{partition:05d}{suffix}"
