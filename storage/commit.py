"""Output that appears whole or not at all.

Each attempt of a task writes a file of its own in a hidden staging folder. The driver publishes
only the files that accepted results name, so twins and lost attempts never show. A local folder is
made or replaced in one step. Any other commit goes through a journal.
"""

import contextlib
import errno
import os
import shutil
import sys
from collections.abc import Callable, Collection, Iterator, Mapping
from typing import BinaryIO

from ..errors import PathExistsError, SparkException
from . import journal
from .filesystems import filesystem, is_remote
from .journal import JOBS, Journal
from .whole_files import entries_below, explaining_writes

SUCCESS = "_SUCCESS"
# A task writes only where it finds this file.
_OPEN = ".open"
# Spark's patterns match hidden folders, so what those hold has hidden names too.
_HIDDEN = "_"
_READY = "_ready"
_AT_FDCWD = -100
# RENAME_EXCHANGE on Linux, and RENAME_SWAP on macOS.
_EXCHANGE = 2


def output_exists(path: str) -> bool:
    """Whether a resolved path is taken. On a store, only files and unfinished commits count."""
    if not is_remote(path):
        return os.path.lexists(path)
    files = filesystem(path)
    folders = [path]
    while folders:
        found = files.children(folders.pop(), lambda name: name != JOBS)
        if not all(each.is_folder for each in found):
            return True
        folders += [each.path for each in found]
    return bool(files.file(path) or journal.pending(path))


def finish_commit(path: str) -> bool:
    """Finish the interrupted commits of a resolved path. Returns whether there was one."""
    if not journal.pending(path):
        return False
    with journal.taking_turns(path):
        journal.finish_pending(path)
    filesystem(path).prune(os.path.join(path, JOBS))
    return True


def discard_staged(path: str, owner: str) -> None:
    """Remove the files that an owner's jobs staged in a folder whose commits are finished."""
    jobs = os.path.join(path, JOBS)
    for staging in filesystem(path).children(jobs, lambda name: name.startswith(_HIDDEN + owner)):
        journal.discard(staging.path)


