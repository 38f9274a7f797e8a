"""What a commit record says of the state. It alone decides which files are read."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from ...storage.filesystems import is_remote
from ..records import CheckpointError

# Of the record, of the files that it names, and of the hash that places keys in partitions.
FORMAT_VERSION = 1
HASH_VERSION = 1
SUFFIX = ".arrow"
_SMALL_BYTES = 64 * 1024
# Expiries are microseconds since 1970, between these.
ALWAYS, NEVER = -(2**63), 2**63 - 1


class RunFile(NamedTuple):
    """A run in the checkpoint. No two attempts use one name."""

    name: str
    batch_id: int
    size: int
    checksum: int
    floor: int

    def is_held(self, folder: str) -> bool:
        """Whether executors keep it as a block. A small local file is sooner read again."""
        return self.size > _SMALL_BYTES or is_remote(folder)


class TableVersion(NamedTuple):
    """One partition of a state table after some batch. Its oldest run comes first."""

    rows: int = 0
    next_id: int = 0
    runs: tuple[RunFile, ...] = ()


# For each partition, each table of an operator.
OperatorVersion = list[list[TableVersion]]


class Version(NamedTuple):
    """All the state after some batch."""

    operators: list[OperatorVersion]
    # How far each `withWatermark` has come by itself.
    watermarks_ms: list[int]

    def files(self) -> Iterator[RunFile]:
        """The files that hold it."""
        tables = (table for each in self.operators for partition in each for table in partition)
        return (run for table in tables for run in table.runs)

    def to_json(self) -> Any:
        """Its form in a commit record."""
        return {"format": FORMAT_VERSION, "hash": HASH_VERSION, **self._asdict()}

    @classmethod
    def from_json(cls, record: Any) -> "Version":
        """The inverse of `to_json`."""
        if (record["format"], record["hash"]) != (FORMAT_VERSION, HASH_VERSION):
            raise CheckpointError(
                "STREAMING_CHECKPOINT_VERSION",
                f"The checkpoint's state has format {record['format']} and hash {record['hash']}. "
                f"This release reads format {FORMAT_VERSION} with hash {HASH_VERSION}.",
            )
        operators = [
            [[_table(*table) for table in partition] for partition in operator]
            for operator in record["operators"]
        ]
        return cls(operators, list(record["watermarks_ms"]))


def _table(rows: int, next_id: int, runs: list[Any]) -> TableVersion:
    return TableVersion(rows, next_id, tuple([RunFile(*run) for run in runs]))
