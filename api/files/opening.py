"""A file is read as it was when it was listed, or not at all."""

from typing import BinaryIO

from ...storage.filesystems import InputFile, check_same, filesystem, is_remote
from ..task_context import current_env


def open_file(file: InputFile) -> BinaryIO:
    """The seekable raw bytes of a local or remote file. Any read raises if the file has changed."""
    files, env = filesystem(file.path), current_env()
    if not is_remote(file.path):
        now = files.file(file.path)
        if now and env and not env.spec.beside_driver:
            # Copies of a file on other machines have times of their own.
            file = file._replace(modified_ns=now.modified_ns)
        check_same(file, now)
    try:
        return files.open(file)
    except FileNotFoundError:
        check_same(file, None)
        raise
