"""Private scratch folders that cannot outlive their processes."""

import contextlib
import errno
import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterable, Sequence

from ..errors import ClusterError

_OUT_OF_SPACE = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


class ScratchFolder:
    """A folder of mode 0700, and a tiny process that removes it if its users are killed.

    The janitor waits for the end of a pipe. Every process that writes to the folder inherits
    `lease`, the other end, so the folder goes when the last of them has gone.
    """

    def __init__(self, parents: Sequence[str]) -> None:
        parent = parents[os.urandom(1)[0] % len(parents)] if parents else None
        try:
            if parent:
                os.makedirs(parent, exist_ok=True)
            self.path = os.path.abspath(tempfile.mkdtemp(prefix="minispark-", dir=parent))
        except OSError as error:
            raise ClusterError(
                f"Cannot make a scratch folder in {parent or tempfile.gettempdir()}: "
                f"{error.strerror}. Choose another with spark.local.dir."
            ) from None
        watched, self.lease = os.pipe()
        self._janitor = subprocess.Popen(
            ["/bin/sh", "-c", 'read -r _ || rm -rf -- "$1"', "minispark-janitor", self.path],
            stdin=watched,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            env={"PATH": os.defpath},
            cwd="/",
            start_new_session=True,
        )
        os.close(watched)

    def remove(self) -> None:
        """Remove the folder now, and end the janitor."""
        shutil.rmtree(self.path, ignore_errors=True)
        self._janitor.kill()
        self._janitor.wait()
        os.close(self.lease)


def new_file(folder: str, name: str) -> str:
    """A path in a scratch folder, which is made again if something has removed it."""
    if not os.path.isdir(folder):
        new_file(os.path.dirname(folder), "")  # makedirs would not keep the parents private.
        with contextlib.suppress(FileExistsError):
            os.mkdir(folder, 0o700)
    return os.path.join(folder, name)


def checked_id(name: str) -> str:
    """An id that is safe as a part of a file's name."""
    if not (name.isascii() and name.replace("-", "").isalnum()):
        raise ClusterError(f"{name!r} is not a valid id")
    return name


def result_file(task_id: int) -> str:
    """The name of the file for a result that is too large for a message."""
    return f"result-{task_id}"


def remove_files(folder: str, names: Iterable[str]) -> None:
    """Remove files or folders in a scratch folder, and nothing outside it."""
    for name in names:
        with contextlib.suppress(OSError, ClusterError):
            path = os.path.join(folder, *map(checked_id, name.split("/")))
            if os.path.isdir(path):
                shutil.rmtree(path)
            else:
                os.unlink(path)


def out_of_space_hint(error: BaseException, folder: str) -> str:
    """A sentence that names the scratch folder if `error` is a full disk; else nothing."""
    if isinstance(error, OSError) and error.errno in _OUT_OF_SPACE:
        return f" (scratch files go to {folder}; spark.local.dir chooses another place)"
    return ""
