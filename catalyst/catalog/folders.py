"""What the catalog does to files, on a local disk or on a store."""

import contextlib
import errno
import os
from collections.abc import Iterable, Iterator, Sequence

from ...errors import SparkException
from ...storage.filesystems import FileSystem, InputFile, filesystem, is_remote, locked_folder
from ...storage.whole_files import entries_below, explaining_writes
from ..sources.listing import is_hidden


def exists(path: str) -> bool:
    """Whether there is a file or a folder."""
    return filesystem(path).stat(path) is not None


def names_in(folder: str) -> list[str]:
    """What a folder holds directly."""
    return [os.path.basename(each.path) for each in filesystem(folder).children(folder, bool)]


def visible_files(folder: str) -> list[str]:
    """The paths of the files that a query would read."""
    return [file.path for file in listed(folder)]


def listed(folder: str) -> list[InputFile]:
    """The files that a query would read."""
    with contextlib.suppress(FileNotFoundError, NotADirectoryError):
        return [each for each in filesystem(folder).walk(folder, is_hidden) if not each.is_folder]
    return []


def all_files(folder: str) -> list[str]:
    """Hidden ones too, and links."""
    own = [folder] if os.path.isfile(folder) else []
    return own + [path for path, is_folder in entries_below(folder) if not is_folder]


@contextlib.contextmanager
def locked(folder: str) -> Iterator[None]:
    """Keep other threads and processes out of a local folder. A store has no such lock."""
    if is_remote(folder):
        yield
        return
    with explaining_writes(folder):
        os.makedirs(folder, exist_ok=True)
    with locked_folder(folder):
        yield


def check_possible(
    remove: Iterable[str], move: Sequence[tuple[str, str]], make: Iterable[str]
) -> None:
    """Refuse steps that could not be carried out, before they are committed."""
    removed = set(remove)
    moves = {(os.path.dirname(source), os.path.dirname(target)) for source, target in move}
    for source, target in moves:
        if _device(source) != _device(target):
            raise SparkException(f"Files cannot be moved to {target}, on another disk or store.")
    changed = {*map(os.path.dirname, removed), *(folder for pair in moves for folder in pair)}
    for folder in changed | {each for each in make if not os.path.isdir(each)}:
        nearest = None if is_remote(folder) else _nearest(folder)
        if nearest and not (os.path.isdir(nearest) and os.access(nearest, os.W_OK)):
            why = errno.EACCES if os.path.isdir(nearest) else errno.ENOTDIR
            raise SparkException(f"Cannot write to {nearest}: {os.strerror(why)}.")


def _nearest(path: str) -> str:
    while not os.path.lexists(path):
        path = os.path.dirname(path)
    return path


def _device(path: str) -> object:
    return path.split("/")[:3] if is_remote(path) else os.stat(_nearest(path)).st_dev


def remove_files(paths: Sequence[str]) -> None:
    """Those that are still there."""
    _any_system(paths).each(lambda path: filesystem(path).delete(path), paths)


def move_files(moves: Sequence[tuple[str, str]]) -> None:
    """Those that have not been moved yet."""

    def move(paths: tuple[str, str]) -> None:
        source, target = paths
        files = filesystem(source)
        if found := files.stat(source):
            try:
                files.publish(found, target)
            except FileNotFoundError:
                if files.stat(source):  # Or else another process has just moved it.
                    raise
            files.delete(source)

    make(list({os.path.dirname(target) for _, target in moves}))
    _any_system([source for source, _ in moves]).each(move, moves)


def make(paths: Sequence[str]) -> None:
    """Folders, and those above them."""
    for path in paths:
        filesystem(path).make_folders(path)


def prune(paths: Sequence[str]) -> None:
    """Remove the folders at and below some paths that hold no file."""
    for path in paths:
        local = [] if is_remote(path) else [inner for inner, _, _ in os.walk(path, topdown=False)]
        for folder in local or [path]:
            filesystem(path).prune(folder)


def _any_system(paths: Sequence[str]) -> FileSystem:
    """One that makes calls side by side, if some of the paths gain from that."""
    return filesystem(next(filter(is_remote, paths), "/"))
