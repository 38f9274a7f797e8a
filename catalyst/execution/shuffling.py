"""The end of a SQL map task: batches are split by bucket and written."""

import zlib
from collections.abc import Iterator
from typing import Any

from ...api.engine.evaluation import Evaluation
from ...storage.shuffle_files import SegmentWriter

_MAX_BUFFER_BYTES = 16 << 20


class _UnorderedOutput(SegmentWriter):
    """DuckDB's threads give the same rows in any order, so the bytes say nothing about a rerun."""

    fingerprint = 0

    def publish(self, folder: str, task_id: int) -> tuple[int, int]:
        size, _ = super().publish(folder, task_id)
        return size, self.fingerprint


def write_batches(
    buckets: int, hashes_rows: bool, _: int, batches: Iterator[Any], evaluation: Evaluation
) -> list[SegmentWriter]:
    """After the data come a column of buckets, if there are several, and one of hashes, if asked.

    The fingerprint is made of the number of rows in each bucket, and of the sum of those hashes.
    """
    from .layout import encode

    output = _UnorderedOutput(evaluation.workspace)
    rows, sizes, checksum = [0] * buckets, [0] * buckets, 0
    buffers: list[list[Any]] = [[] for _ in range(buckets)]
    buffered = 0
    for batch in batches:
        if hashes_rows:
            checksum += _total(batch.columns[-1])
            batch = batch.remove_column(batch.num_columns - 1)
        for bucket, part in _split(batch) if buckets > 1 else [(0, batch)]:
            buffers[bucket].append(data := encode(part))
            rows[bucket] += part.num_rows
            sizes[bucket] += (size := data.raw().nbytes)
            buffered += size
        if buffered > min(_MAX_BUFFER_BYTES, evaluation.workspace.memory.sure_share // 4):
            _flush(buffers, output)
            buffered = 0
    _flush(buffers, output)
    evaluation.env.counts.shuffle_write_rows += sum(rows)
    output.add_segment([(sum(rows), sizes)])
    output.fingerprint = zlib.crc32(repr(rows).encode()) << 32 | checksum % (1 << 32)
    return [output]


def _flush(buffers: list[list[Any]], output: SegmentWriter) -> None:
    for buffer in buffers:
        output.add_segment(buffer)
        buffer.clear()


def _total(column: Any) -> int:
    import pyarrow.compute as pc

    return int(pc.sum(column).as_py() or 0)


def _split(batch: Any) -> Iterator[tuple[int, Any]]:
    """Each bucket's rows, in their order."""
    import pyarrow.compute as pc

    numbers = batch.columns[-1]
    grouped = batch.remove_column(batch.num_columns - 1).take(pc.array_sort_indices(numbers))
    counts = pc.value_counts(numbers)
    start = 0
    for bucket, count in sorted(
        zip(counts.field(0).to_pylist(), counts.field(1).to_pylist(), strict=True)
    ):
        yield bucket, grouped.slice(start, count)
        start += count


def encode_batches(batches: Iterator[Any]) -> Iterator[Any]:
    """Batches as the rows of a result."""
    from .layout import encode

    return (encode(batch).raw().tobytes() for batch in batches if batch.num_rows)
