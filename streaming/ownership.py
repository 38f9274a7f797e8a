"""One run at a time on a checkpoint.

A local folder is locked, and the lock ends with its process. A store has no locks and cannot tell a
killed run from a live one, so there the newest run signs the folder, and older ones stop.
"""

import fcntl
import os
import threading

from ..storage.filesystems import is_remote
from .records import CheckpointError, read_record, write_record

_held: dict[str, "Ownership"] = {}
_held_lock = threading.Lock()


class Ownership:
    """A run's hold on a folder that exists."""

    def __init__(self, folder: str, run_id: str) -> None:
        self._folder = folder
        self._run_id = run_id
        self._signature = os.path.join(folder, "owner")
        self._descriptor: int | None = None
        with _held_lock:
            if folder in _held:
                raise self._in_use("another query of this application")
            if not is_remote(folder):
                self._lock()
            _held[folder] = self

    def _lock(self) -> None:
        descriptor = os.open(self._folder, os.O_RDONLY)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            os.close(descriptor)
            raise self._in_use("a query that is running in another process") from None
        except OSError:  # Some mounted file systems have no locks.
            os.close(descriptor)
        else:
            self._descriptor = descriptor

    def sign(self) -> None:
        """Have older runs stop. A lock on a shared folder may not reach other machines."""
        write_record(self._signature, self._run_id)

    def check(self) -> None:
        """Raise if a newer run has signed."""
        owner = read_record(self._signature)
        if owner is None:
            message = f"{self._signature} was deleted while the query ran."
            raise CheckpointError("STREAMING_CHECKPOINT_DAMAGED", message)
        if owner != self._run_id:
            raise self._in_use(f"the newer run {owner}")

    def release(self) -> None:
        """Let another run have the folder."""
        with _held_lock:
            _held.pop(self._folder, None)
            self._close()

    def _close(self) -> None:
        if self._descriptor is not None:
            os.close(self._descriptor)
            self._descriptor = None

    def _in_use(self, user: str) -> CheckpointError:
        return CheckpointError(
            "CONCURRENT_STREAM_LOG_UPDATE",
            f"The checkpoint {self._folder} is in use by {user}. Each query needs its own.",
        )


def _let_go_in_child() -> None:
    """A forked process would keep the locks after the driver's death."""
    for ownership in _held.values():
        ownership._close()


os.register_at_fork(after_in_child=_let_go_in_child)
