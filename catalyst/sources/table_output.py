"""A table's folder changes only when its job has succeeded, and is put back if that fails."""

import contextlib
import os
import shutil
from collections.abc import Mapping

from ...errors import SparkException
from ...storage.commit import SUCCESS, StagedOutput

_Move = tuple[str, str]


class TableOutput(StagedOutput):
    """`mode` is error, append, overwrite, or dynamic: an overwrite of the folders written to."""

    def __init__(self, path: str, mode: str) -> None:
        path = os.path.realpath(path)
        parent = os.path.dirname(path)
        can_swap = os.access(parent, os.W_OK) and not os.path.ismount(path)
        self._swaps = mode == "overwrite" and os.path.exists(path) and can_swap
        self._mode = mode
        if self._swaps:
            self.path, self._exists = path, True
            self.staging = os.path.join(parent, f".minispark-staging-{os.urandom(8).hex()}")
        else:
            super().__init__(path, may_exist=mode != "error")

    def commit(self, files: Mapping[str, str]) -> None:
        """Publish staged files, each under a path that is relative to the table's folder."""
        ready = os.path.join(self.staging, "ready")
        # Not inside the staging folder, which is removed even if the old data cannot be put back.
        retired = self.staging.replace(".minispark-staging-", ".minispark-old-")
        try:
            os.mkdir(ready)
            for final, staged in files.items():
                _move(os.path.join(self.staging, staged), os.path.join(ready, final))
            with open(os.path.join(ready, SUCCESS), "wb"):
                pass
            if not self._exists and self._mode != "error" and os.path.isdir(self.path):
                self._exists = True  # Another job has made it meanwhile.
            _move_all(self._moves(ready, retired, list(files)))
        except OSError as error:
            with contextlib.suppress(OSError):
                os.rmdir(retired)
            raise SparkException(f"Cannot write to {self.path}: {error.strerror}.") from None
        shutil.rmtree(retired, ignore_errors=True)

    def _moves(self, ready: str, retired: str, files: list[str]) -> list[_Move]:
        if not self._exists:
            return [(ready, self.path)]
        if self._swaps:
            if os.path.isdir(self.path):
                shutil.copymode(self.path, ready)
            return [(self.path, os.path.join(retired, "all")), (ready, self.path)]
        # The marker goes first and comes back last, so it never vouches for a mixture.
        old = [SUCCESS]
        if self._mode == "overwrite":
            old += set(os.listdir(self.path)) - {SUCCESS, os.path.basename(self.staging)}
        elif self._mode == "dynamic":
            old += set(map(os.path.dirname, files))
        present = [path for name in old if os.path.lexists(path := os.path.join(self.path, name))]
        return [(path, os.path.join(retired, str(n))) for n, path in enumerate(present)] + [
            (os.path.join(ready, name), os.path.join(self.path, name)) for name in [*files, SUCCESS]
        ]


def _move(source: str, target: str) -> None:
    os.makedirs(os.path.dirname(target), exist_ok=True)
    os.rename(source, target)


def _move_all(moves: list[_Move]) -> None:
    done: list[_Move] = []
    try:
        for source, target in moves:
            try:
                _move(source, target)
            except FileNotFoundError:
                if os.path.basename(source) != SUCCESS:  # Another append may have taken that.
                    raise
            else:
                done.append((source, target))
    except BaseException:
        for source, target in reversed(done):
            _move(target, source)
        raise