class StagedOutput:
    """One job's output folder. Use it as a context manager, on the driver.

    `mode` is error, append, overwrite, or dynamic: an overwrite of the folders written to. An
    `owner` has one job at a time, so it can use `discard_staged` on those that were killed.
    """

    def __init__(self, path: str, mode: str = "error", owner: str = "") -> None:
        self.path = path = path if is_remote(path) else os.path.realpath(path)
        self._mode = mode
        self._files = filesystem(path)
        self._job = owner + os.urandom(8).hex()
        self._is_recorded = False
        if mode == "overwrite" and is_remote(path) and "/" not in path.partition("://")[2]:
            raise SparkException(f"{path} is a whole bucket. Only a folder can be overwritten.")
        if mode == "error" and output_exists(path):
            raise self._taken()
        if mode != "overwrite" and self._files.file(path):
            raise self._taken()
        self._in_place = os.path.join(path, JOBS, _HIDDEN + self._job)
        self.staging = self._in_place
        if not is_remote(path):
            parent = os.path.dirname(path)
            can_swap = os.access(parent, os.W_OK) and not os.path.ismount(path)
            if not os.path.isdir(path) or (mode == "overwrite" and can_swap):
                self.staging = os.path.join(parent, f".minispark-staging-{self._job}")

    def __enter__(self) -> "StagedOutput":
        with explaining_writes(self.path):
            _despite_pruning(lambda: self._files.make_folders(self.staging))
            self._files.create(os.path.join(self.staging, _OPEN)).close()
        return self

    def __exit__(self, *_: object) -> None:
        if not self._is_recorded:
            # What stays is hidden, and an error here would hide the job's own.
            with contextlib.suppress(OSError, SparkException):
                journal.discard(self.staging)

    def commit(self, files: Mapping[str, str], marker: str = SUCCESS, text: str = "") -> None:
        """Publish staged files, each under a path that is relative to the output folder."""
        files = {final: _HIDDEN + staged for final, staged in files.items()}
        with explaining_writes(self.path):
            if not is_remote(self.path):
                files = self._arranged(files)
                if self.staging != self._in_place:
                    if self._swapped_in(marker, text):
                        return
                    self._move_staging_in()
            self._commit_in_place(files, marker, text)

    def _arranged(self, files: Mapping[str, str]) -> dict[str, str]:
        """Lay out the new files as they will be. A name that cannot exist fails here."""
        ready = os.path.join(self.staging, _READY)
        os.mkdir(ready)
        for folder in set(map(os.path.dirname, files)):
            os.makedirs(os.path.join(ready, folder), exist_ok=True)
        for final, staged in files.items():
            os.rename(os.path.join(self.staging, staged), os.path.join(ready, final))
        return {final: os.path.join(_READY, final) for final in files}

    def _swapped_in(self, marker: str, text: str) -> bool:
        """Whether the new folder could take the path in one step."""
        ready = os.path.join(self.staging, _READY)
        with open(os.path.join(ready, marker), "w", encoding="utf-8") as file:
            file.write(text)
        if os.path.isdir(self.path):
            shutil.copymode(self.path, ready)
        try:
            os.rename(ready, self.path)
        except OSError as error:
            if error.errno not in (errno.EEXIST, errno.ENOTEMPTY, errno.ENOTDIR):
                raise
        else:
            return True
        if self._mode == "overwrite":
            with journal.taking_turns(self.path):
                if _exchanged(ready, self.path):
                    return True
        if self._mode == "error" or not os.path.isdir(self.path):
            raise self._taken()
        return False

    def _move_staging_in(self) -> None:
        _despite_pruning(lambda: os.makedirs(self._in_place))
        os.rename(self.staging, self._in_place)
        self.staging = self._in_place

    def _commit_in_place(self, files: Mapping[str, str], marker: str, text: str) -> None:
        staged = self._files.walk(self.staging, lambda _: False)
        sizes = {each.path[len(self.staging) + 1 :]: each.size for each in staged}
        if not sizes.keys() >= {_OPEN, *files.values()}:
            raise SparkException(
                f"Cannot write to {self.path}: files that tasks wrote in {self.staging} are gone."
            )
        add = [(final, name, sizes[name]) for final, name in files.items()]
        with contextlib.ExitStack() as turn:
            turn.enter_context(journal.taking_turns(self.path))
            if self._mode == "error" and output_exists(self.path):
                raise self._taken()
            journal.finish_pending(self.path, jobs_may_live=is_remote(self.path))
            if not is_remote(self.path):
                _check_room(self.path, [*files, marker])
            plan = Journal(add, *self._replaced({*files, marker}), marker, text)
            self._is_recorded = True
            journal.record(self.staging, plan)
            if is_remote(self.path):
                turn.close()
            try:
                journal.carry_out(self.staging, plan)
            except (OSError, SparkException) as error:
                if journal.is_pending(self.staging):  # Otherwise another job has finished it.
                    raise journal.unfinished(
                        self.path, f"was left half written ({error})"
                    ) from None
        self._is_recorded = False

    def _replaced(self, new: Collection[str]) -> tuple[list[str], list[str]]:
        """The old files that go, and the folders that may be left empty."""
        written = set(map(os.path.dirname, new))
        tops = {"overwrite": [""], "dynamic": sorted(written - {""})}.get(self._mode, [])
        old = [pair for pairs in self._files.each(self._below, tops) for pair in pairs]
        kept = {name[:end] for name in new for end, char in enumerate(name) if char == "/"}
        remove = [name for name, is_folder in old if not is_folder and name not in new]
        if self._mode == "overwrite" and self._files.file(self.path):
            remove.append("")  # On a store, a file can have the name of a folder.
        prune = {name for name, is_folder in old if is_folder} - kept - {JOBS}
        return remove, sorted(prune, reverse=True)

    def _below(self, top: str) -> list[tuple[str, bool]]:
        """Each name at any depth, and whether it is a folder's. Links are not followed."""
        folder, start = os.path.join(self.path, top).rstrip("/"), len(self.path) + 1
        entries = entries_below(folder, lambda name: name == JOBS)
        return [(path[start:], is_folder) for path, is_folder in entries]

    def _taken(self) -> PathExistsError:
        return PathExistsError(f"The output path {self.path} already exists.")


def _despite_pruning(make_folders: Callable[[], None]) -> None:
    """Another job removes the folder of jobs when it finds that empty."""
    try:
        make_folders()
    except FileNotFoundError:
        make_folders()


def _check_room(top: str, names: Collection[str]) -> None:
    """Refuse what could not be carried out, while the old data is still whole."""
    for name in names:
        if os.path.isdir(os.path.join(top, name)):
            raise OSError(errno.EISDIR, f"the folder {name} is in the way")
    for name in set(map(os.path.dirname, names)):
        while not os.path.lexists(folder := os.path.join(top, name)):
            name = os.path.dirname(name)
        if not os.path.isdir(folder):
            raise OSError(errno.ENOTDIR, f"the file {name} is in the way")
        if not os.access(folder, os.W_OK) or os.stat(folder).st_dev != os.stat(top).st_dev:
            raise OSError(errno.EACCES, f"files cannot be moved into {folder}")


def _exchanged(first: str, second: str) -> bool:
    """Swap two paths in one step, where the system and the file system can."""
    import ctypes

    library, one, other = ctypes.CDLL(None), os.fsencode(first), os.fsencode(second)
    if sys.platform == "darwin":
        return not library.renamex_np(one, other, _EXCHANGE)
    rename = getattr(library, "renameat2", None)
    return rename is not None and not rename(_AT_FDCWD, one, _AT_FDCWD, other, _EXCHANGE)


@contextlib.contextmanager
def staged_file(staging: str, name: str) -> Iterator[BinaryIO]:
    """An attempt's own file, in a task."""
    files = filesystem(staging)
    if not files.file(os.path.join(staging, _OPEN)):
        raise SparkException(
            f"This executor cannot see {os.path.dirname(staging)}. "
            "Output and checkpoints need a folder that every machine shares."
        )
    with files.create(os.path.join(staging, _HIDDEN + name)) as file:
        yield file


def part_name(partition: int, suffix: str = "") -> str:
    """The final name of a partition's file."""
    return f"part-{partition:05d}{suffix}"
