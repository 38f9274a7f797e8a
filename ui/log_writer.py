"""Writes the event log. `event_log.py` describes the format, and reads it."""

import errno
import os
import zlib
from collections.abc import Sequence

import msgspec

from ..actors.logs import job_log
from ..configs import table
from ..errors import IllegalArgumentException
from .records import ApplicationEnded, Record

FORMAT = "minispark event log"
VERSION = 1
SUFFIXES = (".jsonl", ".jsonl.gz")
# What zlib calls gzip's framing.
GZIP = 16 + zlib.MAX_WBITS


def log_folder(location: str) -> str:
    """The absolute path that a value of spark.eventLog.dir names."""
    path = location.removeprefix("file://").removeprefix("file:")
    if "://" in path:
        raise IllegalArgumentException(
            "INVALID_CONF_VALUE",
            f"{table.EVENT_LOG_DIR.name} must be a folder on a mounted file system, "
            f"not on {path.partition('://')[0]}://.",
        )
    return os.path.abspath(os.path.expanduser(path))


class LogWriter:
    """A file that only its owner can read. When the disk is full the log ends, not the job."""

    def __init__(self, location: str, application_id: str, *, compress: bool) -> None:
        folder = log_folder(location)
        self.path = os.path.join(folder, application_id + SUFFIXES[compress])
        self._compress = compress
        # A count of partitions may be one of numpy's integers.
        self._encoder = msgspec.json.Encoder(enc_hook=int)
        self._header = self._encoder.encode_lines([{"format": FORMAT, "version": VERSION}])
        self._descriptor: int | None = None
        try:
            os.makedirs(folder, 0o700, exist_ok=True)
            self._descriptor = os.open(self.path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
        except OSError as error:
            if error.errno not in (errno.ENOSPC, errno.EDQUOT):
                raise IllegalArgumentException(
                    "INVALID_CONF_VALUE",
                    f"No event log can be made in {folder} ({table.EVENT_LOG_DIR.name}): "
                    f"{error.strerror}.",
                ) from None
            self._give_up(error)

    def write(self, batch: Sequence[Record]) -> None:
        """Append records. They are in the file when this returns."""
        if batch and isinstance(batch[-1], ApplicationEnded):
            self._append(batch[:-1], level=1)
            # Left as it is inside gzip's framing, where a list of logs finds it without inflating.
            self._append(batch[-1:], level=0)
            self.close()
        else:
            self._append(batch, level=1)

    def close(self) -> None:
        """Write no more."""
        descriptor, self._descriptor = self._descriptor, None
        try:
            if descriptor is not None:
                os.close(descriptor)
        except OSError as error:  # A network file system may report a failed write only now.
            self._give_up(error)

    def _append(self, batch: Sequence[Record], level: int) -> None:
        if self._descriptor is None or not batch:
            return
        lines = self._encoder.encode_lines([(type(each).__name__, each) for each in batch])
        data, self._header = self._header + lines, b""
        rest = memoryview(zlib.compress(data, level, GZIP) if self._compress else data)
        try:
            while rest:
                rest = rest[os.write(self._descriptor, rest) :]
        except OSError as error:
            self._give_up(error)

    def _give_up(self, error: OSError) -> None:
        job_log.warning(
            "The event log %s ends here, and the application goes on: %s.",
            self.path,
            error.strerror,
        )
        self.close()
