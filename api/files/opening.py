"""A file is read as it was when it was listed, or not at all."""

from typing import BinaryIO

from ...storage.filesystems import InputFile, check_same, filesystem, is_remote
from ..task_context import current_env


def open_file(file: InputFile) -> BinaryIO:
    """The seekable raw bytes of a local or remote file. Any read raises if the file has changed."""
    try:
        return filesystem(file.path).open(file if is_remote(file.path) else check_listed(file))
    except FileNotFoundError:
        check_same(file, None)
        raise


def check_listed(file: InputFile) -> InputFile:
    """The file as it is now. Raises if it is gone or has been written to."""
    now, env = filesystem(file.path).file(file.path), current_env()
    if now and env and not (env.spec.beside_driver or is_remote(file.path)):
        # Copies of a file on other machines have times of their own.
        file = file._replace(modified_ns=now.modified_ns)
    return check_same(file, now)
