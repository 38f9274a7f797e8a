"""The part of a write that runs in tasks: batches become staged files."""

import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, BinaryIO, NamedTuple

from ...api.engine.evaluation import Evaluation
from ...storage.commit import staged_file

# A file's path in the table, and its name in the staging folder.
_Staged = tuple[str, str]


class PartWriter(NamedTuple):
    """`values` are positions in the batches. So are `keys`, each with its column's name."""

    staging: str
    job: str
    suffix: str
    encode: Callable[[BinaryIO, Iterator[Any]], None]
    values: Sequence[int]
    keys: Sequence[tuple[str, int]]
    max_rows: int

    def write(
        self, partition: int, batches: Iterator[Any], evaluation: Evaluation
    ) -> list[_Staged]:
        """Write a partition's files."""
        task, numbers = evaluation.env.task, itertools.count()
        stem = f"part-{partition:05d}-{self.job}{'.' if self.keys else '-'}c"

        def save(folder: str, files: Iterable[Iterator[Any]]) -> list[_Staged]:
            written = []
            for number, rows in enumerate(files):
                staged = f"{task.task_id}-{next(numbers)}"
                with staged_file(self.staging, staged) as file:
                    self.encode(file, rows)
                written.append((f"{folder}{stem}{number:03d}{self.suffix}", staged))
            return written

        if not self.keys:
            written = save("", self._files(batch.select(self.values) for batch in batches))
            # A table without rows still has a schema.
            return written if written or partition else save("", [iter(())])
        from .folder_buffers import FolderBuffers

        buffers = FolderBuffers(self.values, self.keys, evaluation.workspace)
        buffers.add_all(batches)
        with ThreadPoolExecutor(task.cores) as pool:
            saved = pool.map(
                lambda folder: save(folder, self._files(buffers.take(folder))), buffers.folders()
            )
            return list(itertools.chain.from_iterable(saved))

    def _files(self, batches: Iterable[Any]) -> Iterator[Iterator[Any]]:
        """The batches of each file."""
        for _, run in itertools.groupby(self._numbered(batches), lambda each: each[0]):
            yield (batch for _, batch in run)

    def _numbered(self, batches: Iterable[Any]) -> Iterator[tuple[int, Any]]:
        count, limit = 0, self.max_rows if self.max_rows > 0 else 2**62
        for batch in batches:
            start = 0
            while start < batch.num_rows:
                length = min(batch.num_rows - start, limit - count % limit)
                yield count // limit, batch.slice(start, length)
                start, count = start + length, count + length
