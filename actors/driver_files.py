"""A driver's log and its working folder, on its worker."""

import contextlib
import os

from .log_files import MAX_LOG_BYTES, end_of

# The time given to every file that came in the bundle, which tells it from the script's own.
SHIPPED_AT = 946_684_800
_CUT = b"minispark: earlier output has been dropped.\n"


def append_to_log(path: str, data: bytes) -> None:
    """Add to a log, whose older half goes when it is full. A full disk costs only the output."""
    with contextlib.suppress(OSError):
        if os.path.exists(path) and os.path.getsize(path) + len(data) > MAX_LOG_BYTES:
            kept = end_of(path, MAX_LOG_BYTES // 2)
            with open(path, "wb") as file:
                file.write(_CUT + kept)
        with open(os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600), "wb") as file:
            file.write(data)


def tidy_folder(folder: str) -> bool:
    """Remove a working folder, except for files that the script wrote. True if there are any."""
    for parent, folders, files in os.walk(folder, topdown=False):
        for name in (*files, *folders):  # A link to a folder is listed among the folders.
            path = os.path.join(parent, name)
            with contextlib.suppress(OSError):
                if os.lstat(path).st_mtime == SHIPPED_AT or parent.endswith("/__pycache__"):
                    os.unlink(path)
        with contextlib.suppress(OSError):
            os.rmdir(parent)
    return os.path.lexists(folder)
