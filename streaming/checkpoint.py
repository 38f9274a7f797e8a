"""The checkpoint folder of a query.

`metadata` says which query it is. `offsets/N` is written before batch N runs, and `commits/N` once
its output and its state are durable. `sources/I` and `state` belong to the sources and operators.
"""

import itertools
import json
import os
import uuid
from typing import Any, NamedTuple, TypeVar

from ..storage.filesystems import filesystem, is_remote
from ..storage.whole_files import sync_to_disk
from .ownership import Ownership
from .protocols import Offset
from .records import (
    CheckpointError,
    damaged,
    numbered_records,
    read_record,
    write_record,
)

# A restart needs the last two. The others are for people to look at.
RETAINED_BATCHES = 10
_OFFSETS, _COMMITS, _SOURCES, _STATE = _PARTS = ("offsets", "commits", "sources", "state")


class Shape(NamedTuple):
    """What a query must keep from one run to the next."""

    sources: list[str]
    operators: list[Any]


class Batch(NamedTuple):
    """All that decides the output of a batch, besides the state before it."""

    id: int
    time_ms: int
    # One for each source.
    start: list[Offset]
    end: list[Offset]
    previous_watermark_ms: int
    watermark_ms: int


class Commit(NamedTuple):
    id: int
    state: Any
    next_watermark_ms: int
    # Whether the next batch has work to do even without new rows.
    needs_batch: bool


Entry = TypeVar("Entry", Batch, Commit)


