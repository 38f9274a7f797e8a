"""What commits, the catalog and streaming checkpoints all do to files, on a disk or a store."""

import contextlib
import os
from collections.abc import Iterator

from ..errors import SparkException
from .filesystems import NameTest, filesystem, is_remote


def write_whole(path: str, data: bytes, *, private: bool = False) -> None:
    """Write or replace a file, whole and durably. Only its owner can read a `private` local one."""
    if is_remote(path):  # An object appears whole.
        with filesystem(path).create(path) as upload:
            upload.write(data)
        return
    folder, name = os.path.split(path)
    draft, mode = os.path.join(folder, f".{name}.tmp"), 0o600 if private else 0o666
    filesystem(draft).delete(draft)
    with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())
    os.rename(draft, path)
    sync_to_disk(folder)


def sync_to_disk(path: str) -> None:
    """Make a local file, or the names in a local folder, last through a power cut."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def entries_below(folder: str, skipped: NameTest = lambda _: False) -> list[tuple[str, bool]]:
    """Each path at any depth, and whether it is a folder's.

    A link counts as a file, so that nothing behind it is moved or removed.
    """
    if is_remote(folder):
        return [(each.path, each.is_folder) for each in filesystem(folder).walk(folder, skipped)]
    entries = []
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not skipped(name)]
        entries += [(os.path.join(parent, name), False) for name in names]
        paths = [os.path.join(parent, name) for name in folders]
        entries += [(path, not os.path.islink(path)) for path in paths]
    return entries


@contextlib.contextmanager
def explaining_writes(path: str) -> Iterator[None]:
    """Turn a failure to write into an error that names the place."""
    try:
        yield
    except SparkException:
        raise
    except OSError as error:
        raise SparkException(f"Cannot write to {path}: {error.strerror or error}.") from None
