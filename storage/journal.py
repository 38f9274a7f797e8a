"""A commit of many files that can be killed at any step, and needs no atomic rename of a folder.

The journal is one file in the table's folder, and its appearing is the commit. Before that, nothing
visible has changed. After it, anyone can finish the commit, since each step can be done twice.
"""

import contextlib
import json
import os
import random
import time
from collections.abc import Iterator
from typing import NamedTuple

from ..errors import BadInputError, SparkException
from .filesystems import MAX_COPY_BYTES, FileSystem, InputFile, filesystem, is_remote, locked_folder

# In a table's folder. It holds `<job>/`, a job's staged files, and `<job>.json`, its journal.
JOBS = ".minispark-jobs"
FORMAT_VERSION = 1
_JOURNAL = ".json"
_CLAIM = ".claim"
_LIVE_OR_KILLED = "is being written, or a job was killed while it published its files"
_CLAIM_LIFE_NS = 5 * 10**9


class UnfinishedCommitError(SparkException):
    """A folder holds a mixture of old and new files."""


class Journal(NamedTuple):
    """Names are relative to the table's folder, and staged names to the job's."""

    # The final name, the staged name and the size of each new file.
    add: list[tuple[str, str, int]]
    remove: list[str]
    # The folders that may be left empty, inner ones first.
    prune: list[str]
    marker: str
    marker_text: str


def pending(folder: str) -> list[InputFile]:
    """The journals of the commits that have begun in a folder, and not ended."""
    jobs = os.path.join(folder, JOBS)
    return filesystem(folder).children(jobs, lambda name: name.endswith(_JOURNAL))


def is_pending(staging: str) -> bool:
    """Whether a job's commit has begun, and not ended."""
    return bool(filesystem(staging).file(staging + _JOURNAL))


def record(staging: str, journal: Journal) -> None:
    """Commit."""
    files, draft = filesystem(staging), os.path.join(staging, "_journal")
    text = json.dumps({"version": FORMAT_VERSION, **journal._asdict()}).encode()
    with files.create(draft) as file:
        file.write(text)
    _add(files, draft, staging + _JOURNAL, len(text))


def carry_out(staging: str, journal: Journal) -> None:
    """Do what is left of a recorded commit. The marker never vouches for a mixture."""
    files, folder = filesystem(staging), os.path.dirname(os.path.dirname(staging))

    def inside(name: str) -> str:
        return os.path.join(folder, name).rstrip("/")

    files.delete(inside(journal.marker))
    files.each(files.make_folders, {os.path.dirname(inside(name)) for name, _, _ in journal.add})
    files.each(
        lambda new: _add(files, os.path.join(staging, new[1]), inside(new[0]), new[2]), journal.add
    )
    files.each(files.delete, map(inside, journal.remove))
    for name in journal.prune:
        files.prune(inside(name))
    with files.create(inside(journal.marker)) as file:
        file.write(journal.marker_text.encode())
    files.delete(staging + _JOURNAL)


def _add(files: FileSystem, staged: str, final: str, size: int) -> None:
    with contextlib.suppress(FileNotFoundError):  # Someone else has just moved it.
        if source := files.file(staged):
            files.publish(source, final)
            return
    if not ((moved := files.file(final)) and moved.size == size):
        raise SparkException(
            f"{final} cannot be published, as {staged} has been deleted. To keep the folder as "
            f"it is, delete its {JOBS}; then write the data again."
        )


def finish_pending(folder: str, *, jobs_may_live: bool = False) -> None:
    """Finish every recorded commit of a folder."""
    for file in pending(folder):
        staging = file.path.removesuffix(_JOURNAL)
        try:
            journal = _loaded(file)
            # Of two that upload one large file, the slower would lose its source and cut it short.
            if jobs_may_live and any(size > MAX_COPY_BYTES for _, _, size in journal.add):
                raise unfinished(folder, _LIVE_OR_KILLED)
            carry_out(staging, journal)
        except Exception:
            if is_pending(staging):  # Otherwise its own job, or another, got there first.
                raise
        discard(staging)