class Checkpoint:
    """Opened for one run, which has to `close` it.

    `batch` is the last one that was planned, and `commit` is that batch's or the one's before.
    """

    def __init__(self, folder: str, shape: Shape, run_id: str) -> None:
        self.folder = folder
        self._files = filesystem(folder)
        self._shape = Shape(*json.loads(json.dumps(shape)))
        self._metadata_path = os.path.join(folder, "metadata")
        self.batch: Batch | None = None
        self.commit: Commit | None = None
        try:
            self._files.make_folders(folder)
        except OSError as error:
            message = f"{folder} cannot be the folder of a checkpoint: {error.strerror or error}."
            raise CheckpointError("INVALID_CHECKPOINT_LOCATION", message) from None
        self._ownership = Ownership(folder, run_id)
        try:
            self._metadata()  # A query that is refused must not stop the one that is running.
            self._ownership.sign()
            self._open()
        except BaseException:
            self.close()
            raise

    @staticmethod
    def state_folder(folder: str) -> str:
        """Where the stateful operators of a checkpoint keep their files."""
        return os.path.join(folder, _STATE)

    def source_folder(self, position: int) -> str:
        """Where a source keeps its files."""
        return os.path.join(self.folder, _SOURCES, str(position))

    @property
    def unfinished(self) -> Batch | None:
        """The batch that was planned and has not been committed."""
        is_done = self.batch and self.commit and self.commit.id == self.batch.id
        return None if is_done else self.batch

    def check_owner(self) -> None:
        """Raise if another run has taken the checkpoint."""
        self._ownership.check()

    def add_batch(self, batch: Batch) -> None:
        """From now on, a batch of this id has these rows."""
        self._write(_OFFSETS, batch)
        self.batch = batch

    def add_commit(self, commit: Commit) -> None:
        """From now on, the batch is not run again."""
        if commit.id == 0:
            self._write_metadata(has_batches=True)
        self._write(_COMMITS, commit)
        self.commit = commit
        for log in (_OFFSETS, _COMMITS) if commit.id >= RETAINED_BATCHES else ():
            self._files.delete(self._path(log, commit.id - RETAINED_BATCHES))

    def close(self) -> None:
        """Let another run open the folder."""
        self._ownership.release()

    def _write(self, log: str, entry: Batch | Commit) -> None:
        # A newer run signs and then reads. So it has seen the entry if the second check passes.
        self.check_owner()
        write_record(self._path(log, entry.id), {"query": self.id, **entry._asdict()})
        self.check_owner()

    def _path(self, log: str, batch_id: int) -> str:
        return os.path.join(self.folder, log, str(batch_id))

    def _numbers(self, log: str) -> list[int]:
        return numbered_records(os.path.join(self.folder, log))

    def _metadata(self) -> dict[str, Any] | None:
        """What the folder says of its query, unless it is new. Raises if that is another."""
        metadata: dict[str, Any] | None = read_record(self._metadata_path)
        if metadata is None:
            for part in _PARTS:
                if self._files.children(os.path.join(self.folder, part), bool):
                    raise damaged(self._metadata_path, f"is missing, though `{part}` has files")
        elif self._numbers(_OFFSETS):
            _check_same(self.folder, Shape(**metadata["shape"]), self._shape)
        elif metadata["has_batches"]:
            raise damaged(os.path.join(self.folder, _OFFSETS), "has lost all its files")
        return metadata

    def _write_metadata(self, *, has_batches: bool) -> None:
        fields = {"id": self.id, "shape": self._shape._asdict(), "has_batches": has_batches}
        write_record(self._metadata_path, fields)

    def _open(self) -> None:
        metadata = self._metadata()
        self.id: str = metadata["id"] if metadata else str(uuid.uuid4())
        planned, committed = self._numbers(_OFFSETS), self._numbers(_COMMITS)
        if planned or committed:
            self._recover(planned, committed)
        elif not metadata or Shape(**metadata["shape"]) != self._shape:
            # No batch has been planned, so the query is free to change.
            if metadata and metadata["shape"]["sources"] != self._shape.sources:
                self._files.delete_folder(os.path.join(self.folder, _SOURCES))
            self._write_metadata(has_batches=False)
        for part in (_OFFSETS, _COMMITS):
            self._files.make_folders(os.path.join(self.folder, part))
        if not is_remote(self.folder):
            sync_to_disk(self.folder)
            sync_to_disk(os.path.dirname(self.folder))

    def _recover(self, planned: list[int], committed: list[int]) -> None:
        last = max(planned + committed)
        self.batch = self._read(_OFFSETS, last, Batch)
        if last in committed or last > 0:
            self.commit = self._read(_COMMITS, last if last in committed else last - 1, Commit)
        for log, numbers in ((_OFFSETS, planned), (_COMMITS, committed)):
            kept = [number for number in numbers if number >= last - RETAINED_BATCHES]
            for number, following in itertools.pairwise(kept):
                if following != number + 1:
                    raise damaged(self._path(log, number + 1), "is missing")
            for number in set(numbers) - set(kept):  # A crash came before their removal.
                self._files.delete(self._path(log, number))

    def _read(self, log: str, batch_id: int, kind: type[Entry]) -> Entry:
        path = self._path(log, batch_id)
        fields = read_record(path)
        if fields is None:
            raise damaged(path, "is missing")
        if fields.pop("query", None) != self.id:
            raise damaged(path, "belongs to another query")
        if fields.keys() != set(kind._fields) or fields["id"] != batch_id:
            raise damaged(path, "holds another entry than its name says")
        return kind(**fields)


def _check_same(folder: str, old: Shape, new: Shape) -> None:
    for condition, what, before, now in (
        ("STREAMING_SOURCES_CHANGED", "source", old.sources, new.sources),
        ("STREAMING_STATE_CHANGED", "stateful operator", old.operators, new.operators),
    ):
        if before != now:
            raise CheckpointError(
                condition,
                f"This query cannot continue from the checkpoint {folder}: "
                f"{_difference(what, before, now)}. Undo the change, or start from a new folder.",
            )


def _difference(what: str, before: list[Any], now: list[Any]) -> str:
    if len(before) != len(now):
        return f"its {what}s were {json.dumps(before)}, and are now {json.dumps(now)}"
    number, old, new = next(
        (number, old, new)
        for number, (old, new) in enumerate(zip(before, now, strict=True), 1)
        if old != new
    )
    if isinstance(old, dict) and isinstance(new, dict):
        key = next(key for key in old | new if old.get(key) != new.get(key))
        return f"{what} {number} had the {key} {old.get(key)}, and now has {new.get(key)}"
    return f"{what} {number} was {old}, and is now {new}"