def discard(staging: str) -> None:
    """Remove a job's staged files."""
    files = filesystem(staging)
    files.delete_folder(staging)
    if os.path.basename(jobs := os.path.dirname(staging)) == JOBS:
        files.prune(jobs)


def _loaded(file: InputFile) -> Journal:
    try:
        with filesystem(file.path).open(file) as source:
            fields = json.load(source)
        if (version := fields.pop("version")) != FORMAT_VERSION:
            raise BadInputError(
                f"{file.path} has format version {version}: it needs a newer minispark."
            )
        journal = Journal(**fields)
        if any(name.startswith("/") or ".." in name.split("/") for name in _names(journal)):
            raise ValueError("it names a file outside its folder")
    except (ValueError, TypeError, KeyError, AttributeError) as error:
        raise BadInputError(f"{file.path} is damaged: {error}.") from None
    return journal


def _names(journal: Journal) -> list[str]:
    added = [name for final, staged, _ in journal.add for name in (final, staged)]
    return [*added, *journal.remove, *journal.prune, journal.marker]


def settle_for_reading(folder: str) -> None:
    """Wait for the commits of a local folder, and finish those of killed jobs. Or else refuse."""
    why = _LIVE_OR_KILLED
    if not is_remote(folder):
        try:
            with locked_folder(folder):
                if all(_is_ours(folder, file) for file in pending(folder)):
                    finish_pending(folder)
                    return
            why = "holds an unfinished commit of another user, or one that follows a link"
        except OSError as error:
            why = f"holds an unfinished commit, which cannot be finished here ({error.strerror})"
    raise unfinished(folder, why)


def _is_ours(folder: str, file: InputFile) -> bool:
    """A mere read must not let a journal that came with some data change anything outside it."""
    journal, top = _loaded(file), os.path.realpath(folder)
    staging = file.path.removesuffix(_JOURNAL)
    paths = [os.path.join(folder, name) for name in _names(journal)]
    paths += [os.path.join(staging, staged) for _, staged, _ in journal.add]
    parents = {os.path.realpath(parent) for parent in set(map(os.path.dirname, paths))}
    return os.stat(file.path).st_uid == os.geteuid() and all(
        os.path.commonpath([top, parent]) == top for parent in parents
    )


def unfinished(folder: str, why: str) -> UnfinishedCommitError:
    """The error that says how to repair a folder."""
    return UnfinishedCommitError(
        f"{folder} {why}, so its files may be a mixture of old and new. To finish the commit, "
        f"call minispark.files.finish_commit({folder!r}) in an application that may write there."
    )


def taking_turns(folder: str) -> contextlib.AbstractContextManager[None]:
    """Keeps other writers out while one looks at a folder and records its commit."""
    return _claimed(folder) if is_remote(folder) else locked_folder(folder)


@contextlib.contextmanager
def _claimed(folder: str) -> Iterator[None]:
    """A store has no locks. Each writer leaves a claim and then looks: two cannot both see none.

    The claim of a killed job expires, by the store's own clock.
    """
    files, jobs = filesystem(folder), os.path.join(folder, JOBS)
    own = os.path.join(jobs, os.urandom(8).hex() + _CLAIM)
    try:
        while True:
            files.make_folders(jobs)
            files.create(own).close()
            claims = files.children(jobs, lambda name: name.endswith(_CLAIM))
            now = max(claim.modified_ns for claim in claims)
            rivals = [claim for claim in claims if claim.path != own]
            if all(now - claim.modified_ns > _CLAIM_LIFE_NS for claim in rivals):
                break
            files.delete(own)
            time.sleep(random.SystemRandom().uniform(0.05, 0.5))
        files.each(files.delete, [claim.path for claim in rivals])
        yield
    finally:
        files.delete(own)
